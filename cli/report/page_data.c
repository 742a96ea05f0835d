/* Writes the ReportData of viewer/answers.d.ts. */
#include "cli/report/page_data.h"

#include "cli/diff/tables.h"
#include "cli/report/timeline_list.h"
#include "cli/stats/tables.h"
#include "cli/view/figures/flame.h"
#include "cli/view/figures/shapes.h"

enum {
    SUMMARY_TABLE_BYTES = 150000,
    FLAME_BYTES = 400000,
    TIMELINES_BYTES = 2500000,
    /* The groups, the pauses and two histograms each have at most 4,096 items, of 13 numbers or 2.
     */
    FRAMES_BYTES = MOST_FRAME_COLUMNS * (13 + 3 * 2) * 21,
    LIST_COUNT = 6 + SUMMARY_WORST_COUNT,
    PAGE_BYTES = 400000, /* the markup, style, scripts and single values */
    LEAST_LEFT_BYTES = 600000,
};
_Static_assert(4 * (SUMMARY_TABLE_BYTES + OVERRUN_BYTES) +
                       (2 * SUMMARY_WORST_COUNT + 2) * VERDICT_BYTES +
                       LIST_COUNT * (LIST_BYTES + OVERRUN_BYTES) + FRAMES_BYTES + FLAME_BYTES +
                       PAGE_BYTES <
                   MOST_FILE_BYTES - LEAST_LEFT_BYTES,
               "the other sections always leave room for the timelines and the tables");

static void write_status(struct page_writer *page, const struct report_run *run, int64_t origin_ns)
{
    struct json *json = &page->json;
    const struct stats *stats = &run->figures.stats;
    json_begin_object(json, "status");
    page_name(page, "name", run->figures.name);
    json_string(json, "version", CLI_VERSION);
    json_string(json, "state", "file");
    write_span(json, stats->start_ns, stats->end_ns, origin_ns);
    json_int(json, "settled", stats->end_ns - origin_ns);
    json_uint(json, "revision", 0);
    json_bool(json, "canPause", false);
    json_end_object(json);
}

/* A report has one series at most. */
static uint32_t series_id_of(const struct report_run *run)
{
    return run->figures.explanation.series ? 0 : NO_SERIES;
}

static void write_summary(struct page_writer *page, const struct page_data *data, int64_t origin_ns)
{
    const struct run_summary summary = {
        &data->run.figures, data->base.input ? &data->base.figures : NULL, series_id_of(&data->run),
        .table_bytes = SUMMARY_TABLE_BYTES};
    json_begin_object(&page->json, "summary");
    summary_write(page, &summary, origin_ns);
    json_end_object(&page->json);
}

static void write_frames(struct page_writer *page, const struct report_run *run, int64_t origin_ns)
{
    struct json *json = &page->json;
    const struct explanation *explanation = &run->figures.explanation;
    struct series_entry series = {0, (uint32_t)explanation->pid, explanation->series,
                                  explanation->process, explanation->frame_count};
    const struct frames_overview overview = {.all_series = {&series, explanation->series != NULL},
                                             .series = series_id_of(run),
                                             .pauses = run->pauses,
                                             .is_complete = true,
                                             .progress = 1};
    json_begin_object(json, "frames");
    frame_chart_write(page, &run->chart, &overview, origin_ns);
    json_end_object(json);
    json_begin_array(json, "frameAnswers");
    for (ARRAY_EACH(row, run->judged_rows)) {
        json_begin_object(json, NULL);
        frame_write(page,
                    &(struct judged_frame){.row = row, .verdict = verdict_of_row(explanation, row)},
                    origin_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_flame(struct page_writer *page, struct report_run *run, int64_t origin_ns)
{
    const struct stats *stats = &run->figures.stats;
    json_begin_object(&page->json, "flame");
    write_range(&page->json, (struct time_range){stats->start_ns, stats->end_ns}, origin_ns);
    flame_write(page, &run->stacks, FLAME_BYTES);
    json_end_object(&page->json);
}

static bool write_timelines(struct page_writer *page, const struct report_run *run,
                            int64_t origin_ns)
{
    const size_t bytes = (size_t)least_of(TIMELINES_BYTES, (int64_t)page_room(page) / 3 * 2);
    return report_timelines_write(page, "timelines", run->input, &run->figures.explanation,
                                  origin_ns, bytes);
}

/* Good only if there was something to compare, and nothing leaves a doubt. */
static const char *tone_of(const struct comparison *comparison)
{
    if (comparison->is_regression || comparison->unclean_counts[SIDE_NEW])
        return "bad";
    const bool is_sure = comparison->compared_count && comparison->stopped_cleanly &&
                         !comparison->has_losses && !comparison->warnings.count &&
                         !comparison->counts[VERDICT_UNCLEAR];
    return is_sure ? "good" : "warn";
}

static void write_warning(struct page_writer *page, const void *comparison, size_t index)
{
    page_sentence(page, NULL, ((const struct comparison *)comparison)->warnings.items[index].text);
}

static void write_diff(struct page_writer *page, const struct page_data *data)
{
    const struct comparison *comparison = &data->comparison;
    struct json *json = &page->json;
    char *summary = comparison_summary(comparison);
    json_begin_object(json, "diff");
    page_sentence(page, "summary", summary);
    json_string(json, "tone", tone_of(comparison));
    write_list(page, "warnings", write_warning, comparison, comparison->warnings.count);
    json_bool(json, "hasLosses", comparison->has_losses);
    write_bins(json, "baseBins", &data->base.chart.times);
    json_begin_array(json, "tableKeys");
    for (enum change_verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_string(json, NULL, comparison_table(comparison, verdict).key);
    json_end_array(json);
    json_end_object(json);
    free(summary);
}

/* The other tables are about the run as a whole, which a pattern must not change. */
static bool lists_names(const struct table *table)
{
    static const char *const keys[] = {"gpu_zones", "cpu_zones", "slices",   "locks",
                                       "pools",     "counters",  "functions"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(table->key, keys[i]) == 0)
            return true;
    return false;
}

static void write_tables(struct page_writer *page, const struct page_data *data)
{
    struct table whole[STATS_TABLE_COUNT], named[STATS_TABLE_COUNT];
    stats_tables(&data->run.figures.stats, whole);
    stats_tables(data->named_input ? &data->named_stats : &data->run.figures.stats, named);
    ARRAY(struct table) tables = {0};
    for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
        ARRAY_APPEND(tables, lists_names(&whole[i]) ? named[i] : whole[i]);
    const struct table shaders = all_shaders_table(&data->shaders);
    ARRAY_APPEND(tables, shaders);
    for (enum change_verdict verdict = 0; data->base.input && verdict < VERDICT_COUNT; verdict++)
        ARRAY_APPEND(tables, comparison_table(&data->comparison, verdict));
    struct column change_columns[SHADER_CHANGE_COLUMN_COUNT];
    if (data->base.input)
        ARRAY_APPEND(tables, comparison_shaders_table(&data->comparison, change_columns));
    page_fill_with_tables(page, "tables", tables.items, tables.count);
    free(tables.items);
    free((void *)shaders.columns);
}

bool page_data_read(struct page_data *data)
{
    struct report_run *run = &data->run;
    return report_run_read_details(run) &&
           (!data->named_input || stats_read(data->named_input, false, &data->named_stats)) &&
           (!run->figures.explanation.has_shaders ||
            shader_listing_read(data->named_input ? data->named_input : run->input, NULL,
                                &data->shaders));
}

bool page_data_write(struct page_data *data, struct output *output)
{
    const int64_t origin_ns = input_start_ns(data->run.input);
    struct page_writer page;
    page_begin(&page, output);
    json_string(&page.json, "version", CLI_VERSION);
    page_sentence(&page, "filter", data->filter);
    json_bool(&page.json, "frameWasChosen", data->frame_was_chosen);
    write_status(&page, &data->run, origin_ns);
    write_summary(&page, data, origin_ns);
    write_frames(&page, &data->run, origin_ns);
    write_flame(&page, &data->run, origin_ns);
    if (data->base.input)
        write_diff(&page, data);
    const bool whole = write_timelines(&page, &data->run, origin_ns);
    write_tables(&page, data);
    page_end(&page);
    return whole;
}

void page_data_free(struct page_data *data)
{
    shader_listing_free(&data->shaders);
    stats_free(&data->named_stats);
    comparison_free(&data->comparison);
    free(data->filter);
    report_run_free(&data->base);
    report_run_free(&data->run);
}
