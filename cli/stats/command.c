/* gpuzone stats: counts and times of everything in a trace. */
#include "cli/common/printout.h"
#include "cli/stats/tables.h"

enum { OPTION_TOP = PRINTOUT_OPTION_COUNT, OPTION_BY_SIZE, OPTION_FILTER };
enum { DEFAULT_TOP = 25 };

static const struct command_option options[] = {
    PRINTOUT_OPTIONS,
    [OPTION_TOP] = {"top", 0, "N", .help = "rows per table of text, 0 for all; default: 25"},
    [OPTION_BY_SIZE] = {"by-size", .help = "a row for each dispatch size of a kernel or pipeline"},
    [OPTION_FILTER] = FILTER_OPTIONS,
};

static void print_text(struct output *output, const struct stats *stats, const struct table *tables,
                       size_t top)
{
    output_print(output, "%s of trace", time_text(stats->end_ns - stats->start_ns).text);
    if (stats->paused_ns)
        output_print(output, ", paused for %s of that", time_text(stats->paused_ns).text);
    output_print(output, "\n");
    for (const struct table *table = tables; table < tables + STATS_TABLE_COUNT; table++) {
        bool is_short = table->rows == stats->events.items || table->rows == stats->losses.items;
        if (table->row_count)
            output_print(output, "\n");
        table_print_text(output, table, is_short ? 0 : top);
    }
}

static void print(struct printout *printout, const struct stats *stats, size_t top)
{
    struct table tables[STATS_TABLE_COUNT];
    stats_tables(stats, tables);
    if (printout->form == PRINTOUT_JSON) {
        struct json json;
        printout_begin_json(&printout->output, &json);
        json_int(&json, "start_ns", stats->start_ns);
        json_int(&json, "end_ns", stats->end_ns);
        json_int(&json, "paused_ns", stats->paused_ns);
        for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
            table_print_json(&json, &tables[i]);
        printout_end_json(&json);
    } else if (printout->form == PRINTOUT_CSV) {
        table_print_csv(&printout->output, tables, STATS_TABLE_COUNT);
    } else {
        print_text(&printout->output, stats, tables, top);
    }
}

static int run_stats(const struct invocation *invocation)
{
    uint64_t top = DEFAULT_TOP;
    struct filter filter;
    struct printout printout;
    if (!option_number("top", invocation->values[OPTION_TOP], 0, UINT32_MAX, &top) ||
        !filter_parse(&invocation->values[OPTION_FILTER], &filter) ||
        !printout_open(&printout, "stats", invocation, &filter))
        return STATUS_UNUSABLE;

    struct stats stats;
    bool whole = stats_read(printout.input, invocation->values[OPTION_BY_SIZE], &stats);
    if (whole)
        print(&printout, &stats, top);
    stats_free(&stats);
    return printout_close(&printout, whole);
}

const struct command stats_command = {
    .name = "stats",
    .summary = "Count and time the zones, frames, queues, locks and memory of a trace",
    .description = "IN is a trace, or JSON Lines from convert; - is standard input.",
    .usage = "IN [OPTION]...",
    .examples = "  gpuzone stats cube.gpuz\n"
                "  gpuzone stats cube.gpuz --frames 10- --name 'shadow*' --csv\n"
                "  grep -v vkAcquire cube.jsonl | gpuzone stats - --json\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_stats,
};
