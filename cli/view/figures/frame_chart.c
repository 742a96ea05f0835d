/* Joins the frames of each column, and writes them. */
#include "cli/view/figures/frame_chart.h"

#include "analysis/verdict/frame_summary.h"
#include "cli/view/figures/shapes.h"

struct frame_entry frame_entry_of(const struct frame_row *row, enum frame_grade grade)
{
    return (struct frame_entry){.number = row->frame,
                                .start_ns = row->start_ns,
                                .end_ns = row->start_ns + row->duration_ns,
                                .cpu_busy_ns = row->cpu_busy_ns,
                                .cpu_wait_ns = row->cpu_wait_ns,
                                .gpu_busy_ns = row->gpu_busy_ns,
                                .grade = (uint8_t)grade,
                                .cause = (uint8_t)row->cause,
                                .is_hitch = row->hitch,
                                .is_start_up = row->is_start_up};
}

struct frame_group frame_group_of(const struct frame_entry *entry)
{
    return (struct frame_group){entry->number, 1,     entry->is_hitch, entry->start_ns,
                                entry->end_ns, *entry};
}

void frame_group_join(struct frame_group *group, const struct frame_group *next)
{
    if (!group->count) {
        *group = *next;
        return;
    }
    group->count += next->count;
    group->hitch_count += next->hitch_count;
    group->end_ns = most_of(group->end_ns, next->end_ns);
    if (frame_entry_ns(&next->longest) > frame_entry_ns(&group->longest))
        group->longest = next->longest;
}

/* Columns have one of a few widths and count from the origin, so that a group keeps its frames
 * while the range slides or grows. The range then touches one more column than it would fill. */
static int64_t column_width_ns(int64_t length_ns, uint64_t columns)
{
    if (columns < 2)
        return INT64_MAX;
    const int64_t least_ns = length_ns / (int64_t)(columns - 1) + 1;
    int64_t step_ns = 1;
    while (least_ns / step_ns >= 8)
        step_ns *= 2;
    return (least_ns + step_ns - 1) / step_ns * step_ns;
}

struct frame_chart frame_chart_start(int64_t origin_ns, struct time_range range, uint64_t count,
                                     uint64_t columns)
{
    return (struct frame_chart){
        origin_ns, range,
        .column_ns = count <= columns ? 0 : column_width_ns(range.to_ns - range.from_ns, columns)};
}

static int64_t column_of(const struct frame_chart *chart, const struct frame_group *group)
{
    const int64_t ns = least_of(most_of(group->start_ns, chart->range.from_ns), chart->range.to_ns);
    return most_of(0, ns - chart->origin_ns) / chart->column_ns;
}

void frame_chart_add(struct frame_chart *chart, const struct frame_group *group)
{
    const size_t count = chart->groups.count;
    chart->hitch_count += group->hitch_count;
    if (count && chart->column_ns &&
        column_of(chart, group) <= column_of(chart, &chart->groups.items[count - 1]))
        frame_group_join(&chart->groups.items[count - 1], group);
    else
        ARRAY_APPEND(chart->groups, *group);
}

void frame_chart_free(struct frame_chart *chart)
{
    free(chart->groups.items);
    distribution_free(&chart->times);
}

static void write_time(struct json *json, int64_t ns)
{
    if (ns == NO_TIME)
        json_null(json, NULL);
    else
        json_int(json, NULL, ns);
}

static void write_group(struct json *json, const struct frame_group *group, int64_t origin_ns)
{
    const struct frame_entry *longest = &group->longest;
    json_begin_array(json, NULL);
    json_uint(json, NULL, group->first);
    json_uint(json, NULL, group->count);
    json_int(json, NULL, group->start_ns - origin_ns);
    json_int(json, NULL, group->end_ns - origin_ns);
    json_uint(json, NULL, group->hitch_count);
    json_uint(json, NULL, longest->number);
    json_int(json, NULL, longest->start_ns - origin_ns);
    json_int(json, NULL, frame_entry_ns(longest));
    if (longest->grade > FRAME_TIMED)
        json_uint(json, NULL, longest->cause);
    else
        json_null(json, NULL);
    json_uint(json, NULL, longest->is_hitch);
    write_time(json, longest->cpu_busy_ns);
    write_time(json, longest->cpu_wait_ns);
    write_time(json, longest->gpu_busy_ns);
    json_end_array(json);
}

static void write_causes(struct json *json)
{
    json_begin_array(json, "causes");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        json_begin_object(json, NULL);
        json_string(json, "key", cause_keys[cause]);
        json_string(json, "title", cause_titles[cause]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_all_series(struct page_writer *page, const struct frames_overview *overview)
{
    enum { MOST_BYTES = 200000 };
    const size_t limit = page->size + MOST_BYTES;
    json_begin_array(&page->json, "allSeries");
    for (ARRAY_EACH(series, overview->all_series)) {
        if (page->size > limit && series->id != overview->series)
            continue;
        json_begin_object(&page->json, NULL);
        json_uint(&page->json, "id", series->id);
        page_name(page, "name", series->name);
        json_uint(&page->json, "pid", series->pid);
        page_name(page, "process", series->process);
        json_uint(&page->json, "count", series->count);
        json_end_object(&page->json);
    }
    json_end_array(&page->json);
}

/* Of very many, the latest. */
static void write_pauses(struct json *json, const time_ranges *pauses, int64_t origin_ns)
{
    json_begin_array(json, "pauses");
    for (size_t i = pauses->count > MOST_FRAME_COLUMNS ? pauses->count - MOST_FRAME_COLUMNS : 0;
         i < pauses->count; i++) {
        json_begin_array(json, NULL);
        json_int(json, NULL, pauses->items[i].from_ns - origin_ns);
        json_int(json, NULL, pauses->items[i].to_ns - origin_ns);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_figures(struct json *json, const struct frame_chart *chart)
{
    const struct distribution *times = &chart->times;
    json_begin_object(json, "figures");
    json_uint(json, "count", times->count);
    json_double(json, "fps", times->total ? frames_per_second(times) : 0);
    json_double(json, "low1PercentFps", times->total ? low_1_percent_fps(times) : 0);
    write_percentiles(json, times);
    json_uint(json, "hitches", chart->hitch_count);
    json_end_object(json);
}

void series_id_write(struct page_writer *page, uint32_t series)
{
    if (series == NO_SERIES)
        json_null(&page->json, "series");
    else
        json_uint(&page->json, "series", series);
}

void frame_chart_write(struct page_writer *page, const struct frame_chart *chart,
                       const struct frames_overview *overview, int64_t origin_ns)
{
    struct json *json = &page->json;
    write_all_series(page, overview);
    series_id_write(page, overview->series);
    write_causes(json);
    json_bool(json, "isComplete", overview->is_complete);
    json_double(json, "progress", overview->progress);
    json_begin_array(json, "groups");
    for (ARRAY_EACH(group, chart->groups))
        write_group(json, group, origin_ns);
    json_end_array(json);
    write_pauses(json, &overview->pauses, origin_ns);
    if (chart->times.count)
        write_figures(json, chart);
    write_bins(json, "bins", &chart->times);
}
