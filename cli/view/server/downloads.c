/* Writes downloads by the code of `convert` and `report`. */
#include "cli/view/server/downloads.h"

#include "base/text.h"
#include "cli/common/messages.h"
#include "cli/export/exporter.h"
#include "cli/report/report.h"
#include "os/clocks.h"

#include <string.h>

static struct input *open_range(const struct question *question)
{
    struct time_range range;
    return question_range(question, &range)
               ? recording_window_with_allocations(question->recording, range.from_ns, range.to_ns)
               : NULL;
}

static bool close_range(struct input *input, bool is_done)
{
    if (input)
        input_close(input);
    return is_done;
}

bool download_trace(const struct question *question, struct output *output)
{
    struct input *input = open_range(question);
    const bool is_lines = input && input_is_json_lines(input);
    if (is_lines)
        say("a trace cannot be made from JSON Lines");
    return close_range(input, input && !is_lines && input_write_cut(input, output));
}

bool download_for_perfetto(const struct question *question, struct output *output)
{
    struct input *input = open_range(question);
    return close_range(input, input && perfetto_exporter.write(input, output));
}

bool download_report(const struct question *question, struct output *output)
{
    struct input *input = open_range(question);
    const char *name = recording_status(question->recording).name;
    return close_range(input, input && report_write(input, name, output));
}

char *download_name(const struct question *question, const char *ending)
{
    enum { MOST_STEM_BYTES = 80 };
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    const struct recording_status status = recording_status(question->recording);
    const char *dot = strrchr(status.name, '.');
    const int length = dot && dot != status.name ? (int)(dot - status.name) : MOST_STEM_BYTES;
    char *name = text_format("%.*s", (int)least_of(length, MOST_STEM_BYTES), status.name);
    for (char *letter = name; *(letter += strspn(letter, plain));)
        *letter = '_';
    struct time_range range;
    if (question_text(question, "from") && question_range(question, &range))
        text_append(&name, "-", "%.3fs-%.3fs",
                    (double)(range.from_ns - status.origin_ns) / NS_PER_S,
                    (double)(range.to_ns - status.origin_ns) / NS_PER_S);
    text_append(&name, "", "%s", ending);
    return name;
}
