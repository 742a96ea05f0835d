/* gpuzone convert: writes a trace, or a part of it, in a format that other tools read. */
#include "cli/common/command.h"
#include "cli/common/messages.h"
#include "cli/common/table.h"
#include "cli/export/exporter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A browser tab gives the Perfetto UI about 2 GiB, and a trace takes up to four times its size. */
#define VIEWER_MOST_BYTES ((uint64_t)512 << 20)

#define GZIP_ENDING ".gz"

/* It is made of the input's records, not of its events, so it has no `write`. */
static const struct exporter gpuz_exporter = {.name = "gpuz",
                                              .description = "a trace, for a part of a large one"};

static const struct exporter *const exporters[] = {
    &perfetto_exporter,
    &chrome_exporter,
    &jsonl_exporter,
    &gpuz_exporter,
};

struct conversion {
    const char *input_path;
    const char *path;
    const struct exporter *exporter;
    bool compresses;
    bool may_replace;
    struct filter filter;
};

static bool choose_format(struct conversion *conversion, const char *format)
{
    char *chooser = format ? text_format(".%s", format) : text_format("%s", conversion->path);
    conversion->compresses = ends_with(chooser, GZIP_ENDING);
    if (conversion->compresses)
        chooser[strlen(chooser) - strlen(GZIP_ENDING)] = '\0';
    conversion->compresses |= ends_with(conversion->path, GZIP_ENDING);
    const char *dot = format ? chooser : strrchr(chooser, '.');
    for (size_t i = 0; dot && i < COUNT_OF(exporters); i++)
        if (strcmp(dot + 1, exporters[i]->name) == 0)
            conversion->exporter = exporters[i];
    free(chooser);
    if (conversion->exporter)
        return true;

    char names[128] = "";
    for (size_t i = 0, used = 0; i < COUNT_OF(exporters); i++, used = strlen(names))
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", exporters[i]->name);
    if (format)
        say("--format is '%s', but must be one of %s", format, names);
    else
        say("the ending of '%s' names no format; use it or --format to choose one of %s",
            conversion->path, names);
    return false;
}

enum { OPTION_OUTPUT, OPTION_FORMAT, OPTION_FORCE, OPTION_FILTER };

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "OUT", .help = "the file to write; - is standard output"},
    [OPTION_FORMAT] = {"format", 0, "FORMAT",
                       .help = "the format, where OUT's ending does not say"},
    [OPTION_FORCE] = {"force", 'f', .help = "replace OUT if it exists"},
    [OPTION_FILTER] = FILTER_OPTIONS,
};

static void warn_if_too_large(const struct conversion *conversion, const struct input *input,
                              uint64_t size)
{
    if (size <= VIEWER_MOST_BYTES ||
        (conversion->exporter != &perfetto_exporter && conversion->exporter != &chrome_exporter))
        return;
    const struct selection *selection = input_selection(input);
    double start_ns = (double)input_start_ns(input);
    double from_ns = fmax((double)selection->from_ns, start_ns) - start_ns;
    double to_ns = fmin((double)selection->to_ns, (double)input_end_ns(input)) - start_ns;
    double share = (double)VIEWER_MOST_BYTES / 2 / (double)size;
    say("warning: %s of events may be too much for the Perfetto UI, which copes with about %s; "
        "cut it with --from %.0fus --to %.0fus, or with --frames, --pid or --name",
        bytes_text(size).text, bytes_text(VIEWER_MOST_BYTES).text, floor(from_ns / 1e3),
        floor((from_ns + share * (to_ns - from_ns)) / 1e3) + 1);
}

static bool export(const struct conversion *conversion, struct input *input)
{
    struct output output;
    if (!output_open(&output, conversion->path, conversion->may_replace))
        return false;
    if (conversion->compresses)
        output_gzip(&output);
    output_write_behind(&output);
    bool whole = conversion->exporter == &gpuz_exporter
                     ? input_write_cut(input, &output)
                     : conversion->exporter->write(input, &output);
    if (!whole && !output.error) {
        output_discard(&output);
        return false;
    }
    if (!output_commit(&output))
        return false;
    warn_if_too_large(conversion, input, output.size);
    return true;
}

static int convert(const struct invocation *invocation)
{
    struct conversion conversion = {.input_path = invocation->operands[0],
                                    .path = invocation->values[OPTION_OUTPUT],
                                    .may_replace = invocation->values[OPTION_FORCE]};
    if (invocation->operand_count != 1 || !conversion.path) {
        say("convert needs %s: gpuzone convert IN -o OUT",
            invocation->operand_count != 1 ? "exactly one trace" : "an output");
        return STATUS_UNUSABLE;
    }
    if (output_is_same_file(conversion.path, conversion.input_path)) {
        say("%s is both the input and the output", conversion.input_path);
        return STATUS_UNUSABLE;
    }
    if (!choose_format(&conversion, invocation->values[OPTION_FORMAT]) ||
        !filter_parse(&invocation->values[OPTION_FILTER], &conversion.filter) ||
        !(output_is_stream(conversion.path) ||
          output_check(conversion.path, conversion.may_replace)))
        return STATUS_UNUSABLE;

    if (conversion.filter.step && conversion.exporter == &gpuz_exporter) {
        say("a .gpuz file cannot hold the frames of --step; give that option when you read it");
        return STATUS_UNUSABLE;
    }
    struct input *input = input_open_filtered(conversion.input_path, &conversion.filter);
    if (!input)
        return STATUS_UNUSABLE;
    if (input_is_json_lines(input))
        say("%s is JSON Lines, but convert needs the .gpuz trace", conversion.input_path);
    bool done = !input_is_json_lines(input) && export(&conversion, input);
    input_close(input);
    return done ? STATUS_DONE : STATUS_UNUSABLE;
}

static void print_formats(void)
{
    puts("Formats:");
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        printf("  %-9s%s\n", exporters[i]->name, exporters[i]->description);
    puts("With " GZIP_ENDING " after it, any of them is compressed.");
}

const struct command convert_command = {
    .name = "convert",
    .summary = "Write a trace for Perfetto, for Chrome's viewer or for scripts",
    .description =
        "OUT's ending chooses the format. With a filter, a timeline shows just the chosen "
        "time; other formats keep whole whatever reaches into it.",
    .usage = "IN -o OUT [OPTION]...",
    .examples = "  gpuzone convert cube.gpuz -o cube.pftrace\n"
                "  gpuzone convert long.gpuz -o part.pftrace.gz --frames 900-910\n"
                "  gpuzone convert cube.gpuz -o - --format jsonl | grep gpu_zone\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .print_details = print_formats,
    .run = convert,
};
