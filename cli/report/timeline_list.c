/* Chooses the stretches, draws them all in one reading, and coarsens each until it fits its share.
 */
#include "cli/report/timeline_list.h"

#include "cli/view/figures/ending.h"
#include "cli/view/timeline/writing.h"

/* Besides the worst frames, there are timelines of the run, the end and the typical frame. */
enum { WORST_SHOWN = 5, MOST_TIMELINES = WORST_SHOWN + 3 };

/* A bar takes at least this much, so no more need be gathered than a share can hold. */
enum { LEAST_BAR_BYTES = 16 };

struct timeline_list {
    struct legend legend;
    struct time_range run;
    size_t bytes;
    struct drawing drawings[MOST_TIMELINES]; /* the run's first */
    size_t count;
};

static void add_drawing(struct timeline_list *list, struct time_range range)
{
    const size_t bytes = list->count ? list->bytes / 4 : list->bytes;
    struct drawing *drawing = &list->drawings[list->count++];
    *drawing = drawing_of(&list->legend, range, bytes / LEAST_BAR_BYTES);
    drawing->has_arrows = drawing->has_arguments = true;
    drawing->detail_bytes = 4 * (int64_t)bytes;
}

/* A margin shows what led up to it. The GPU may run a frame's work well after the frame. */
static void add_moment(struct timeline_list *list, int64_t start_ns, int64_t end_ns,
                       const struct verdict *verdict)
{
    const int64_t length_ns = most_of(end_ns - start_ns, 1);
    int64_t last_ns = start_ns + length_ns;
    for (size_t i = 0; verdict && i < verdict->chain.count; i++) {
        const struct chain_row *stage = &verdict->chain.items[i];
        if (stage->duration_ns != NO_TIME &&
            stage->start_ns + stage->duration_ns - end_ns < length_ns)
            last_ns = most_of(last_ns, stage->start_ns + stage->duration_ns);
    }
    add_drawing(list, (struct time_range){
                          most_of(start_ns - length_ns / 2, list->run.from_ns),
                          least_of(saturating_sum(last_ns, length_ns / 2), list->run.to_ns)});
    list->count -= list->drawings[list->count - 1].range.from_ns >=
                   list->drawings[list->count - 1].range.to_ns;
}

static void choose_moments(struct timeline_list *list, const struct explanation *explanation)
{
    size_t count = explanation->verdicts.count;
    const struct verdict *hang = NULL;
    if (count && strcmp(explanation->verdicts.items[count - 1].scope, "end") == 0)
        hang = &explanation->verdicts.items[--count];
    struct time_range ending;
    if (explanation_ending(explanation, list->run, &ending))
        add_moment(list, ending.from_ns, ending.to_ns, hang);
    for (size_t i = 1; i < count && i <= WORST_SHOWN; i++) {
        const struct verdict *verdict = &explanation->verdicts.items[i];
        add_moment(list, verdict->start_ns, verdict->end_ns, verdict);
    }
    if (explanation->typical.number)
        add_moment(list, explanation->typical.start_ns, explanation->typical.end_ns, NULL);
}

static bool add_shape(void *context, const struct shape *shape)
{
    struct timeline_list *list = context;
    for (size_t i = 0; i < list->count; i++)
        drawing_add_shape(&list->drawings[i], shape);
    return true;
}

static bool add_forest(void *context, uint32_t row, const struct trace_forest *forest)
{
    struct timeline_list *list = context;
    for (size_t i = 0; i < list->count; i++)
        drawing_add_forest(&list->drawings[i], row, forest);
    return true;
}

static void write_object(struct page_writer *page, struct drawing *drawing,
                         const struct timeline_options *options)
{
    json_begin_object(&page->json, NULL);
    timeline_write_drawing(page, drawing, options);
    json_end_object(&page->json);
}

static size_t size_of(struct drawing *drawing, const struct timeline_options *options)
{
    struct page_writer trial;
    page_open_answer(&trial, NULL);
    trial.name_bytes = NAME_BYTES;
    timeline_write_drawing(&trial, drawing, options);
    page_close_answer(&trial);
    return trial.size;
}

/* Takes bars away, and rows once each lane is down to a few. 0 if not even one row fits. */
static size_t shrink(struct drawing *drawing, struct timeline_options *options, size_t bytes)
{
    size_t size;
    while ((size = size_of(drawing, options)) > bytes && options->row_count) {
        const size_t count = drawing->sketch.bar_count;
        if (count < 16 * drawing->sketch.lane_count)
            options->row_count /= 2;
        else
            options->most_bars = count - 1;
        if (map_count(&drawing->arrows) > count)
            map_clear(&drawing->arrows);
    }
    return size > bytes ? 0 : size;
}

static void write_list(struct page_writer *page, struct timeline_list *list, int64_t origin_ns)
{
    struct timeline_options options[MOST_TIMELINES];
    size_t sizes[MOST_TIMELINES] = {0}, room = list->bytes - MOST_TIMELINES;
    for (size_t i = 0; i < list->count; i++)
        options[i] = (struct timeline_options){origin_ns, SIZE_MAX, .row_count = USUAL_ROW_COUNT};
    struct drawing *run = &list->drawings[0];
    const bool is_whole = size_of(run, options) <= room && !run->sketch.resolution_ns &&
                          !run->rows_left_out && run->detail_bytes > 0;
    /* The run has as much as four of the others, and what they do not use. */
    for (size_t i = is_whole ? 1 : list->count; i-- > 0; room -= sizes[i])
        sizes[i] = shrink(&list->drawings[i], &options[i], i ? room / (i + 4) : room);
    for (size_t i = 0; i < list->count; i++)
        if (sizes[i])
            write_object(page, &list->drawings[i], &options[i]);
}

bool report_timelines_write(struct page_writer *page, const char *key, struct input *input,
                            const struct explanation *explanation, int64_t origin_ns, size_t bytes)
{
    static const struct shape_reader reader = {add_shape, .forest = add_forest};
    const struct selection *selection = input_selection(input);
    struct timeline_list list = {LEGEND_INIT,
                                 {most_of(selection->from_ns, input_start_ns(input)),
                                  least_of(selection->to_ns, input_end_ns(input) + 1)},
                                 .bytes = bytes};
    list.run.to_ns = most_of(list.run.to_ns, list.run.from_ns + 1);
    add_drawing(&list, list.run);
    choose_moments(&list, explanation);
    const bool whole = shapes_read(input, WINDOW_WHOLE, &list.legend, &reader, &list);
    const size_t name_bytes = page->name_bytes;
    page->name_bytes = NAME_BYTES;
    json_begin_array(&page->json, key);
    if (whole)
        write_list(page, &list, origin_ns);
    json_end_array(&page->json);
    page->name_bytes = name_bytes;
    for (size_t i = 0; i < list.count; i++)
        drawing_free(&list.drawings[i]);
    legend_free(&list.legend);
    return whole;
}
