/* Prints each second as text, as a line of JSON or as a row of CSV. */
#include "cli/top/lines.h"

#include "base/text.h"
#include "cli/common/messages.h"
#include "cli/top/phrases.h"
#include "cli/top/seconds.h"
#include "os/clocks.h"
#include "os/wait.h"

#include <errno.h>

static void add_phrase(char **line, char *phrase)
{
    if (phrase)
        text_append(line, "; ", "%s", phrase);
    free(phrase);
}

static void print_text(struct output *output, const struct glance *glance)
{
    const struct top_row *row = &glance->row;
    char *line = NULL;
    if (row->state == standing_names[STANDING_PAUSED])
        text_append(&line, "; ", "paused");
    add_phrase(&line, frames_phrase(row));
    add_phrase(&line, busy_phrase(row));
    add_phrase(&line, cause_phrase(glance->verdict));
    if (row->dearest)
        text_append(&line, "; ", "dearest: %s", row->dearest);
    for (ARRAY_EACH(gpu, glance->explanation.gpus))
        add_phrase(&line, gpu_phrase(gpu));
    if (row->lost)
        text_append(&line, "; ", "%s lost", count_text(row->lost).text);
    char *harmless = plain_text(line ? line : "nothing recorded");
    output_print(output, "%7.1f s  %s\n",
                 (double)(row->end_ns - glance->status.origin_ns) / NS_PER_S, harmless);
    free(harmless);
    free(line);
}

static void print_glance(struct output *output, const struct glance *glance,
                         enum printout_form form)
{
    const struct table table = glance_table(glance);
    if (form == PRINTOUT_JSON) {
        struct json json;
        printout_begin_json(output, &json);
        table_print_json_members(&json, &table, 0);
        printout_end_json(&json);
    } else if (form == PRINTOUT_CSV && output->size) {
        table_print_csv_rows(output, &table);
    } else if (form == PRINTOUT_CSV) {
        table_print_csv(output, &table, 1);
    } else {
        print_text(output, glance);
    }
    if (fflush(output->file) != 0 && !output->error)
        output->error = errno;
}

static bool print_seconds(struct output *output, struct open_recording *recording,
                          enum printout_form form, struct known_losses *losses)
{
    struct top_seconds seconds = {0};
    while (!output->error) {
        if (!recording_refresh(recording))
            return false;
        const struct recording_status status = recording_status(recording);
        const enum second_news news = seconds_next(&seconds, &status);
        if (news == SECOND_NO_MORE)
            break;
        if (news == SECOND_NOT_YET) {
            os_sleep_ns(SECONDS_POLL_NS);
            continue;
        }
        struct glance glance;
        const bool is_taken = glance_take(&glance, recording,
                                          news == SECOND_DUE ? &seconds.range : NULL, NULL, losses);
        if (is_taken)
            print_glance(output, &glance, form);
        glance_free(&glance);
        if (!is_taken)
            return false;
    }
    return true;
}

bool top_print_lines(struct open_recording *recording, enum printout_form form)
{
    struct output output;
    if (!output_open(&output, "-", false))
        return false;
    /* Each window would repeat the same warnings. */
    char *message = NULL;
    say_into(&message);
    struct known_losses losses = {0};
    const bool is_whole = print_seconds(&output, recording, form, &losses);
    known_losses_free(&losses);
    say_into(NULL);
    if (!is_whole && message)
        say("%s", message);
    else if (recording_status(recording).has_crashed)
        say("warning: a process did not end cleanly; explain says what it left open");
    free(message);
    return output_commit(&output) && is_whole;
}
