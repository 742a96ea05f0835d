/* Nests the zones of JSON Lines by their times and depths, and puts all lines in order. */
#include "cli/input/jsonl/order.h"

#include "analysis/common.h"

#include <stdlib.h>

#define RETURN_IF_UNEQUAL(a, b)   \
    do {                          \
        if ((a) != (b))           \
            return COMPARE(a, b); \
    } while (0)

/* Stack by stack, with parents before their children. Of two zones at one depth that begin
 * together, the first has no length; without depths, the longer one is the parent. */
static int compare_begins(const void *left, const void *right, void *entries)
{
    const struct line_entry *a = (struct line_entry *)entries + *(const uint32_t *)left;
    const struct line_entry *b = (struct line_entry *)entries + *(const uint32_t *)right;
    RETURN_IF_UNEQUAL(a->group, b->group);
    RETURN_IF_UNEQUAL(a->start_ns, b->start_ns);
    RETURN_IF_UNEQUAL(a->depth, b->depth);
    if (a->depth == UNKNOWN_DEPTH)
        RETURN_IF_UNEQUAL(b->end_ns, a->end_ns);
    RETURN_IF_UNEQUAL(a->end_ns, b->end_ns);
    return COMPARE(a->hash, b->hash);
}

static bool holds(const struct line_entry *outer, const struct line_entry *inner)
{
    return outer->group == inner->group && outer->start_ns <= inner->start_ns &&
           inner->end_ns <= outer->end_ns;
}

/* `begins` are in the order of compare_begins(). A zone's parent is the last that began at the
 * nearest lesser depth and holds it: lines between the two may have been taken out. */
static void find_parents(struct line_entry *entries, const uint32_t *begins, uint32_t count)
{
    ARRAY(struct line_entry *) last_at_depth = {0};
    uint32_t last_zone = NO_PARENT;
    for (uint32_t i = 0; i < count; i++) {
        struct line_entry *entry = &entries[begins[i]];
        if (entry->depth >= UNKNOWN_DEPTH) {
            entry->parent = last_zone;
            while (entry->parent != NO_PARENT && !holds(&entries[entry->parent], entry))
                entry->parent = entries[entry->parent].parent;
        } else {
            *ARRAY_AT(last_at_depth, entry->depth) = entry;
            for (uint32_t depth = entry->depth; depth-- > 0 && entry->parent == NO_PARENT;) {
                const struct line_entry *outer = *ARRAY_AT(last_at_depth, depth);
                if (outer && holds(outer, entry))
                    entry->parent = (uint32_t)(outer - entries);
            }
        }
        if (entry->depth != LEAF_DEPTH)
            last_zone = begins[i];
    }
    free(last_at_depth.items);
}

/* Ranks each zone right after its descendants, which matters among zones that end together. */
static void rank_children_first(struct line_entry *entries, const uint32_t *begins, uint32_t count,
                                uint32_t entry_count)
{
    /* First the number of a zone's descendants; then the first rank that is free for them. */
    uint32_t *below = allocated(calloc((size_t)entry_count + 1, sizeof *below));
    for (uint32_t i = count; i-- > 0;) {
        const uint32_t parent = entries[begins[i]].parent;
        if (parent != NO_PARENT)
            below[parent] += below[begins[i]] + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct line_entry *entry = &entries[begins[i]];
        uint32_t *next = &below[entry->parent == NO_PARENT ? entry_count : entry->parent];
        const uint32_t first = *next;
        entry->rank = first + below[begins[i]];
        *next = (uint32_t)entry->rank + 1;
        below[begins[i]] = first;
    }
    free(below);
}

static int64_t delivery_ns(const struct line_entry *entry)
{
    return entry->stage == STAGE_INFO  ? INT64_MIN
           : entry->stage < STAGE_GPU  ? entry->end_ns
           : entry->stage == STAGE_GPU ? entry->start_ns
                                       : INT64_MAX;
}

static int compare_deliveries(const void *left, const void *right, void *entries)
{
    const struct line_entry *a = (struct line_entry *)entries + *(const uint32_t *)left;
    const struct line_entry *b = (struct line_entry *)entries + *(const uint32_t *)right;
    RETURN_IF_UNEQUAL(delivery_ns(a), delivery_ns(b));
    RETURN_IF_UNEQUAL(a->stage, b->stage);
    RETURN_IF_UNEQUAL(a->group, b->group);
    if (a->stage == STAGE_GPU)
        RETURN_IF_UNEQUAL(b->end_ns, a->end_ns);
    else if (a->stage != STAGE_NESTED)
        RETURN_IF_UNEQUAL(a->start_ns, b->start_ns);
    RETURN_IF_UNEQUAL(a->rank, b->rank);
    return COMPARE(a->hash, b->hash);
}

uint32_t *line_entries_order(struct line_entry *entries, uint32_t count)
{
    uint32_t *order = allocated(calloc((size_t)count + 1, sizeof *order));
    uint32_t nested = 0;
    for (uint32_t i = 0; i < count; i++) {
        entries[i].parent = NO_PARENT;
        if (entries[i].stage == STAGE_NESTED)
            order[nested++] = i;
    }
    qsort_r(order, nested, sizeof *order, compare_begins, entries);
    find_parents(entries, order, nested);
    rank_children_first(entries, order, nested, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_deliveries, entries);
    for (uint32_t i = 0; i < count; i++)
        entries[i].open = NULL;
    return order;
}
