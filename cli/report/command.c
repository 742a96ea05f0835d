/* gpuzone report: what stats, explain and diff find, with charts, as one HTML file. */
#include "base/text.h"
#include "cli/diff/read_runs.h"
#include "cli/report/page_data.h"

enum { OPTION_OUTPUT, OPTION_FORCE, OPTION_FRAME, OPTION_FILTER };

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "OUT", .help = "the page to write; - is standard output"},
    [OPTION_FORCE] = {"force", 'f', .help = "replace OUT if it exists"},
    [OPTION_FRAME] = {"frame", 0, "N", .help = "judge and draw this frame, not the worst ones"},
    [OPTION_FILTER] = FILTER_OPTIONS,
};

struct report_job {
    const char *path;
    const char *base_path; /* or NULL */
    struct filter filter;
    struct explain_options explain;
    struct page_data data;
};

static char *describe_filter(const char *const *values)
{
    char *text = NULL;
    for (size_t i = OPTION_FILTER; i < COUNT_OF(options); i++)
        if (values[i])
            text_append(&text, "", " --%s %s", options[i].name, values[i]);
    return text;
}

static bool check_paths(const struct invocation *invocation)
{
    const char *path = invocation->values[OPTION_OUTPUT];
    const int count = invocation->operand_count;
    if (count < 1 || count > SIDE_COUNT || !path) {
        say("report needs %s: gpuzone report IN [NEW] -o OUT.html",
            path ? "one trace, or two to compare" : "an output");
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (output_is_same_file(path, invocation->operands[i])) {
            say("%s is both an input and the output", invocation->operands[i]);
            return false;
        }
    }
    return output_is_named_for(path, "report", ".html") &&
           (output_is_stream(path) || output_check(path, invocation->values[OPTION_FORCE]));
}

static bool can_open_twice(const char *path)
{
    if (!output_is_stream(path))
        return true;
    say("with two traces or --name, report needs files, and '%s' is a stream", path);
    return false;
}

/* The file's name without its folders, which are no business of whoever gets the page. */
static const char *file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path_name(path);
}

static bool examine(struct report_run *run, const char *path, struct filter filter,
                    struct explain_options explain)
{
    filter.name = NULL;
    filter.takes_name = false;
    explain.path = path_name(path);
    run->figures.name = file_name(path);
    run->input = input_open_filtered(path, &filter);
    return run->input && report_run_examine(run, explain);
}

static bool compare(struct report_job *report)
{
    const struct comparison_request request = {
        .paths = {&report->base_path, &report->path},
        .filter = &report->filter,
        .settings = {{1, 1}, .threshold = COMPARISON_THRESHOLD}};
    return can_open_twice(report->base_path) && can_open_twice(report->path) &&
           runs_compare(&request, &report->data.comparison) &&
           examine(&report->data.base, report->base_path, report->filter,
                   (struct explain_options){.worst = 1});
}

static bool gather(struct report_job *report)
{
    struct page_data *data = &report->data;
    if ((report->filter.name && !can_open_twice(report->path)) ||
        (report->base_path && !compare(report)) ||
        !examine(&data->run, report->path, report->filter, report->explain))
        return false;
    if (report->filter.name)
        data->named_input = input_open_filtered(report->path, &report->filter);
    return (!report->filter.name || data->named_input) && page_data_read(data);
}

static bool stop_reading(void *context, const struct trace_process *process)
{
    (void)context;
    (void)process;
    return false;
}

/* An input tells of its losses only if its last reading was whole. */
static void close_input(struct input *input, bool losses_were_told)
{
    if (input && losses_were_told)
        input_read(input, &(struct trace_visitor){.process = stop_reading}, NULL);
    if (input)
        input_close(input);
}

static void report_free(struct report_job *report)
{
    struct page_data *data = &report->data;
    page_data_free(data);
    close_input(data->base.input, true);
    close_input(data->named_input, true);
    close_input(data->run.input, report->base_path);
}

static int run_report(const struct invocation *invocation)
{
    const char *const *values = invocation->values;
    struct report_job report = {.explain.worst = SUMMARY_WORST_COUNT};
    if (!check_paths(invocation) || !filter_parse(&values[OPTION_FILTER], &report.filter) ||
        !option_number("frame", values[OPTION_FRAME], 1, UINT64_MAX, &report.explain.frame))
        return STATUS_UNUSABLE;
    report.path = invocation->operands[invocation->operand_count - 1];
    if (invocation->operand_count == SIDE_COUNT)
        report.base_path = invocation->operands[SIDE_BASE];
    report.data.frame_was_chosen = report.explain.frame;
    report.data.filter = describe_filter(values);

    struct output output;
    bool done =
        gather(&report) && output_open(&output, values[OPTION_OUTPUT], values[OPTION_FORCE]);
    if (done && !page_data_write(&report.data, &output)) {
        output_discard(&output);
        done = false;
    }
    done = done && output_commit(&output);
    report_free(&report);
    return done ? STATUS_DONE : STATUS_UNUSABLE;
}

const struct command report_command = {
    .name = "report",
    .summary = "Write one HTML page with the verdict, charts, tables and timelines",
    .description = "The page is self-contained. Given a second trace, it describes that one, and "
                   "compares it with the first.",
    .usage = "IN [NEW] -o OUT.html [OPTION]...",
    .examples = "  gpuzone report cube.gpuz -o cube.html\n"
                "  gpuzone report main.gpuz branch.gpuz --frames 10- -o change.html\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_report,
};
