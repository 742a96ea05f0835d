/* gpuzone report: what stats, explain and diff find, with charts, as one HTML file. */
#include "cli/report/findings.h"

#include <stdlib.h>

enum { OPTION_OUTPUT, OPTION_FORCE, OPTION_FRAME, OPTION_FILTER };

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "OUT", .help = "the page to write; - is standard output"},
    [OPTION_FORCE] = {"force", 'f', .help = "replace OUT if it exists"},
    [OPTION_FRAME] = {"frame", 0, "N", .help = "judge and draw this frame, not the worst ones"},
    [OPTION_FILTER] = FILTER_OPTIONS,
};

struct report {
    struct filter filter;
    struct explain_options explain;
    /* A verdict needs every zone, so a pattern applies only to an input of the tables' own. */
    struct input *named_input;
    struct findings findings;
};

static char *describe_filter(const char *const *values)
{
    char *text = NULL;
    for (size_t i = OPTION_FILTER; i < COUNT_OF(options); i++) {
        if (!values[i])
            continue;
        char *longer = text_format("%s --%s %s", text ? text : "", options[i].name, values[i]);
        free(text);
        text = longer;
    }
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

static bool examine(struct run *run, struct filter filter, struct explain_options explain)
{
    filter.name = NULL;
    filter.takes_name = false;
    explain.take_frame = frame_times_add;
    explain.context = &run->frames;
    run->input = input_open_filtered(run->path, &filter);
    return run->input && explanation_make(run->input, explain, &run->explanation) &&
           stats_gather(run->input, false, &run->stats);
}

static bool compare(struct report *report)
{
    struct findings *findings = &report->findings;
    struct run *base = &findings->base;
    const struct comparison_request request = {.paths = {&base->path, &findings->run.path},
                                               .run_counts = {1, 1},
                                               .filter = &report->filter,
                                               .threshold = COMPARISON_THRESHOLD};
    return can_open_twice(base->path) && can_open_twice(findings->run.path) &&
           comparison_make(&request, &findings->comparison) &&
           examine(base, report->filter, (struct explain_options){.worst = 1});
}

static bool gather(struct report *report)
{
    struct findings *findings = &report->findings;
    struct run *run = &findings->run;
    if ((report->filter.name && !can_open_twice(run->path)) ||
        (findings->base.path && !compare(report)) || !examine(run, report->filter, report->explain))
        return false;
    if (report->filter.name) {
        report->named_input = input_open_filtered(run->path, &report->filter);
        if (!report->named_input ||
            !stats_gather(report->named_input, false, &findings->named_stats))
            return false;
    }
    return survey_make(run->input, &run->explanation, &findings->survey);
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

static void run_free(struct run *run, bool losses_were_told)
{
    frame_times_free(&run->frames);
    if (run->stats.texts)
        stats_free(&run->stats);
    if (run->explanation.texts)
        explanation_free(&run->explanation);
    close_input(run->input, losses_were_told);
}

static void report_free(struct report *report)
{
    struct findings *findings = &report->findings;
    survey_free(&findings->survey);
    if (findings->named_stats.texts)
        stats_free(&findings->named_stats);
    comparison_free(&findings->comparison);
    free(findings->filter);
    run_free(&findings->base, true);
    close_input(report->named_input, true);
    run_free(&findings->run, findings->base.path);
}

static int run_report(const struct invocation *invocation)
{
    const char *const *values = invocation->values;
    struct report report = {.explain.worst = WORST_SHOWN};
    if (!check_paths(invocation) || !filter_parse(&values[OPTION_FILTER], &report.filter) ||
        !option_number("frame", values[OPTION_FRAME], 1, UINT64_MAX, &report.explain.frame))
        return STATUS_UNUSABLE;
    report.findings.run.path = invocation->operands[invocation->operand_count - 1];
    if (invocation->operand_count == SIDE_COUNT)
        report.findings.base.path = invocation->operands[SIDE_BASE];
    report.findings.frame_was_chosen = report.explain.frame;
    report.findings.filter = describe_filter(values);

    struct output output;
    bool done =
        gather(&report) && output_open(&output, values[OPTION_OUTPUT], values[OPTION_FORCE]);
    if (done) {
        findings_write(&report.findings, &output);
        done = output_commit(&output);
    }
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
