/* Puts a queue's zones in the order in which they nest. */
#include "cli/export/gpu_order.h"

#include <stdlib.h>
#include <string.h>

/* Past either limit a zone is still drawn where it belongs in time, if on another lane. */
enum { MAX_HELD_BYTES = 8 << 20, MAX_NEIGHBOURS = 4096 };

struct held_zone {
    struct lane_slice slice;
    uint64_t arrival;
    size_t size;
    struct trace_gpu_zone gpu;
    /* Its arguments, its flows and the arguments' strings follow. */
};

static void *copy_to(char **cursor, const void *bytes, size_t size)
{
    void *copy = size ? memcpy(*cursor, bytes, size) : *cursor;
    *cursor += size;
    return copy;
}

static struct held_zone *hold(const struct trace_gpu_zone *gpu, uint64_t arrival)
{
    const struct trace_zone *zone = &gpu->zone;
    size_t arguments_size = zone->argument_count * sizeof *zone->arguments;
    size_t outgoing_size = zone->flows.outgoing_count * sizeof(uint64_t);
    size_t incoming_size = zone->flows.incoming_count * sizeof(uint64_t);
    size_t size = sizeof(struct held_zone) + arguments_size + outgoing_size + incoming_size;
    for (size_t i = 0; i < zone->argument_count; i++)
        if (zone->arguments[i].type == TRACE_STRING)
            size += strlen(zone->arguments[i].string_value) + 1;

    /* An OpenGL context is one ordered stream, in which each timestamp is a submit of its own. */
    uint64_t submit = strcmp(gpu->queue->api, "opengl") == 0 ? 0 : gpu->submit;
    struct held_zone *held = allocated(malloc(size));
    *held =
        (struct held_zone){{zone->start_ns, zone->end_ns, submit, .rank = gpu_rank_of(gpu->kind)},
                           arrival,
                           size,
                           *gpu};
    char *cursor = (char *)(held + 1);
    struct trace_argument *arguments = copy_to(&cursor, zone->arguments, arguments_size);
    held->gpu.zone.arguments = arguments;
    held->gpu.zone.flows.outgoing = copy_to(&cursor, zone->flows.outgoing, outgoing_size);
    held->gpu.zone.flows.incoming = copy_to(&cursor, zone->flows.incoming, incoming_size);
    for (struct trace_argument *a = arguments; a < arguments + zone->argument_count; a++)
        if (a->type == TRACE_STRING)
            a->string_value = copy_to(&cursor, a->string_value, strlen(a->string_value) + 1);
    return held;
}

static int compare_starts(const void *left, const void *right)
{
    const struct held_zone *a = *(struct held_zone *const *)left;
    const struct held_zone *b = *(struct held_zone *const *)right;
    if (a->gpu.queue != b->gpu.queue)
        return a->gpu.queue->index < b->gpu.queue->index ? -1 : 1;
    if (a->slice.start_ns != b->slice.start_ns)
        return a->slice.start_ns < b->slice.start_ns ? -1 : 1;
    if (a->slice.submit != b->slice.submit)
        return a->slice.submit < b->slice.submit ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

/* Of two zones that start together: whether the later one should be drawn around the earlier. */
static bool should_enclose(const struct lane_slice *later, const struct lane_slice *earlier)
{
    if (later->end_ns == earlier->end_ns)
        return later->rank == RANK_LABEL && earlier->rank == RANK_LEAF;
    return later->end_ns > earlier->end_ns;
}

/* Among zones that start together, a longer one goes before a shorter. Sorting by length would not
 * do: one of no length must keep its place, which alone tells which neighbour it belongs to. */
static void put_outer_zones_first(struct held_zone **zones, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct held_zone *zone = zones[i];
        const struct lane_slice *slice = &zone->slice;
        size_t index = i;
        for (size_t j = i; slice->end_ns > slice->start_ns && j-- > 0 && i - j <= MAX_NEIGHBOURS;) {
            const struct lane_slice *earlier = &zones[j]->slice;
            if (earlier->start_ns != slice->start_ns || !should_enclose(slice, earlier))
                break;
            if (earlier->end_ns > earlier->start_ns)
                index = j;
        }
        memmove(&zones[index + 1], &zones[index], (i - index) * sizeof *zones);
        zones[index] = zone;
    }
}

/* Whether the first zone is a label that ends inside a submit, command buffer or pass that begins
 * in it. Such a label goes aside, so that it does not push the work itself off the first lane. */
static bool first_cuts_work(struct held_zone *const *zones, size_t count)
{
    const struct lane_slice *label = &zones[0]->slice;
    if (label->rank != RANK_LABEL)
        return false;
    for (size_t i = 1; i < count && i <= MAX_NEIGHBOURS; i++) {
        const struct lane_slice *later = &zones[i]->slice;
        if (later->start_ns >= label->end_ns)
            break;
        if (later->rank != RANK_LABEL && later->end_ns > label->end_ns)
            return true;
    }
    return false;
}

static void write_earliest(struct gpu_order *gpu_order, struct held_zone **zones, size_t count,
                           size_t write_count)
{
    put_outer_zones_first(zones, count);
    for (size_t i = 0; i < write_count; i++) {
        zones[i]->slice.avoids_first_lane = first_cuts_work(zones + i, count - i);
        gpu_order->write(gpu_order->context, &zones[i]->gpu, &zones[i]->slice);
        gpu_order->held_bytes -= zones[i]->size;
        free(zones[i]);
    }
}

static void release(struct gpu_order *gpu_order, bool keep_half)
{
    struct held_zone **zones = gpu_order->held.items;
    size_t kept = 0;
    qsort(zones, gpu_order->held.count, sizeof *zones, compare_starts);
    for (size_t first = 0, end = 0; first < gpu_order->held.count; first = end) {
        while (end < gpu_order->held.count && zones[end]->gpu.queue == zones[first]->gpu.queue)
            end++;
        size_t keep = keep_half ? (end - first) / 2 : 0;
        write_earliest(gpu_order, zones + first, end - first, end - first - keep);
        memmove(zones + kept, zones + end - keep, keep * sizeof *zones);
        kept += keep;
    }
    gpu_order->held.count = kept;
}

void gpu_order_add(struct gpu_order *gpu_order, const struct trace_gpu_zone *zone)
{
    struct held_zone *held = hold(zone, gpu_order->arrivals++);
    ARRAY_APPEND(gpu_order->held, held);
    gpu_order->held_bytes += held->size;
    if (gpu_order->held_bytes > MAX_HELD_BYTES)
        release(gpu_order, true);
}

void gpu_order_finish(struct gpu_order *gpu_order)
{
    if (gpu_order->held.count)
        release(gpu_order, false);
    free(gpu_order->held.items);
}
