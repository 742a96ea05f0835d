/* What `stats`, `frames` and `explain` share as commands. */
#include "cli/common/answer.h"

bool answer_open(struct answer *answer, const char *command, const struct invocation *invocation,
                 const struct filter *filter)
{
    const char *const *values = invocation->values;
    if (invocation->operand_count != 1) {
        say("%s needs exactly one trace: gpuzone %s IN", command, command);
        return false;
    }
    if (values[OPTION_JSON] && values[OPTION_CSV]) {
        say("--json and --csv exclude each other");
        return false;
    }
    answer->form = values[OPTION_JSON]  ? ANSWER_JSON
                   : values[OPTION_CSV] ? ANSWER_CSV
                                        : ANSWER_TEXT;
    answer->input = input_open_filtered(invocation->operands[0], filter);
    return answer->input && output_open(&answer->output, "-", false);
}

int answer_close(struct answer *answer, bool is_answered)
{
    bool is_written = output_commit(&answer->output);
    input_close(answer->input); /* its warnings come last, where a terminal still shows them */
    return is_answered && is_written ? STATUS_DONE : STATUS_UNUSABLE;
}

void answer_begin_json(struct answer *answer, struct json *json)
{
    json_open(json, &answer->output);
    json_begin_object(json, NULL);
}

void answer_end_json(struct json *json)
{
    json_end_object(json);
    json_separate(json, "\n");
    json_close(json);
}
