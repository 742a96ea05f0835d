/* The page's data. page/main.js reads it. */
#include "cli/report/findings.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCENE_BYTES = 250000,
    EVIDENCE_BYTES = 6000,
    LIST_BYTES = 16000,
    LIST_COUNT = 5,
    /* A part stops only after the item that crosses its limit. */
    OVERRUN_BYTES = 6 * SENTENCE_BYTES + 1000,
    /* Three arrays of at most 4,096 items, of ten numbers or two. */
    FRAME_TIMES_BYTES = 4096 * (10 + 2 + 2) * 21,
    VERDICT_BYTES = 2 * OVERRUN_BYTES + VERDICT_TABLE_COUNT * (EVIDENCE_BYTES + OVERRUN_BYTES),
    PAGE_BYTES = 150000, /* the markup, style, scripts and single values */
    LEAST_TABLE_BYTES = 1000000,
};
_Static_assert(MOST_SCENES *(SCENE_BYTES + OVERRUN_BYTES) + (WORST_SHOWN + 2) * VERDICT_BYTES +
                       LIST_COUNT * (LIST_BYTES + OVERRUN_BYTES) + FRAME_TIMES_BYTES + PAGE_BYTES <
                   MOST_FILE_BYTES - LEAST_TABLE_BYTES,
               "the other parts always leave room for the tables");

static void write_verdict(struct page *page, const struct verdict *verdict)
{
    struct json *json = &page->json;
    struct table tables[VERDICT_TABLE_COUNT];
    verdict_tables(verdict, tables);
    json_begin_object(json, "verdict");
    json_string(json, "cause", verdict->cause_key);
    page_name(page, "title", verdict->title);
    page_name(page, "culprit", verdict->culprit);
    page_sentence(page, "heading", verdict->heading);
    page_sentence(page, "reason", verdict->reason);
    json_begin_array(json, "tables");
    for (size_t i = 0; i < VERDICT_TABLE_COUNT; i++)
        page_table(page, NULL, &tables[i], EVIDENCE_BYTES);
    json_end_array(json);
    json_end_object(json);
}

typedef void item_writer(struct page *page, const void *items, size_t index);

static void write_list(struct page *page, const char *key, item_writer *write_item,
                       const void *items, size_t count)
{
    const size_t limit = page->size + LIST_BYTES;
    json_begin_object(&page->json, key);
    json_uint(&page->json, "count", count);
    json_begin_array(&page->json, "items");
    for (size_t i = 0; i < count && page->size < limit; i++)
        write_item(page, items, i);
    json_end_array(&page->json);
    json_end_object(&page->json);
}

static void write_note(struct page *page, const void *items, size_t index)
{
    page_sentence(page, NULL, ((const struct note *)items)[index].text);
}

static void write_process(struct page *page, const void *items, size_t index)
{
    const struct trace_process *process = ((const struct trace_process *const *)items)[index];
    json_begin_object(&page->json, NULL);
    json_uint(&page->json, "pid", process->pid);
    page_name(page, "name", process->name);
    page_name(page, "host", process->host);
    json_end_object(&page->json);
}

static void write_device(struct page *page, const void *items, size_t index)
{
    page_name(page, NULL, ((const struct trace_queue *const *)items)[index]->device);
}

static void write_explanation(struct page *page, const struct explanation *explanation)
{
    if (explanation->verdicts.count)
        write_verdict(page, explanation->verdicts.items);
    write_list(page, "endings", write_note, explanation->endings.items, explanation->endings.count);
    write_list(page, "notes", write_note, explanation->notes.items, explanation->notes.count);
}

static void write_scenes(struct page *page, struct survey *survey, int64_t zero_ns)
{
    struct json *json = &page->json;
    json_begin_array(json, "scenes");
    for (struct scene *scene = survey->scenes; scene < survey->scenes + survey->scene_count;
         scene++) {
        /* Frames count from their own start, and all else as --from does. */
        const int64_t origin_ns = scene->frame ? scene->start_ns : zero_ns;
        json_begin_object(json, NULL);
        json_string(json, "scope", scene->scope);
        json_uint(json, "frame", scene->frame);
        json_int(json, "origin", origin_ns - zero_ns);
        json_int(json, "start", scene->start_ns - origin_ns);
        json_int(json, "end", scene->end_ns - origin_ns);
        if (scene->verdict)
            write_verdict(page, scene->verdict);
        excerpt_write(page, &scene->excerpt, origin_ns, SCENE_BYTES);
        json_end_object(json);
    }
    json_end_array(json);
}

/* A row for each run. The one that the page describes is the last. */
static void write_headlines(struct page *page, const struct findings *findings)
{
    struct headline headlines[SIDE_COUNT];
    size_t count = 0;
    if (findings->base.path)
        headlines[count++] = run_headline(&findings->base);
    headlines[count++] = run_headline(&findings->run);
    const struct table table = headlines_table(headlines, count);
    page_table(page, table.key, &table, LIST_BYTES);
}

/* Good only if there was something to compare, and nothing leaves a doubt. */
static const char *tone_of(const struct comparison *comparison)
{
    if (comparison->is_regression || comparison->unclean_counts[SIDE_NEW])
        return "bad";
    const bool is_sure = comparison->compared_count && comparison->stopped_cleanly &&
                         !comparison->has_losses && !comparison->counts[VERDICT_UNCLEAR];
    return is_sure ? "good" : "warn";
}

static void write_diff(struct page *page, const struct findings *findings)
{
    const struct comparison *comparison = &findings->comparison;
    struct json *json = &page->json;
    char *summary = comparison_summary(comparison);
    json_begin_object(json, "diff");
    page_sentence(page, "summary", summary);
    json_string(json, "tone", tone_of(comparison));
    json_bool(json, "hasLosses", comparison->has_losses);
    frame_times_write(page, "baseFrames", &findings->base.frames, false);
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

static void write_tables(struct page *page, const struct findings *findings)
{
    struct table whole[STATS_TABLE_COUNT], named[STATS_TABLE_COUNT];
    stats_tables(&findings->run.stats, whole);
    stats_tables(findings->named_stats.texts ? &findings->named_stats : &findings->run.stats,
                 named);
    ARRAY(struct table) tables = {0};
    for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
        ARRAY_APPEND(tables, lists_names(&whole[i]) ? named[i] : whole[i]);
    ARRAY_APPEND(tables, hitches_table(&findings->run.explanation));
    ARRAY_APPEND(tables, leftovers_table(&findings->run.explanation));
    for (enum change_verdict verdict = 0; findings->base.path && verdict < VERDICT_COUNT; verdict++)
        ARRAY_APPEND(tables, comparison_table(&findings->comparison, verdict));
    page_fill_with_tables(page, "tables", tables.items, tables.count);
    free(tables.items);
}

void findings_write(struct findings *findings, struct output *output)
{
    struct survey *survey = &findings->survey;
    struct page page;
    page_begin(&page, output);
    json_string(&page.json, "version", CLI_VERSION);
    page_sentence(&page, "filter", findings->filter);
    json_bool(&page.json, "frameWasChosen", findings->frame_was_chosen);
    write_headlines(&page, findings);
    write_list(&page, "processes", write_process, survey->processes.items, survey->processes.count);
    write_list(&page, "devices", write_device, survey->queues.items, survey->queues.count);
    write_explanation(&page, &findings->run.explanation);
    frame_times_write(&page, "frames", &findings->run.frames, true);
    write_scenes(&page, survey, input_start_ns(findings->run.input));
    if (findings->base.path)
        write_diff(&page, findings);
    write_tables(&page, findings);
    page_end(&page);
}
