/* Chooses the rows to show, and spells out their bars, labels and arrows. */
#include "cli/view/timeline/writing.h"

#include <math.h>

enum { MOST_WRITTEN_ARROWS = 2000 };

/* Each sort has its own share of rows, so that a crowd of threads cannot push out a queue. */
enum row_sort { SORT_FRAMES_AND_GPU, SORT_CPU, SORT_VALUES, SORT_PAUSES };

struct shown_row {
    struct row row;
    uint32_t number;
    enum row_sort sort;
    double weight;
};

struct drawing_writer {
    struct page_writer *page;
    struct drawing *drawing;
    ARRAY(struct shown_row) rows;
    ARRAY(uint32_t) row_places; /* by number: 1 + its index among the rows; 0 if it is not shown */
    ARRAY(uint32_t) label_places; /* the same for labels */
    ARRAY(uint32_t) labels;
};

static enum row_sort sort_of(enum row_type type)
{
    return type < ROW_THREAD    ? SORT_FRAMES_AND_GPU
           : type < ROW_COUNTER ? SORT_CPU
           : type < ROW_PAUSES  ? SORT_VALUES
                                : SORT_PAUSES;
}

/* Roughly how much of the window its bars fill; a mark or a value counts for 1 ns. */
static double weight_of(const sketch_row *lanes, struct time_range range)
{
    double weight = 0;
    for (ARRAY_EACH(lane, *lanes))
        for (ARRAY_EACH(bar, lane->bars)) {
            const int64_t inside_ns =
                least_of(bar->end_ns, range.to_ns) - most_of(bar->start_ns, range.from_ns);
            weight += lane == lanes->items ? (double)bar->count
                                           : 1 + (double)least_of(inside_ns, bar->busy_ns);
        }
    return weight;
}

static int weightiest_first(const void *left, const void *right)
{
    const struct shown_row *a = left, *b = right;
    if (a->sort != b->sort)
        return COMPARE(a->sort, b->sort);
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row.id, b->row.id);
}

static bool is_of_thread(enum row_type type)
{
    return type >= ROW_THREAD && type <= ROW_SAMPLES;
}

static int top_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->pid != b->pid)
        return COMPARE(a->pid, b->pid);
    if (is_of_thread(a->type) && is_of_thread(b->type) && a->id != b->id)
        return COMPARE(a->id, b->id);
    if (a->type != b->type)
        return COMPARE(a->type, b->type);
    const int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : COMPARE(a->id, b->id);
}

/* Returns how many it left out. */
static size_t choose_rows(struct drawing_writer *writer, const struct timeline_options *options)
{
    struct drawing *drawing = writer->drawing;
    size_t totals[SORT_PAUSES + 1] = {0}, ranks[SORT_PAUSES + 1] = {0};
    for (uint32_t number = 0; number < drawing->sketch.rows.count; number++) {
        const double weight = weight_of(&drawing->sketch.rows.items[number], drawing->range);
        if (weight <= 0)
            continue;
        const struct row row = legend_row(drawing->legend, number);
        ARRAY_APPEND(writer->rows, ((struct shown_row){row, number, sort_of(row.type), weight}));
        totals[sort_of(row.type)]++;
    }
    array_sort(&writer->rows, weightiest_first);
    const size_t total = writer->rows.count;
    writer->rows.count = 0;
    for (size_t i = 0; i < total; i++) {
        const struct shown_row shown = writer->rows.items[i];
        const struct row *row = &shown.row;
        const size_t rank = ranks[shown.sort]++;
        const size_t first = totals[shown.sort] > options->row_count ? options->first_row : 0;
        if ((rank >= first && rank - first < options->row_count) || shown.sort == SORT_PAUSES ||
            (options->pinned_row &&
             strcmp(options->pinned_row, row_key_of(row->type, row->pid, row->id).text) == 0))
            writer->rows.items[writer->rows.count++] = shown;
        else
            sketch_clear_row(&drawing->sketch, shown.number);
    }
    array_sort(&writer->rows, top_first);
    return total - writer->rows.count;
}

void timeline_write_arguments(struct page_writer *page, const struct trace_argument *arguments,
                              size_t count)
{
    const int64_t exact = INT64_C(1) << 53;
    struct json *json = &page->json;
    json_begin_array(json, "args");
    for (const struct trace_argument *each = arguments; count--; each++) {
        char digits[24];
        json_begin_array(json, NULL);
        page_name(page, NULL, each->key);
        if (each->type == TRACE_STRING) {
            page_name(page, NULL, each->string_value);
        } else if (each->type == TRACE_DOUBLE) {
            json_double(json, NULL, each->double_value);
        } else if (each->type == TRACE_BOOL) {
            json_bool(json, NULL, each->unsigned_value);
        } else if (each->type == TRACE_POINTER) {
            json_address(json, NULL, each->unsigned_value);
        } else if (each->signed_value <= exact &&
                   each->signed_value >= (each->type == TRACE_INT ? -exact : 0)) {
            json_int(json, NULL, each->signed_value);
        } else {
            snprintf(digits, sizeof digits, each->type == TRACE_INT ? "%lld" : "%llu",
                     (long long)each->signed_value);
            json_string(json, NULL, digits);
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_details(struct drawing_writer *writer, enum row_type type, bool is_mark,
                          const struct label *label, const struct bar *bar)
{
    struct json *json = &writer->page->json;
    const bool is_cpu_zone = strcmp(label->kind, "zone") == 0 || strcmp(label->kind, "slice") == 0;
    const char *figure = type == ROW_FRAMES || type == ROW_DISPLAY       ? "frame"
                         : !writer->drawing->has_arguments || is_mark    ? NULL
                         : type == ROW_QUEUE                             ? "error"
                         : is_cpu_zone && bar->figure != bar->longest_ns ? "self"
                                                                         : NULL;
    const bool has_text = label->text && label->text[0];
    if (!figure && !has_text && !label->is_unfinished && !label->argument_count)
        return;
    json_uint(json, NULL, 1);
    json_begin_object(json, NULL);
    if (figure)
        json_int(json, figure, bar->figure);
    if (label->is_unfinished)
        json_bool(json, "unfinished", true);
    if (has_text)
        page_name(writer->page, "text", label->text);
    if (label->argument_count)
        timeline_write_arguments(writer->page, label->arguments, label->argument_count);
    json_end_object(json);
}

static void write_bars(struct drawing_writer *writer, enum row_type type, bool are_marks,
                       const struct sketch_lane *lane)
{
    struct json *json = &writer->page->json;
    json_begin_array(json, are_marks ? "marks" : NULL);
    for (ARRAY_EACH(bar, lane->bars)) {
        const struct label label = legend_label(writer->drawing->legend, bar->label);
        uint32_t *place = ARRAY_AT(writer->label_places, label.plain);
        if (!*place) {
            ARRAY_APPEND(writer->labels, label.plain);
            *place = (uint32_t)writer->labels.count;
        }
        const int64_t ns = bar->end_ns - bar->start_ns;
        json_begin_array(json, NULL);
        json_int(json, NULL, bar->start_ns - writer->drawing->range.from_ns);
        json_int(json, NULL, ns);
        json_uint(json, NULL, *place - 1);
        if (bar->count == 1) {
            write_details(writer, type, are_marks, &label, bar);
        } else {
            json_uint(json, NULL, bar->count);
            json_int(json, NULL, portion_of(100, bar->busy_ns, ns));
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_value(struct json *json, double value)
{
    if (fabs(value) < 1e15 && value == (double)(int64_t)value)
        json_int(json, NULL, (int64_t)value);
    else
        json_double(json, NULL, value);
}

static void write_points(struct drawing_writer *writer, const struct sketch_lane *lane)
{
    struct json *json = &writer->page->json;
    json_begin_array(json, "points");
    for (ARRAY_EACH(bar, lane->bars)) {
        json_begin_array(json, NULL);
        json_int(json, NULL, bar->start_ns - writer->drawing->range.from_ns);
        write_value(json, bar->last);
        if (bar->least != bar->most) {
            write_value(json, bar->least);
            write_value(json, bar->most);
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_row(struct drawing_writer *writer, const struct shown_row *shown)
{
    struct json *json = &writer->page->json;
    const struct row *row = &shown->row;
    const sketch_row *lanes = &writer->drawing->sketch.rows.items[shown->number];
    json_begin_object(json, NULL);
    json_string(json, "key", row_key_of(row->type, row->pid, row->id).text);
    json_string(json, "type", row_type_names[row->type]);
    json_uint(json, "pid", row->pid);
    if (is_of_thread(row->type))
        json_uint(json, "tid", row->id);
    page_name(writer->page, "name", row->name);
    if (row->description && row->description[0])
        page_name(writer->page, shown->sort == SORT_VALUES ? "unit" : "description",
                  row->description);
    if (row->is_line)
        json_bool(json, "isLine", true);
    if (shown->sort == SORT_VALUES) {
        write_points(writer, &lanes->items[MARKS_LANE]);
    } else {
        if (lanes->items[MARKS_LANE].bars.count)
            write_bars(writer, row->type, true, &lanes->items[MARKS_LANE]);
        size_t count = lanes->count;
        while (count > FIRST_BARS_LANE && !lanes->items[count - 1].bars.count)
            count--;
        json_begin_array(json, "lanes");
        for (size_t i = FIRST_BARS_LANE; i < count; i++)
            write_bars(writer, row->type, false, &lanes->items[i]);
        json_end_array(json);
    }
    json_end_object(json);
}

static void write_labels(struct drawing_writer *writer)
{
    struct json *json = &writer->page->json;
    json_begin_array(json, "labels");
    for (ARRAY_EACH(number, writer->labels)) {
        const struct label label = legend_label(writer->drawing->legend, *number);
        json_begin_object(json, NULL);
        page_name(writer->page, "name", label.name);
        page_name(writer->page, "kind", label.kind);
        if (label.color != TRACE_NO_COLOR)
            json_int(json, "color", label.color);
        if (label.is_wait)
            json_bool(json, "isWait", true);
        if (label.file) {
            page_name(writer->page, "file", label.file);
            json_uint(json, "line", label.line);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_arrows(struct drawing_writer *writer)
{
    struct json *json = &writer->page->json;
    const struct drawing *drawing = writer->drawing;
    size_t count = 0;
    json_begin_array(json, "arrows");
    for (MAP_EACH(arrow, arrow, &drawing->arrows)) {
        const struct arrow_end *from = &arrow->from, *to = &arrow->to;
        if (!from->is_known || !to->is_known || !*ARRAY_AT(writer->row_places, from->row) ||
            !*ARRAY_AT(writer->row_places, to->row) ||
            most_of(from->length_ns, to->length_ns) < drawing->sketch.resolution_ns ||
            !time_range_has(drawing->range, least_of(from->ns, to->ns),
                            most_of(from->ns, to->ns)) ||
            count++ >= MOST_WRITTEN_ARROWS)
            continue;
        json_begin_array(json, NULL);
        json_string(json, NULL, arrow_kind(from->is_awaited, to->is_on_gpu));
        for (const struct arrow_end *end = from; end; end = end == from ? to : NULL) {
            json_uint(json, NULL, writer->row_places.items[end->row] - 1);
            json_uint(json, NULL, end->lane ? end->lane - FIRST_BARS_LANE : 0);
            json_int(json, NULL, end->ns - drawing->range.from_ns);
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_span(struct json *json, uint32_t pid, int64_t start_ns, int64_t end_ns)
{
    json_uint(json, "pid", pid);
    json_int(json, "start", start_ns);
    json_int(json, "end", end_ns);
    json_end_object(json);
}

static void write_pauses(struct drawing_writer *writer, int64_t origin_ns)
{
    struct json *json = &writer->page->json;
    json_begin_array(json, "pauses");
    for (ARRAY_EACH(shown, writer->rows)) {
        if (shown->sort != SORT_PAUSES)
            continue;
        for (ARRAY_EACH(lane, writer->drawing->sketch.rows.items[shown->number]))
            for (ARRAY_EACH(bar, lane->bars)) {
                json_begin_object(json, NULL);
                write_span(json, shown->row.pid, bar->start_ns - origin_ns,
                           bar->end_ns - origin_ns);
            }
    }
    json_end_array(json);
}

/* Those that have a row, or all if they are few. */
static void write_processes(struct drawing_writer *writer, int64_t origin_ns)
{
    struct json *json = &writer->page->json;
    struct legend *legend = writer->drawing->legend;
    struct legend_process process;
    const bool are_few = !legend_process(legend, USUAL_ROW_COUNT, &process);
    json_begin_array(json, "processes");
    for (size_t i = 0; legend_process(legend, i, &process); i++) {
        size_t first = 0;
        BISECT(first, writer->rows.count, writer->rows.items[middle].row.pid < process.pid);
        if (!are_few &&
            (first == writer->rows.count || writer->rows.items[first].row.pid != process.pid))
            continue;
        json_begin_object(json, NULL);
        page_name(writer->page, "name", process.name);
        write_span(json, process.pid, process.start_ns - origin_ns, process.end_ns - origin_ns);
    }
    json_end_array(json);
}

void timeline_write_drawing(struct page_writer *page, struct drawing *drawing,
                            const struct timeline_options *options)
{
    struct drawing_writer writer = {page, .drawing = drawing};
    struct json *json = &page->json;
    sketch_tidy(&drawing->sketch);
    drawing->rows_left_out += choose_rows(&writer, options);
    drawing->sketch.most_bars = options->most_bars;
    sketch_fit(&drawing->sketch);

    json_int(json, "from", drawing->range.from_ns - options->origin_ns);
    json_int(json, "to", drawing->range.to_ns - options->origin_ns);
    json_int(json, "resolution", most_of(drawing->sketch.resolution_ns, options->coarsest_ns));
    json_bool(json, "isRough", options->is_rough);
    json_uint(json, "rowsLeftOut", drawing->rows_left_out + legend_dropped_rows(drawing->legend));
    write_processes(&writer, options->origin_ns);
    write_pauses(&writer, options->origin_ns);
    json_begin_array(json, "rows");
    uint32_t count = 0;
    for (ARRAY_EACH(shown, writer.rows)) {
        if (shown->sort == SORT_PAUSES)
            continue;
        *ARRAY_AT(writer.row_places, shown->number) = ++count;
        write_row(&writer, shown);
    }
    json_end_array(json);
    write_labels(&writer);
    write_arrows(&writer);
    free(writer.rows.items);
    free(writer.row_places.items);
    free(writer.label_places.items);
    free(writer.labels.items);
}
