/* gpuzone diff: compares runs, and fails on a regression. */
#include "cli/common/options.h"
#include "cli/common/printout.h"
#include "cli/diff/read_runs.h"
#include "cli/diff/tables.h"
#include "format/settings.h"

enum { MOST_ROWS = 20 }; /* of a table for people, but for the regressions */

enum {
    OPTION_BASE,
    OPTION_NEW,
    OPTION_THRESHOLD,
    OPTION_MIN_CHANGE,
    OPTION_ALL,
    OPTION_MARKDOWN,
    OPTION_AS_JSON,
    OPTION_AS_CSV,
    OPTION_FILTER
};

static bool parse_millionths(const char *text, uint64_t *millionths)
{
    static const struct unit percent[] = {{"%", 1e4}, {"", 1e4}, {0}};
    return quantity_parse(text, percent, 0, millionths);
}

static bool is_percentage(const char *text)
{
    return parse_millionths(text, &(uint64_t){0});
}

static const struct command_option options[] = {
    [OPTION_BASE] = {"base", 0, "IN", .help = "a run before the change; may be repeated"},
    [OPTION_NEW] = {"new", 0, "IN", .help = "a run after it; may be repeated"},
    [OPTION_THRESHOLD] = {"threshold", 0, "PERCENT", .help = "the change that matters; default: 5%",
                          .accepts = is_percentage, .expected = "a percentage, such as 5 or 2.5%"},
    [OPTION_MIN_CHANGE] = {"min-change", 0, "TIME",
                           .help = "a cost must also change by this much, as in 10us",
                           .accepts = is_time, .expected = TIME_FORMS},
    [OPTION_ALL] = {"all", .help = "list every zone, unchanged ones too"},
    [OPTION_MARKDOWN] = {"markdown", .help = "print Markdown, for a pull request"},
    [OPTION_AS_JSON] = {"json", .help = "print one JSON document, with times in nanoseconds"},
    [OPTION_AS_CSV] = {"csv", .help = "print CSV"},
    [OPTION_FILTER] = FILTER_OPTIONS,
};

static void print_for_people(struct output *output, const struct comparison *comparison,
                             bool is_markdown, bool lists_all)
{
    char *summary = comparison_summary(comparison);
    output_print(output, is_markdown ? "**%s**\n" : "%s\n", summary);
    free(summary);
    for (ARRAY_EACH(warning, comparison->warnings)) {
        char *text = (is_markdown ? markdown_text : plain_text)(warning->text);
        output_print(output, "\nWarning: %s\n", text);
        free(text);
    }
    if (comparison->has_losses)
        output_print(output, "\nSome events were lost in recording, and are not compared.\n");
    for (enum change_verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const struct table table = comparison_table(comparison, verdict);
        if (!table.row_count || (verdict == VERDICT_UNCHANGED && !lists_all))
            continue;
        output_print(output, "\n");
        (is_markdown ? table_print_markdown : table_print_text)(
            output, &table, lists_all || verdict == VERDICT_SLOWER ? 0 : MOST_ROWS);
    }
    struct column columns[SHADER_CHANGE_COLUMN_COUNT];
    const struct table shaders = comparison_shaders_table(comparison, columns);
    output_print(output, "%s", shaders.row_count ? "\n" : "");
    (is_markdown ? table_print_markdown : table_print_text)(output, &shaders,
                                                            lists_all ? 0 : MOST_ROWS);
}

static void print_json(struct output *output, const struct comparison *comparison)
{
    const struct table tables[] = {comparison_warnings_table(comparison),
                                   comparison_whole_table(comparison),
                                   comparison_whole_shaders_table(comparison)};
    struct json json;
    printout_begin_json(output, &json);
    json_bool(&json, "regression", comparison->is_regression);
    json_double(&json, "threshold", comparison->settings.threshold);
    json_uint(&json, "base_run_count", comparison->settings.run_counts[SIDE_BASE]);
    json_uint(&json, "new_run_count", comparison->settings.run_counts[SIDE_NEW]);
    json_bool(&json, "has_losses", comparison->has_losses);
    json_bool(&json, "stopped_cleanly", comparison->stopped_cleanly);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_print_json(&json, &tables[i]);
    printout_end_json(&json);
}

static bool print(const struct comparison *comparison, const char *const *values)
{
    const struct table tables[] = {comparison_whole_table(comparison),
                                   comparison_whole_shaders_table(comparison)};
    struct output output;
    if (!output_open(&output, "-", false))
        return false;
    if (values[OPTION_AS_JSON])
        print_json(&output, comparison);
    else if (values[OPTION_AS_CSV])
        table_print_csv(&output, tables, comparison->shaders.count ? 2 : 1);
    else
        print_for_people(&output, comparison, values[OPTION_MARKDOWN], values[OPTION_ALL]);
    for (ARRAY_EACH(warning, comparison->warnings))
        if (values[OPTION_AS_JSON] || values[OPTION_AS_CSV])
            say("warning: %s", warning->text);
    return output_commit(&output);
}

static int compare(struct comparison_request *request, const char *const *values)
{
    uint64_t number = 0;
    if (values[OPTION_THRESHOLD] && parse_millionths(values[OPTION_THRESHOLD], &number))
        request->settings.threshold = (double)number / 1e6;
    if (values[OPTION_MIN_CHANGE])
        time_parse(values[OPTION_MIN_CHANGE], &request->settings.min_change_ns);

    struct comparison comparison;
    if (!runs_compare(request, &comparison))
        return STATUS_UNUSABLE;
    int status = STATUS_UNUSABLE;
    if (!comparison.compared_count)
        say("the two sides have no zone in common, so nothing can be compared%s",
            comparison.stopped_cleanly ? "" : "; a run crashed, hung or was killed");
    else if (print(&comparison, values))
        status = comparison.is_regression ? STATUS_FINDING : STATUS_DONE;
    comparison_free(&comparison);
    return status;
}

static int diff(const struct invocation *invocation)
{
    const char *const *values = invocation->values;
    bool has_sides = values[OPTION_BASE] || values[OPTION_NEW];
    if (has_sides ? !values[OPTION_BASE] || !values[OPTION_NEW] || invocation->operand_count
                  : invocation->operand_count != SIDE_COUNT) {
        say("diff needs either BASE NEW, or --base and --new before each of several traces");
        return STATUS_UNUSABLE;
    }
    if (!!values[OPTION_MARKDOWN] + !!values[OPTION_AS_JSON] + !!values[OPTION_AS_CSV] > 1) {
        say("choose one of --markdown, --json and --csv");
        return STATUS_UNUSABLE;
    }
    struct filter filter;
    if (!filter_parse(&values[OPTION_FILTER], &filter))
        return STATUS_UNUSABLE;

    ARRAY(const char *) paths[SIDE_COUNT] = {0};
    for (int side = 0; side < invocation->operand_count; side++)
        ARRAY_APPEND(paths[side], invocation->operands[side]);
    for (size_t i = 0; i < invocation->given_count; i++) {
        const struct given_option *given = &invocation->given[i];
        if (given->index == OPTION_BASE || given->index == OPTION_NEW)
            ARRAY_APPEND(paths[given->index == OPTION_NEW ? SIDE_NEW : SIDE_BASE], given->value);
    }
    struct comparison_request request = {
        .paths = {paths[SIDE_BASE].items, paths[SIDE_NEW].items},
        .filter = &filter,
        .settings = {{paths[SIDE_BASE].count, paths[SIDE_NEW].count},
                     .threshold = COMPARISON_THRESHOLD}};
    int status = compare(&request, values);
    free(paths[SIDE_BASE].items);
    free(paths[SIDE_NEW].items);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Compare runs, and exit with 1 if something costs more",
    .description =
        "A cost is time per frame, or per run where there are no frames. Zones, queues "
        "and frames are matched by kind, by name and by the names around them. A "
        "regression is a change that is over the threshold and is not noise. Several "
        "runs a side tell slower code from a slower machine. An edited shader is paired with its "
        "old self, and listed with its change in time and, after record --shaders, in registers.",
    .usage = "BASE NEW [OPTION]...",
    .examples = "  gpuzone diff main.gpuz branch.gpuz --frames 10-\n"
                "  gpuzone diff --base=main{1,2,3}.gpuz --new=branch{1,2,3}.gpuz --markdown\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = diff,
};
