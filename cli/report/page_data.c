/* Writes the JSON object that viewer/main.js reads. */
#include "cli/report/page_data.h"

#include "cli/diff/tables.h"
#include "cli/shaders/tables.h"

#include <math.h>

enum {
    TIMELINE_BYTES = 250000,
    EVIDENCE_BYTES = 6000,
    LIST_BYTES = 16000,
    LIST_COUNT = 6,
    /* A section stops only after the item that crosses its limit. */
    OVERRUN_BYTES = 6 * SENTENCE_BYTES + 1000,
    /* Three arrays of at most 4,096 items, of ten numbers or two. */
    FRAME_TIMES_BYTES = 4096 * (10 + 2 + 2) * 21,
    VERDICT_BYTES = 2 * OVERRUN_BYTES + VERDICT_TABLE_COUNT * (EVIDENCE_BYTES + OVERRUN_BYTES),
    PAGE_BYTES = 150000, /* the markup, style, scripts and single values */
    LEAST_TABLE_BYTES = 800000,
};
_Static_assert(MOST_TIMELINES *(TIMELINE_BYTES + OVERRUN_BYTES) +
                       (WORST_SHOWN + 2) * VERDICT_BYTES +
                       LIST_COUNT * (LIST_BYTES + OVERRUN_BYTES) + 2 * OVERRUN_BYTES +
                       FRAME_TIMES_BYTES + PAGE_BYTES <
                   MOST_FILE_BYTES - LEAST_TABLE_BYTES,
               "the other sections always leave room for the tables");

static void write_verdict(struct page_writer *page, const struct verdict *verdict)
{
    struct json *json = &page->json;
    struct table tables[VERDICT_TABLE_COUNT];
    verdict_tables(verdict, tables);
    json_begin_object(json, "verdict");
    json_string(json, "cause", verdict->cause_key);
    page_name(page, "title", cause_titles[verdict->cause]);
    page_name(page, "culprit", verdict->culprit);
    page_sentence(page, "heading", verdict->heading);
    page_sentence(page, "reason", verdict->reason);
    const size_t limit = page->size + EVIDENCE_BYTES;
    json_begin_array(json, "findings");
    for (size_t i = 0; i < verdict->findings.count && page->size < limit; i++)
        page_sentence(page, NULL, verdict->findings.items[i].text);
    json_end_array(json);
    json_begin_array(json, "tables");
    for (size_t i = 0; i < VERDICT_TABLE_COUNT; i++)
        if (verdict_shows_table(verdict, i))
            page_table(page, NULL, &tables[i], EVIDENCE_BYTES);
    json_end_array(json);
    json_end_object(json);
}

typedef void item_writer(struct page_writer *page, const void *items, size_t index);

static void write_list(struct page_writer *page, const char *key, item_writer *write_item,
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

static void write_note(struct page_writer *page, const void *items, size_t index)
{
    page_sentence(page, NULL, ((const char *const *)items)[index]);
}

static void write_process(struct page_writer *page, const void *items, size_t index)
{
    const struct trace_process *process = ((const struct trace_process *const *)items)[index];
    json_begin_object(&page->json, NULL);
    json_uint(&page->json, "pid", process->pid);
    page_name(page, "name", process->name);
    page_name(page, "host", process->host);
    json_end_object(&page->json);
}

static void write_device(struct page_writer *page, const void *items, size_t index)
{
    page_name(page, NULL, ((const struct trace_queue *const *)items)[index]->device);
}

static void write_explanation(struct page_writer *page, const struct explanation *explanation)
{
    if (explanation->verdicts.count)
        write_verdict(page, explanation->verdicts.items);
    write_list(page, "endings", write_note, explanation->endings.items, explanation->endings.count);
    write_list(page, "notes", write_note, explanation->notes.items, explanation->notes.count);
    page_sentence(page, "wayToCode", explanation->way_to_code.text);
    page_sentence(page, "codeCommand", explanation->way_to_code.command);
}

static void write_timelines(struct page_writer *page, struct timelines *timelines, int64_t zero_ns)
{
    struct json *json = &page->json;
    json_begin_array(json, "timelines");
    for (size_t i = 0; i < timelines->count; i++) {
        struct report_timeline *timeline = &timelines->items[i];
        /* Frames count from their own start, and all else as --from does. */
        const int64_t origin_ns = timeline->frame ? timeline->start_ns : zero_ns;
        json_begin_object(json, NULL);
        json_string(json, "scope", timeline->scope);
        json_uint(json, "frame", timeline->frame);
        json_int(json, "origin", origin_ns - zero_ns);
        json_int(json, "start", timeline->start_ns - origin_ns);
        json_int(json, "end", timeline->end_ns - origin_ns);
        if (timeline->verdict)
            write_verdict(page, timeline->verdict);
        timeline_bars_write(page, &timeline->bars, origin_ns, TIMELINE_BYTES);
        json_end_object(json);
    }
    json_end_array(json);
}

/* A run's figures, picked from the stats and the explanation, never computed anew. NAN and NO_TIME
 * do not apply. */
struct headline {
    const char *file, *process, *verdict, *ending;
    int64_t duration_ns;
    double frame_count, fps, low_1_percent_fps;
    int64_t median_ns, max_ns;
    double hitch_count;
    double busy_share, busiest_share; /* of the only queue; of the busiest of several */
    double gpu_zone_count, cpu_zone_count, thread_count; /* where there are no frames */
};

#define FIGURE(member, type, heading) COLUMN(struct headline, member, type, heading)

static const struct column headline_columns[] = {
    FIGURE(file, TEXT, "file"),
    FIGURE(process, TEXT, "program"),
    FIGURE(verdict, TEXT, "verdict"),
    FIGURE(ending, TEXT, "ending"),
    FIGURE(duration_ns, TIME, "duration"),
    FIGURE(frame_count, NUMBER, "frames"),
    FIGURE(fps, NUMBER, "FPS"),
    FIGURE(low_1_percent_fps, NUMBER, "1% low FPS"),
    FIGURE(median_ns, TIME, "median frame"),
    FIGURE(max_ns, TIME, "longest frame"),
    FIGURE(hitch_count, NUMBER, "hitches"),
    FIGURE(busy_share, SHARE, "GPU busy"),
    FIGURE(busiest_share, SHARE, "busiest queue"),
    FIGURE(gpu_zone_count, NUMBER, "GPU zones"),
    FIGURE(cpu_zone_count, NUMBER, "CPU zones"),
    FIGURE(thread_count, NUMBER, "threads"),
};

/* The file's name without its folders, which are no business of whoever gets the page. */
static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : strcmp(path, "-") == 0 ? "standard input" : path;
}

/* The figures of the series that was judged; or NULL. */
static const struct frame_stats *judged_frames(const struct report_run *run)
{
    for (size_t i = 0; run->explanation.series && i < run->stats.frames.count; i++) {
        const struct frame_stats *frames = &run->stats.frames.items[i];
        if (frames->pid == run->explanation.pid &&
            strcmp(frames->name, run->explanation.series) == 0)
            return frames;
    }
    return NULL;
}

static double count_of_events(const struct stats *stats, const char *type)
{
    for (size_t i = 0; i < stats->events.count; i++)
        if (strcmp(stats->events.items[i].name, type) == 0)
            return (double)stats->events.items[i].count;
    return NAN;
}

static struct headline headline_of(const struct report_run *run)
{
    const struct stats *stats = &run->stats;
    const struct explanation *explanation = &run->explanation;
    const struct frame_stats *frames = judged_frames(run);
    return (struct headline){
        .file = file_name(run->path),
        .process = explanation->process,
        .verdict =
            explanation->verdicts.count ? cause_titles[explanation->verdicts.items->cause] : NULL,
        .ending = explanation->endings.count ? "not clean" : "clean",
        .duration_ns = stats->end_ns - stats->start_ns,
        .frame_count = frames ? (double)frames->time.count : NAN,
        .fps = frames ? frames->fps : NAN,
        .low_1_percent_fps = frames ? frames->low_1_percent_fps : NAN,
        .median_ns = frames ? frames->time.median_ns : NO_TIME,
        .max_ns = frames ? frames->time.max_ns : NO_TIME,
        .hitch_count = frames ? (double)explanation->hitch_count : NAN,
        .busy_share = stats->queues.count == 1 ? stats->queues.items[0].busy_share : NAN,
        .busiest_share = stats->queues.count > 1 ? stats->queues.items[0].busy_share : NAN,
        .gpu_zone_count = frames ? NAN : count_of_events(stats, "gpu_zone"),
        .cpu_zone_count = frames ? NAN : count_of_events(stats, "cpu_zone"),
        .thread_count = frames ? NAN : count_of_events(stats, "thread"),
    };
}

/* A row for each run. The one that the page describes is the last. */
static void write_headlines(struct page_writer *page, const struct page_data *data)
{
    struct headline headlines[SIDE_COUNT];
    size_t count = 0;
    if (data->base.path)
        headlines[count++] = headline_of(&data->base);
    headlines[count++] = headline_of(&data->run);
    const struct table table = TABLE("runs", NULL, headline_columns, headlines, count);
    page_table(page, table.key, &table, LIST_BYTES);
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
    frame_times_write(page, "baseFrames", &data->base.frames, false);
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
    stats_tables(&data->run.stats, whole);
    stats_tables(data->named_input ? &data->named_stats : &data->run.stats, named);
    ARRAY(struct table) tables = {0};
    for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
        ARRAY_APPEND(tables, lists_names(&whole[i]) ? named[i] : whole[i]);
    struct table shaders[SHADER_TABLE_COUNT];
    shader_tables(&data->shaders, shaders);
    struct table gpus = gpus_table(&data->run.explanation);
    struct column *columns =
        allocated(calloc(shaders->column_count + gpus.column_count, sizeof *columns));
    table_hide_empty_columns(shaders, columns, 0);
    table_hide_empty_columns(&gpus, columns + shaders->column_count, 0);
    shaders->key = "all_shaders"; /* a verdict has a table of its own */
    ARRAY_APPEND(tables, *shaders);
    ARRAY_APPEND(tables, gpus);
    ARRAY_APPEND(tables, hitches_table(&data->run.explanation));
    ARRAY_APPEND(tables, leftovers_table(&data->run.explanation));
    for (enum change_verdict verdict = 0; data->base.path && verdict < VERDICT_COUNT; verdict++)
        ARRAY_APPEND(tables, comparison_table(&data->comparison, verdict));
    struct column change_columns[SHADER_CHANGE_COLUMN_COUNT];
    if (data->base.path)
        ARRAY_APPEND(tables, comparison_shaders_table(&data->comparison, change_columns));
    page_fill_with_tables(page, "tables", tables.items, tables.count);
    free(tables.items);
    free(columns);
}

void page_data_write(struct page_data *data, struct output *output)
{
    struct timelines *timelines = &data->timelines;
    struct page_writer page;
    page_begin(&page, output);
    json_string(&page.json, "version", CLI_VERSION);
    page_sentence(&page, "filter", data->filter);
    json_bool(&page.json, "frameWasChosen", data->frame_was_chosen);
    write_headlines(&page, data);
    write_list(&page, "processes", write_process, timelines->processes.items,
               timelines->processes.count);
    write_list(&page, "devices", write_device, timelines->queues.items, timelines->queues.count);
    write_explanation(&page, &data->run.explanation);
    frame_times_write(&page, "frames", &data->run.frames, true);
    write_timelines(&page, timelines, input_start_ns(data->run.input));
    if (data->base.path)
        write_diff(&page, data);
    write_tables(&page, data);
    page_end(&page);
}
