/* When a queue was busy, and which zone each moment belongs to: a sweep along the zones' starts. */
#include "cli/analysis/queue_use.h"

#include "analysis/distribution.h"
#include "analysis/ranks.h"

#include <stdlib.h>
#include <string.h>

bool gpu_zone_is_annotation(const struct trace_gpu_zone *gpu)
{
    return rank_of(gpu->kind) == RANK_LABEL;
}

bool gpu_zone_is_whole_work(const struct trace_gpu_zone *gpu)
{
    return strcmp(gpu->kind, "submit") == 0 || strcmp(gpu->kind, "kernel") == 0;
}

/* Each enqueue is a submit, and has no zone of that kind around it. */
bool gpu_zone_is_submit(const struct trace_gpu_zone *gpu)
{
    return strcmp(gpu->kind, "submit") == 0 ||
           (strcmp(gpu->queue->api, "opencl") == 0 && !gpu_zone_is_annotation(gpu));
}

/* A zone for one command may come after that command, with the same times. */
static bool lies_above(const struct open_zone *zone, const struct open_zone *added)
{
    return zone->start_ns > added->start_ns ||
           (zone->start_ns == added->start_ns && zone->is_leaf && !added->is_leaf);
}

static void credit(int64_t *self_ns, int64_t ns)
{
    if (self_ns && ns > 0)
        *self_ns = saturating_sum(*self_ns, ns);
}

static void credit_up_to(struct queue_use *use, int64_t ns)
{
    while (use->open.count) {
        const struct open_zone *last = &use->open.items[use->open.count - 1];
        int64_t until = least_of(last->end_ns, ns);
        credit(last->self_ns, until - use->credited_to_ns);
        use->credited_to_ns = most_of(use->credited_to_ns, until);
        if (last->end_ns > ns)
            break;
        use->open.count--;
    }
    use->credited_to_ns = most_of(use->credited_to_ns, ns);
}

/* Drops zones that ended unseen below later ones, as in an endless row of overlapping kernels. */
static void drop_ended(struct queue_use *use)
{
    size_t kept = 0;
    for (size_t i = 0; i < use->open.count; i++)
        if (use->open.items[i].end_ns > use->credited_to_ns)
            use->open.items[kept++] = use->open.items[i];
    use->open.count = kept;
    if (!ARRAY_RESERVE(&use->open, 2 * kept + 1))
        out_of_memory();
}

void queue_use_add(struct queue_use *use, const struct trace_gpu_zone *gpu, int64_t *self_ns)
{
    struct open_zone zone = {gpu->zone.start_ns, gpu->zone.end_ns, self_ns,
                             rank_of(gpu->kind) == RANK_LEAF};
    credit_up_to(use, zone.start_ns);
    /* A zone across submits comes late, and gets of the past only what no other had. */
    int64_t past_end = least_of(zone.end_ns, use->credited_to_ns);
    if (past_end > zone.start_ns)
        credit(self_ns,
               past_end - zone.start_ns - spans_within(&use->all, zone.start_ns, past_end));

    if (use->open.count == use->open.capacity)
        drop_ended(use);
    if (zone.end_ns > use->credited_to_ns) {
        size_t place = use->open.count++;
        for (; place > 0 && lies_above(&use->open.items[place - 1], &zone); place--)
            use->open.items[place] = use->open.items[place - 1];
        use->open.items[place] = zone;
    }

    spans_add(&use->all, zone.start_ns, zone.end_ns);
    if (!gpu_zone_is_annotation(gpu))
        spans_add(&use->work, zone.start_ns, zone.end_ns);
    use->has_whole_work = use->has_whole_work || gpu_zone_is_whole_work(gpu);
}

const struct spans *queue_use_busy(const struct queue_use *use)
{
    return use->has_whole_work ? &use->work : &use->all;
}

void queue_use_free(struct queue_use *use)
{
    credit_up_to(use, INT64_MAX);
    free(use->open.items);
    free(use->all.items);
    free(use->work.items);
}
