/* What `stats`, `frames` and `explain` share as commands. */
#include "cli/common/printout.h"

bool printout_choose_form(const struct invocation *invocation, enum printout_form *form)
{
    const char *const *values = invocation->values;
    *form = values[OPTION_JSON] ? PRINTOUT_JSON : values[OPTION_CSV] ? PRINTOUT_CSV : PRINTOUT_TEXT;
    if (values[OPTION_JSON] && values[OPTION_CSV])
        say("--json and --csv exclude each other");
    return !values[OPTION_JSON] || !values[OPTION_CSV];
}

bool printout_open(struct printout *printout, const char *command,
                   const struct invocation *invocation, const struct filter *filter)
{
    if (invocation->operand_count != 1) {
        say("%s needs exactly one trace: gpuzone %s IN", command, command);
        return false;
    }
    if (!printout_choose_form(invocation, &printout->form))
        return false;
    printout->input = input_open_filtered(invocation->operands[0], filter);
    return printout->input && output_open(&printout->output, "-", false);
}

int printout_close(struct printout *printout, bool is_done)
{
    bool is_written = output_commit(&printout->output);
    input_close(printout->input); /* its warnings come last, where a terminal still shows them */
    return is_done && is_written ? STATUS_DONE : STATUS_UNUSABLE;
}

void printout_begin_json(struct output *output, struct json *json)
{
    json_open(json, output);
    json_begin_object(json, NULL);
}

void printout_end_json(struct json *json)
{
    json_end_object(json);
    json_separate(json, "\n");
    json_close(json);
}
