/* Finds the shape that the page names, and tells all that is known of it. */
#include "cli/view/timeline/answers.h"

#include "analysis/model/activity.h"
#include "cli/common/messages.h"
#include "cli/view/timeline/writing.h"

/* How far the times of a recording in progress may have moved since the page got them. */
enum { TOLERANCE_NS = 2000000 };
enum { MOST_LINKS = 64, MOST_PARENTS = 64, MOST_ARGUMENTS = 256 };

/* How a shape differs from the one that is sought, in the order of importance. */
struct mismatch {
    bool by_name;
    int64_t ns;
    bool by_lane;
};

struct sought_arrow {
    uint64_t id;
    bool is_incoming, is_found;
};

struct zone_search {
    struct page_writer *page;
    struct legend legend;
    int64_t origin_ns;
    const char *row, *name;
    int64_t start_ns, end_ns, lane;
    ARRAY(uint8_t) row_matches; /* by number: 1 + whether it is the row; 0 until that is known */

    /* The first reading accepts only an exact match. A second one accepts the best that it saw. */
    bool has_best, is_written;
    struct mismatch accepted, best;

    ARRAY(struct trace_shader) shaders;
    ARRAY(struct trace_shader_statistic) statistics;
    bool is_on_gpu, is_awaited;
    uint32_t pid;
    struct trace_gpu_zone gpu; /* only for its numbers */
    ARRAY(struct sought_arrow) arrows;
};

static bool is_in_row(struct zone_search *search, const struct shape *shape)
{
    uint8_t *matches = ARRAY_AT(search->row_matches, shape->row);
    if (!*matches) {
        const struct row row = legend_row(&search->legend, shape->row);
        *matches = 1 + (strcmp(row_key_of(row.type, row.pid, row.id).text, search->row) == 0);
    }
    return *matches == 2;
}

/* The page's copy of a name may be cut or escaped, so exact times count for more. The end of what
 * is still open moves on with the recording. */
static bool may_match(struct zone_search *search, const struct shape *shape, struct mismatch *found)
{
    const int64_t start_off_ns = llabs(shape->zone.start_ns - search->start_ns);
    if (start_off_ns > TOLERANCE_NS || !shape->is_chosen || shape->form == LANE_VALUES ||
        !is_in_row(search, shape))
        return false;
    *found = (struct mismatch){strcmp(shape->zone.name, search->name) != 0,
                               start_off_ns + llabs(shape->zone.end_ns - search->end_ns),
                               search->lane >= 0 && shape->lane != FIRST_BARS_LANE + search->lane};
    return !found->by_name || !found->ns;
}

static bool is_closer(struct mismatch a, struct mismatch b)
{
    if (!a.ns != !b.ns)
        return !a.ns;
    return a.by_name != b.by_name ? b.by_name : a.ns != b.ns ? a.ns < b.ns : a.by_lane < b.by_lane;
}

static void write_reference(struct zone_search *search, const struct shape *shape)
{
    struct json *json = &search->page->json;
    const struct row row = legend_row(&search->legend, shape->row);
    json_string(json, "row", row_key_of(row.type, row.pid, row.id).text);
    page_name(search->page, "rowName", row.name);
    json_int(json, "start", shape->zone.start_ns - search->origin_ns);
    json_int(json, "end", shape->zone.end_ns - search->origin_ns);
    page_name(search->page, "name", shape->zone.name);
}

static void write_place(struct page_writer *page, const char *function, const char *file,
                        uint32_t line)
{
    page_name(page, "function", function);
    page_name(page, "file", file);
    json_uint(&page->json, "line", line);
    json_end_object(&page->json);
}

static void write_origins(struct page_writer *page, const struct trace_zone *zone)
{
    const struct trace_stack *stack = &zone->attributes->stack;
    if (zone->site && zone->site->file[0]) {
        json_begin_object(&page->json, "location");
        write_place(page, zone->site->function, zone->site->file, zone->site->line);
    }
    if (!stack->count)
        return;
    json_begin_array(&page->json, "stack");
    for (size_t i = 0; i < stack->count; i++) {
        json_begin_object(&page->json, NULL);
        page_name(page, "module", stack->frames[i]->module);
        write_place(page, stack->frames[i]->function, stack->frames[i]->file,
                    stack->frames[i]->line);
    }
    json_end_array(&page->json);
}

static void write_shader(struct zone_search *search, const struct shape *shape)
{
    struct page_writer *page = search->page;
    const char *id = zone_text(&shape->zone, "shader");
    const struct trace_shader *shader = NULL;
    for (ARRAY_EACH(each, search->shaders))
        shader = id && each->process == shape->process && strcmp(each->id, id) == 0 ? each : shader;
    if (!shader)
        return;
    json_begin_object(&page->json, "shader");
    page_name(page, "id", shader->id);
    page_name(page, "name", shader->name);
    page_name(page, "kind", shader->kind);
    page_name(page, "stages", shader->stages);
    page_name(page, "entryPoints", shader->entry_points);
    page_name(page, "workgroupSize", shader->workgroup_size);
    json_begin_array(&page->json, "statistics");
    for (ARRAY_EACH(statistic, search->statistics)) {
        if (statistic->process != shape->process || strcmp(statistic->shader, id) != 0)
            continue;
        json_begin_object(&page->json, NULL);
        page_name(page, "part", statistic->part);
        page_name(page, "name", statistic->name);
        json_double(&page->json, "value", statistic->value);
        json_end_object(&page->json);
    }
    json_end_array(&page->json);
    json_end_object(&page->json);
}

static void write_nesting(struct page_writer *page, const struct shape *shape)
{
    if (shape->lane != MARKS_LANE)
        json_int(&page->json, "self", shape->figure);
    json_begin_array(&page->json, "parents");
    size_t count = 0;
    for (const struct trace_cpu_zone *parent = shape->cpu->parent; parent && count++ < MOST_PARENTS;
         parent = parent->parent)
        page_name(page, NULL, parent->zone.name);
    json_end_array(&page->json);
}

static void note_arrows(struct zone_search *search, const uint64_t *ids, size_t count,
                        bool is_incoming)
{
    for (size_t i = 0; i < count && search->arrows.count < MOST_LINKS; i++)
        ARRAY_APPEND(search->arrows, ((struct sought_arrow){ids[i], .is_incoming = is_incoming}));
}

static void write_shape(struct zone_search *search, const struct shape *shape)
{
    struct page_writer *page = search->page;
    const struct trace_zone *zone = &shape->zone;
    const enum row_type type = shape->row_type;
    search->is_written = true;
    search->is_awaited = shape_is_awaited(shape);
    search->is_on_gpu = shape->gpu;
    search->gpu = shape->gpu ? *shape->gpu : search->gpu;
    search->pid = shape->process->pid;
    note_arrows(search, zone->flows.incoming, zone->flows.incoming_count, true);
    note_arrows(search, zone->flows.outgoing, zone->flows.outgoing_count, false);

    write_reference(search, shape);
    page_name(page, "kind", shape->kind);
    json_uint(&page->json, "pid", search->pid);
    if (shape->is_unfinished)
        json_bool(&page->json, "unfinished", true);
    if (shape->cpu)
        write_nesting(page, shape);
    if (type == ROW_FRAMES || type == ROW_DISPLAY || type == ROW_QUEUE)
        json_int(&page->json, type == ROW_QUEUE ? "error" : "frame", shape->figure);
    if (shape->gpu && shape->gpu->approximate)
        json_bool(&page->json, "approximate", true);
    if (zone->attributes->text[0])
        page_name(page, "text", zone->attributes->text);
    if (zone->attributes->category[0])
        page_name(page, "category", zone->attributes->category);
    timeline_write_arguments(page, zone->arguments,
                             (size_t)least_of((int64_t)zone->argument_count, MOST_ARGUMENTS));
    write_origins(page, zone);
    write_shader(search, shape);
}

/* Stops the reading once it has written a shape. */
static bool find_zone(void *context, const struct shape *shape)
{
    struct zone_search *search = context;
    struct mismatch found;
    if (!may_match(search, shape, &found))
        return true;
    if (!is_closer(search->accepted, found)) {
        write_shape(search, shape);
    } else if (!search->has_best || is_closer(found, search->best)) {
        search->best = found;
        search->has_best = true;
    }
    return !search->is_written;
}

static void note_shader(void *context, enum trace_event_kind kind, const void *event)
{
    struct zone_search *search = context;
    if (kind == TRACE_EVENT_shader)
        ARRAY_APPEND(search->shaders, *(const struct trace_shader *)event);
    else if (kind == TRACE_EVENT_shader_statistic)
        ARRAY_APPEND(search->statistics, *(const struct trace_shader_statistic *)event);
}

static bool write_links(void *context, const struct shape *shape)
{
    struct zone_search *search = context;
    struct json *json = &search->page->json;
    const struct trace_flows *flows = &shape->zone.flows;
    for (ARRAY_EACH(arrow, search->arrows)) {
        const uint64_t *ids = arrow->is_incoming ? flows->outgoing : flows->incoming;
        const size_t count = arrow->is_incoming ? flows->outgoing_count : flows->incoming_count;
        for (size_t i = 0; i < count && !arrow->is_found; i++) {
            if (ids[i] != arrow->id)
                continue;
            arrow->is_found = true;
            json_begin_object(json, NULL);
            json_string(json, "arrow",
                        arrow->is_incoming ? arrow_kind(shape_is_awaited(shape), search->is_on_gpu)
                                           : arrow_kind(search->is_awaited, shape->gpu));
            json_bool(json, "isIncoming", arrow->is_incoming);
            write_reference(search, shape);
            json_end_object(json);
        }
    }
    return true;
}

static void write_moment(struct zone_search *search, const char *key, int64_t ns, uint32_t tid)
{
    struct json *json = &search->page->json;
    if (!tid)
        return;
    json_begin_object(json, key);
    json_int(json, "time", ns - search->origin_ns);
    json_uint(json, "tid", tid);
    const char *name = "";
    for (ARRAY_EACH(row, search->legend.rows))
        name =
            row->type == ROW_THREAD && row->pid == search->pid && row->id == tid ? row->name : name;
    page_name(search->page, "thread", name);
    json_end_object(json);
}

/* A plain zone has no arrows. */
static bool skip_forest(void *context, uint32_t row, const struct trace_forest *forest)
{
    (void)context, (void)row, (void)forest;
    return true;
}

/* A zone that crosses a window is whole in it, so the window need only hold the start. More is for
 * the far ends of arrows, as far as that is quick to read. */
static struct input *open_around(struct open_recording *recording, const struct zone_search *search,
                                 enum window_form *form)
{
    const int64_t start_ns = search->start_ns, end_ns = search->end_ns;
    const struct time_range ranges[] = {
        {start_ns - ARROW_REACH_NS, end_ns + ARROW_REACH_NS},
        {start_ns - ARROW_REACH_NS / 8, end_ns + ARROW_REACH_NS / 8},
        {start_ns - TOLERANCE_NS, start_ns + TOLERANCE_NS}};
    const bool is_paired = strncmp(search->row, "track.", strlen("track.")) == 0 ||
                           strncmp(search->row, "lock.", strlen("lock.")) == 0;
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        const bool is_last = i + 1 == COUNT_OF(ranges);
        struct input *input =
            window_open(recording, ranges[i], WINDOW_RECORD_BYTES / (is_last ? 1u : 16u), form);
        if (input && (*form != WINDOW_LEAN || !is_paired))
            return input;
        if (input)
            input_close(input);
    }
    *form = WINDOW_WHOLE;
    return recording_window(recording, start_ns - TOLERANCE_NS, start_ns + TOLERANCE_NS);
}

static bool read_links(struct zone_search *search, struct input *input, enum window_form form)
{
    static const struct shape_reader reader = {write_links, .forest = skip_forest};
    bool lacks_any = false;
    for (ARRAY_EACH(arrow, search->arrows))
        lacks_any |= !arrow->is_found;
    return !lacks_any || shapes_read(input, form, &search->legend, &reader, search);
}

/* The arrows of GPU work have the same ids in every window, so its submit is found however long
 * the work was queued. */
static bool read_submit(struct zone_search *search, struct open_recording *recording)
{
    const int64_t ns = search->gpu.submit_ns;
    enum window_form form;
    struct input *input =
        search->is_on_gpu && search->arrows.count && !search->arrows.items->is_found
            ? window_open(recording, (struct time_range){ns - 1, ns + 1}, WINDOW_RECORD_BYTES,
                          &form)
            : NULL;
    if (!input)
        return true;
    const bool whole = read_links(search, input, form);
    input_close(input);
    return whole;
}

static bool write_zone(struct zone_search *search, struct open_recording *recording)
{
    static const struct shape_reader finder = {find_zone, .other = note_shader};
    enum window_form form;
    struct input *input = open_around(recording, search, &form);
    if (!input)
        return false;
    const bool lacks_exact = shapes_read(input, form, &search->legend, &finder, search);
    if (lacks_exact && search->has_best) {
        search->accepted = search->best;
        search->shaders.count = search->statistics.count = 0;
        shapes_read(input, form, &search->legend, &finder, search);
    } else if (lacks_exact) {
        say("the recording holds no such zone");
    }
    bool whole = search->is_written;
    if (whole && search->is_on_gpu) {
        write_moment(search, "recorded", search->gpu.record_ns, search->gpu.record_tid);
        write_moment(search, "submitted", search->gpu.submit_ns, search->gpu.submit_tid);
    }
    json_begin_array(&search->page->json, "links");
    whole = whole && read_links(search, input, form);
    input_close(input);
    whole = whole && read_submit(search, recording);
    json_end_array(&search->page->json);
    return whole;
}

bool answer_zone(const struct question *question, struct page_writer *page)
{
    struct zone_search search = {page,
                                 LEGEND_INIT,
                                 recording_status(question->recording).origin_ns,
                                 question_text(question, "row"),
                                 question_text(question, "name"),
                                 .lane = -1};
    if (!search.row || !search.name || !question_text(question, "start") ||
        !question_text(question, "end")) {
        say("a zone is named by 'row', 'start', 'end' and 'name'");
        return false;
    }
    const bool whole = question_time(question, "start", &search.start_ns) &&
                       question_time(question, "end", &search.end_ns) &&
                       question_number(question, "lane", -1, INT32_MAX, &search.lane) &&
                       write_zone(&search, question->recording);
    legend_free(&search.legend);
    free(search.row_matches.items);
    free(search.shaders.items);
    free(search.statistics.items);
    free(search.arrows.items);
    return whole;
}
