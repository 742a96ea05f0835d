/* Gives shapes their labels, and makes bars of them. */
#include "cli/view/timeline/drawing.h"

enum { MOST_ARROWS = 20000, DETAIL_BYTES = 4 << 20 };

struct drawing drawing_of(struct legend *legend, struct time_range range, size_t most_bars)
{
    return (struct drawing){legend,
                            range,
                            {INT64_MIN, INT64_MAX},
                            .sketch.most_bars = most_bars,
                            .detail_bytes = DETAIL_BYTES};
}

void drawing_end_reading(struct drawing *drawing)
{
    free(drawing->site_labels.items);
    free(drawing->activities.by_site.items);
    memset(&drawing->site_labels, 0, sizeof drawing->site_labels);
    drawing->activities = (struct activity_cache){0};
    drawing->forest_sites_number = 0;
}

void drawing_free(struct drawing *drawing)
{
    drawing_end_reading(drawing);
    sketch_free(&drawing->sketch);
    map_clear(&drawing->arrows);
}

static uint32_t label_of(struct drawing *drawing, const struct shape *shape)
{
    const struct trace_zone *zone = &shape->zone;
    if (shape->is_unknown)
        return legend_add_label(drawing->legend,
                                (struct label){"", "unknown", .color = TRACE_NO_COLOR});
    const bool is_zone = shape->cpu && !shape->cpu->track && shape->lane != MARKS_LANE;
    const bool is_wait =
        is_zone ? activity_waits_for_device(activity_of_zone(&drawing->activities, zone))
                : strcmp(shape->kind, "lock_wait") == 0;
    const bool is_usual = is_zone && !is_wait && !shape->is_unfinished &&
                          zone->name == zone->site->name &&
                          zone->attributes->color == TRACE_NO_COLOR;
    struct site_label *known = is_usual ? ARRAY_AT(drawing->site_labels, zone->site->index) : NULL;
    if (known && known->name)
        return known->label;
    const uint32_t label = legend_add_label(
        drawing->legend, (struct label){zone->name, shape->kind,
                                        zone->site && zone->site->file[0] ? zone->site->file : NULL,
                                        zone->site ? zone->site->line : 0, zone->attributes->color,
                                        is_wait, .is_unfinished = shape->is_unfinished});
    if (known)
        *known = (struct site_label){zone->name, label};
    return label;
}

/* An end that has no partner and is too short to show would only use up the room. */
static void add_arrow_ends(struct drawing *drawing, const struct shape *shape)
{
    const struct trace_zone *zone = &shape->zone;
    struct arrow_end end = {
        true,       shape->gpu != NULL, shape_is_awaited(shape),
        shape->row, shape->lane,        .length_ns = zone->end_ns - zone->start_ns};
    const size_t count = zone->flows.outgoing_count + zone->flows.incoming_count;
    const size_t room =
        end.length_ns < drawing->sketch.resolution_ns ? MOST_ARROWS / 2 : MOST_ARROWS;
    for (size_t i = 0; i < count; i++) {
        const bool leaves = i < zone->flows.outgoing_count;
        const uint64_t id =
            leaves ? zone->flows.outgoing[i] : zone->flows.incoming[i - zone->flows.outgoing_count];
        struct arrow *arrow = map_count(&drawing->arrows) < room
                                  ? allocated(map_get(&drawing->arrows, NULL, id, sizeof *arrow))
                                  : map_find(&drawing->arrows, NULL, id);
        end.ns = (leaves ? end.is_awaited : !end.is_on_gpu) ? zone->end_ns : zone->start_ns;
        if (arrow)
            *(leaves ? &arrow->from : &arrow->to) = end;
    }
}

bool drawing_add_shape(void *context, const struct shape *shape)
{
    struct drawing *drawing = context;
    struct sketch *sketch = &drawing->sketch;
    const struct trace_zone *zone = &shape->zone;
    if (drawing->has_arrows && (zone->flows.outgoing_count || zone->flows.incoming_count) &&
        time_range_has(drawing->range, zone->start_ns - ARROW_REACH_NS,
                       zone->end_ns + ARROW_REACH_NS))
        add_arrow_ends(drawing, shape);
    if (!shape->is_chosen || !time_range_has(drawing->range, zone->start_ns, zone->end_ns) ||
        zone->end_ns < drawing->ends.from_ns || zone->end_ns >= drawing->ends.to_ns)
        return true;

    struct bar bar = bar_of(zone->start_ns, zone->end_ns, 0, shape->figure);
    if (shape->form == LANE_VALUES) {
        bar.last = bar.least = bar.most = shape->value;
    } else {
        bar.label = label_of(drawing, shape);
        bar.count = !shape->is_unknown;
        const bool is_mark = shape->lane == MARKS_LANE;
        if (drawing->has_arguments ? is_mark || bar.longest_ns >= sketch->resolution_ns
                                   : is_mark && zone->attributes->text[0])
            bar.label =
                legend_add_details(drawing->legend, bar.label, zone, &drawing->detail_bytes);
    }
    struct sketch_lane *lane = sketch_lane(sketch, shape->row, shape->lane, shape->form);
    const size_t count = sketch->bar_count;
    if (shape->form == LANE_ZONES && bar.count)
        sketch_add_zone(sketch, lane, bar.start_ns, bar.longest_ns, bar.label, bar.figure);
    else
        sketch_add(sketch, lane, &bar);
    if (sketch->bar_count > count)
        sketch_fit(sketch);
    return true;
}

static void find_forest_labels(struct drawing *drawing, const struct trace_forest *forest)
{
    for (size_t i = 0; i < forest->site_count; i++) {
        const struct trace_site *site = forest->sites[i];
        const struct site_label *known = ARRAY_AT(drawing->site_labels, site->index);
        if (known->name) {
            drawing->forest_labels[i] = known->label;
            continue;
        }
        const struct trace_cpu_zone cpu = {.zone = {site, .name = site->name, &no_attributes}};
        const struct shape shape = {.lane = FIRST_BARS_LANE, .zone = cpu.zone, "zone", .cpu = &cpu};
        drawing->forest_labels[i] = label_of(drawing, &shape);
    }
    drawing->forest_sites_number = forest->sites_number;
}

bool drawing_add_forest(void *context, uint32_t row, const struct trace_forest *forest)
{
    struct drawing *drawing = context;
    struct sketch *sketch = &drawing->sketch;
    const struct time_range range = drawing->range, ends = drawing->ends;
    const int64_t from_ns = most_of(range.from_ns, ends.from_ns);
    if (forest->end_ns < from_ns || forest->start_ns >= least_of(range.to_ns, ends.to_ns))
        return true;
    const bool is_within =
        forest->start_ns >= from_ns && forest->end_ns < least_of(range.to_ns, ends.to_ns);
    if (drawing->forest_sites_number != forest->sites_number)
        find_forest_labels(drawing, forest);

    const uint32_t first_lane = FIRST_BARS_LANE + forest->depth;
    sketch_lane(sketch, row, first_lane, LANE_ZONES);
    sketch_row *lanes = &sketch->rows.items[row];
    /* At each depth, the zone after the last descendant of the one that is open above it. */
    const struct trace_forest_zone *after[TRACE_FOREST_MAX_DEPTH + 2] = {NULL};
    uint32_t depth = 0;
    for (const struct trace_forest_zone *zone = forest->zones, *end = zone + forest->count;
         zone < end; zone++) {
        while (zone == after[depth])
            depth--;
        const int64_t start_ns = forest->origin_ns + zone->start_ns;
        const int64_t end_ns = start_ns + zone->length_ns;
        if (is_within || (time_range_has(range, start_ns, end_ns) && end_ns >= ends.from_ns &&
                          end_ns < ends.to_ns))
            sketch_add_zone(sketch, ARRAY_AT(*lanes, first_lane + depth), start_ns, zone->length_ns,
                            drawing->forest_labels[zone->site], zone->self_ns);
        if (zone->descendant_count)
            after[++depth] = trace_forest_next_tree(zone);
    }
    sketch_fit(sketch);
    return true;
}

bool drawing_read(struct drawing *drawing, struct input *input, enum window_form form)
{
    static const struct shape_reader reader = {drawing_add_shape, .forest = drawing_add_forest};
    const bool whole = shapes_read(input, form, drawing->legend, &reader, drawing);
    drawing_end_reading(drawing);
    return whole;
}
