/* Spans that several threads may write to: slices, zones of fibers, and allocations. Their records
 * wait until every stream has come as far, and are then taken in the order of time. */
#include "cli/cut/slicer.h"

void put_off(struct slicer *slicer, struct edge *edge, enum owner owner, enum step step)
{
    edge->owner = (uint8_t)owner;
    edge->step = (uint8_t)step;
    ARRAY_APPEND(slicer->edges, *edge);
}

static int compare_groups(const struct edge *a, const struct edge *b)
{
    int order = COMPARE(a->source->id, b->source->id);
    order = order ? order : COMPARE(a->owner, b->owner);
    return order ? order : COMPARE(a->key, b->key);
}

static int compare_edges(const void *first, const void *second)
{
    const struct edge *a = first;
    const struct edge *b = second;
    int order = compare_groups(a, b);
    order = order ? order : COMPARE(a->recorded_ns, b->recorded_ns);
    return order ? order : COMPARE(a->number, b->number);
}

/* `next` is the one after it in its group, or NULL. */
static void take(struct slicer *slicer, struct edge *edge, const struct edge *next)
{
    if (edge->step == STEP_CLOSE && next && next->step == STEP_UNDO_CLOSE)
        edge->step = STEP_NOTE;
    struct nest *nest = slicer_get(slicer, &slicer->shared_nests, edge->source,
                                   hash_word(hash_word(0, edge->owner), edge->key), sizeof *nest);
    nest_take(slicer, nest, edge);
    nest_remove_if_empty(slicer, &slicer->shared_nests, nest);
}

static void take_edges(struct slicer *slicer, int64_t before_ns)
{
    struct edge *edges = slicer->edges.items;
    const size_t count = slicer->edges.count;
    if (count == 0)
        return;
    qsort(edges, count, sizeof *edges, compare_edges);
    slicer->edges.count = 0;
    for (struct edge *edge = edges; edge != edges + count; edge++) {
        const bool is_last = edge + 1 == edges + count || compare_groups(edge, edge + 1) != 0;
        const bool may_be_undone = is_last && edge->number == edge->cut->last_free;
        if (before_ns < INT64_MAX && (edge->recorded_ns >= before_ns || may_be_undone))
            edges[slicer->edges.count++] = *edge;
        else
            take(slicer, edge, is_last ? NULL : edge + 1);
    }
    slicer->unsettled_edges = slicer->edges.count;
}

/* Only when they have doubled, so that none is sorted often. */
void settle_edges(struct slicer *slicer, int64_t before_ns)
{
    if (slicer->edges.count > 2 * slicer->unsettled_edges)
        take_edges(slicer, before_ns);
}

void finish_shared_spans(struct slicer *slicer)
{
    take_edges(slicer, INT64_MAX);
    free(slicer->edges.items);
    /* What a process never freed counts as in use even after its end. */
    for (MAP_EACH(nest, open, &slicer->shared_nests))
        nest_finish(slicer, open, INT64_MAX);
    map_clear(&slicer->shared_nests);
}
