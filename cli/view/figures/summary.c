/* Picks a run's headline figures, and writes them with its verdicts. */
#include "cli/view/figures/summary.h"

#include "cli/stats/frame_rows.h"
#include "cli/stats/tables.h"
#include "cli/view/figures/ending.h"
#include "cli/view/figures/frame_chart.h"
#include "cli/view/figures/shapes.h"
#include "cli/view/judged_frames.h"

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

double count_of_events(const struct stats *stats, const char *type)
{
    for (size_t i = 0; i < stats->events.count; i++)
        if (strcmp(stats->events.items[i].name, type) == 0)
            return (double)stats->events.items[i].count;
    return NAN;
}

static struct headline headline_of(const struct run_figures *run)
{
    const struct stats *stats = &run->stats;
    const struct explanation *explanation = &run->explanation;
    const struct frame_stats *frames = judged_frames(explanation, stats);
    return (struct headline){
        .file = run->name,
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

static void write_headlines(struct page_writer *page, const struct run_summary *summary)
{
    struct headline headlines[2];
    size_t count = 0;
    if (summary->base)
        headlines[count++] = headline_of(summary->base);
    headlines[count++] = headline_of(summary->run);
    const struct table table = TABLE("runs", NULL, headline_columns, headlines, count);
    page_table(page, table.key, &table, LIST_BYTES);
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

static void write_verdicts(struct page_writer *page, const struct explanation *explanation,
                           int64_t origin_ns)
{
    struct json *json = &page->json;
    if (explanation->verdicts.count)
        write_verdict(page, "verdict", explanation->verdicts.items, origin_ns);
    json_begin_array(json, "worst");
    for (size_t i = 1; i < explanation->verdicts.count; i++)
        write_verdict(page, NULL, &explanation->verdicts.items[i], origin_ns);
    json_end_array(json);
    if (!explanation->typical.number)
        return;
    json_begin_object(json, "typical");
    json_uint(json, "frame", explanation->typical.number);
    write_span(json, explanation->typical.start_ns, explanation->typical.end_ns, origin_ns);
    json_end_object(json);
}

static void write_tables(struct page_writer *page, const struct run_figures *run, size_t bytes)
{
    struct table of_stats[STATS_TABLE_COUNT];
    stats_tables(&run->stats, of_stats);
    struct table gpus = gpus_table(&run->explanation);
    struct column *columns = allocated(calloc(gpus.column_count, sizeof *columns));
    table_hide_empty_columns(&gpus, columns, 0);
    const struct table tables[] = {hitches_table(&run->explanation),
                                   leftovers_table(&run->explanation), gpus};
    json_begin_object(&page->json, "tables");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        page_table(page, tables[i].key, &tables[i], bytes);
    for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
        if (strcmp(of_stats[i].key, "losses") == 0)
            page_table(page, of_stats[i].key, &of_stats[i], bytes);
    json_end_object(&page->json);
    free(columns);
}

void summary_write(struct page_writer *page, const struct run_summary *summary, int64_t origin_ns)
{
    const struct stats *stats = &summary->run->stats;
    const struct explanation *explanation = &summary->run->explanation;
    const struct time_range range = {stats->start_ns, stats->end_ns};
    write_range(&page->json, range, origin_ns);
    json_bool(&page->json, "isRecent", summary->is_recent);
    series_id_write(page, summary->series);
    write_headlines(page, summary);
    write_list(page, "processes", write_process, explanation->processes.items,
               explanation->processes.count);
    write_list(page, "devices", write_device, explanation->queues.items, explanation->queues.count);
    write_verdicts(page, explanation, origin_ns);
    struct time_range ending;
    if (explanation_ending(explanation, range, &ending)) {
        json_begin_object(&page->json, "ending");
        write_span(&page->json, ending.from_ns, ending.to_ns, origin_ns);
        json_end_object(&page->json);
    }
    write_list(page, "endings", write_note, explanation->endings.items, explanation->endings.count);
    write_list(page, "notes", write_note, explanation->notes.items, explanation->notes.count);
    page_sentence(page, "wayToCode", explanation->way_to_code.text);
    page_sentence(page, "codeCommand", explanation->way_to_code.command);
    write_tables(page, summary->run, summary->table_bytes);
}

const struct verdict *verdict_of_row(const struct explanation *explanation,
                                     const struct frame_row *row)
{
    for (ARRAY_EACH(verdict, explanation->verdicts))
        if (verdict->frame == row->frame && verdict->start_ns == row->start_ns &&
            verdict != explanation->verdicts.items)
            return verdict;
    return NULL;
}

void frame_write(struct page_writer *page, const struct judged_frame *frame, int64_t origin_ns)
{
    struct json *json = &page->json;
    struct frame_row row = *frame->row;
    json_uint(json, "series", frame->series);
    json_uint(json, "frame", row.frame);
    write_span(json, row.start_ns, row.start_ns + row.duration_ns, origin_ns);
    json_bool(json, "isHitch", row.hitch);
    json_bool(json, "isProvisional", frame->is_provisional);
    row.start_ns -= origin_ns;
    const struct table table = frame_rows_table(&row, 1);
    page_table(page, "row", &table, LIST_BYTES);
    write_verdict(page, "verdict", frame->verdict, origin_ns);
}
