/* gpuzone explain: why the run and its worst frames were slow, and what a crash left open. */
#include "cli/common/printout.h"
#include "cli/explain/explain_input.h"

#include <inttypes.h>

enum { OPTION_FRAME = PRINTOUT_OPTION_COUNT, OPTION_WORST, OPTION_FILTER };
enum { DEFAULT_WORST = 3, LINE_WIDTH = 96, MOST_LEFTOVERS_IN_TEXT = 200 };

static const struct command_option options[] = {
    PRINTOUT_OPTIONS,
    [OPTION_FRAME] = {"frame", 0, "N", .help = "judge this frame in place of the worst"},
    [OPTION_WORST] = {"worst", 0, "N", .help = "how many frames or idle times; default: 3"},
    [OPTION_FILTER] = FILTER_RANGE_OPTIONS,
};

static const struct column verdict_columns[] = {
    COLUMN(struct verdict, scope, TEXT, NULL),
    COLUMN(struct verdict, frame, ID, NULL),
    {"cause", NULL, COLUMN_TEXT, offsetof(struct verdict, cause_key), false},
    COLUMN(struct verdict, culprit, TEXT, NULL),
    COLUMN(struct verdict, thread, TEXT, NULL),
    COLUMN(struct verdict, start_ns, TIME, NULL),
    COLUMN(struct verdict, end_ns, TIME, NULL),
    COLUMN(struct verdict, duration_ns, TIME, NULL),
    COLUMN(struct verdict, typical_ns, TIME, NULL),
    COLUMN(struct verdict, gpu_busy_ns, TIME, NULL),
    COLUMN(struct verdict, reason, TEXT, NULL),
    COLUMN(struct verdict, shader, TEXT, NULL),
    COLUMN(struct verdict, shader_name, TEXT, NULL),
    COLUMN(struct verdict, shader_count, NUMBER, NULL),
};

static const struct column summary_columns[] = {
    COLUMN(struct explanation, pid, ID, NULL),
    COLUMN(struct explanation, process, TEXT, NULL),
    COLUMN(struct explanation, series, TEXT, NULL),
    COLUMN(struct explanation, frame_count, COUNT, NULL),
    COLUMN(struct explanation, hitch_count, COUNT, NULL),
    COLUMN(struct explanation, paused_ns, TIME, NULL),
};

static const struct column note_columns[] = {{"text", NULL, COLUMN_TEXT, 0, false}};

static void print_paragraph(struct output *output, const char *lead, const char *text)
{
    const int indent = (int)strlen(lead);
    char *plain = plain_text(text);
    char *lines = wrapped_text(plain, LINE_WIDTH, indent);
    output_print(output, "%s%s\n", lead, lines);
    free(lines);
    free(plain);
}

static void print_sentences(struct output *output, const sentence_list *sentences)
{
    output_print(output, "%s", sentences->count ? "\n" : "");
    for (ARRAY_EACH(sentence, *sentences))
        print_paragraph(output, "", *sentence);
}

static void print_table(struct output *output, const struct table *table, size_t most_rows)
{
    if (table->row_count)
        output_print(output, "\n");
    table_print_text(output, table, most_rows);
}

static void print_summary(struct output *output, const struct explanation *explanation)
{
    char *name = plain_text(explanation->process);
    output_print(output, "%s (pid %" PRIu64 "): ", name, explanation->pid);
    free(name);
    if (explanation->series)
        output_print(output, "%s frame%s, %s of them over 1.5 times their neighbours\n",
                     count_text(explanation->frame_count).text, plural(explanation->frame_count),
                     explanation->hitch_count ? count_text(explanation->hitch_count).text : "none");
    else
        output_print(output, "no frames\n");
}

/* The command is never wrapped, so that it can be copied. */
static void print_way_to_code(struct output *output, const struct explanation *explanation)
{
    if (!explanation->way_to_code.command)
        return;
    output_print(output, "\n");
    print_paragraph(output, "", explanation->way_to_code.text);
    char *command = plain_text(explanation->way_to_code.command);
    output_print(output, "  %s\n", command);
    free(command);
}

static void print_text(struct output *output, const struct explanation *explanation)
{
    if (explanation->process)
        print_summary(output, explanation);
    else
        output_print(output, "The trace holds no process.\n");
    const struct table hitches = hitches_table(explanation);
    print_table(output, &hitches, 0);
    print_sentences(output, &explanation->endings);
    struct table leftovers = leftovers_table(explanation);
    print_table(output, &leftovers, MOST_LEFTOVERS_IN_TEXT);

    for (ARRAY_EACH(verdict, explanation->verdicts)) {
        output_print(output, "\n%s: %s\n", verdict->heading, cause_titles[verdict->cause]);
        print_paragraph(output, "  ", verdict->reason);
        for (ARRAY_EACH(finding, verdict->findings))
            print_paragraph(output, "  - ", finding->text);
        struct table tables[VERDICT_TABLE_COUNT];
        verdict_tables(verdict, tables);
        for (size_t t = 0; t < VERDICT_TABLE_COUNT; t++)
            if (verdict_shows_table(verdict, t))
                print_table(output, &tables[t], 0);
    }
    print_sentences(output, &explanation->notes);
    print_way_to_code(output, explanation);
}

enum { SUMMARY, ENDINGS, LEFTOVERS, NOTES, HITCHES, WHOLE_TABLE_COUNT };

static void tables_of_whole(const struct explanation *explanation, struct table *tables)
{
    tables[SUMMARY] = TABLE("summary", NULL, summary_columns, explanation, 1);
    tables[ENDINGS] = ARRAY_TABLE("endings", NULL, note_columns, explanation->endings);
    tables[HITCHES] = hitches_table(explanation);
    tables[LEFTOVERS] = leftovers_table(explanation);
    tables[NOTES] = ARRAY_TABLE("notes", NULL, note_columns, explanation->notes);
}

/* The verdict's own row, and then its evidence. */
enum { TABLES_PER_VERDICT = 1 + VERDICT_TABLE_COUNT };

static void tables_of_verdict(const struct verdict *verdict, struct table *tables)
{
    tables[0] = TABLE("verdicts", NULL, verdict_columns, verdict, 1);
    verdict_tables(verdict, tables + 1);
}

static void print_json(struct printout *printout, const struct explanation *explanation)
{
    struct json json;
    struct table whole[WHOLE_TABLE_COUNT];
    tables_of_whole(explanation, whole);
    printout_begin_json(&printout->output, &json);
    table_print_json_members(&json, &whole[SUMMARY], 0);
    json_begin_array(&json, "verdicts");
    for (size_t i = 0; i < explanation->verdicts.count; i++) {
        struct table tables[TABLES_PER_VERDICT];
        tables_of_verdict(&explanation->verdicts.items[i], tables);
        json_begin_object(&json, NULL);
        table_print_json_members(&json, &tables[0], 0);
        for (size_t t = 1; t < TABLES_PER_VERDICT; t++)
            table_print_json(&json, &tables[t]);
        json_end_object(&json);
    }
    json_end_array(&json);
    for (size_t t = ENDINGS; t < WHOLE_TABLE_COUNT; t++)
        table_print_json(&json, &whole[t]);
    printout_end_json(&json);
}

static void print_csv(struct output *output, const struct explanation *explanation)
{
    size_t count = TABLES_PER_VERDICT * explanation->verdicts.count;
    struct table *tables = allocated(calloc(count + WHOLE_TABLE_COUNT, sizeof *tables));
    for (size_t i = 0; i < explanation->verdicts.count; i++)
        tables_of_verdict(&explanation->verdicts.items[i], tables + TABLES_PER_VERDICT * i);
    tables_of_whole(explanation, tables + count);
    table_print_csv(output, tables, count + WHOLE_TABLE_COUNT);
    free(tables);
}

static int run_explain(const struct invocation *invocation)
{
    uint64_t frame = 0;
    uint64_t worst = DEFAULT_WORST;
    struct filter filter;
    struct printout printout;
    if (!option_number("frame", invocation->values[OPTION_FRAME], 1, INT64_MAX, &frame) ||
        !option_number("worst", invocation->values[OPTION_WORST], 0, EXPLAIN_MOST_WORST, &worst) ||
        !filter_parse_range(&invocation->values[OPTION_FILTER], &filter) ||
        !printout_open(&printout, "explain", invocation, &filter))
        return STATUS_UNUSABLE;

    struct explanation explanation;
    const struct explain_options asked = {frame, worst, .path = invocation->operands[0]};
    bool made = explain_input(printout.input, asked, &explanation);
    if (made && printout.form == PRINTOUT_JSON)
        print_json(&printout, &explanation);
    else if (made && printout.form == PRINTOUT_CSV)
        print_csv(&printout.output, &explanation);
    else if (made)
        print_text(&printout.output, &explanation);
    explanation_free(&explanation);
    return printout_close(&printout, made);
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Say why a run and its worst frames were slow, or what a crash left open",
    .description = "Each verdict comes with its evidence. IN is a trace, or JSON Lines from "
                   "convert; - is standard input.",
    .usage = "IN [OPTION]...",
    .examples = "  gpuzone explain cube.gpuz\n"
                "  gpuzone explain cube.gpuz --frame 60 --json\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_explain,
};
