/* The chosen records, and the spans whose records are chosen together or not at all. */
#include "cli/cut/slicer.h"

void *slicer_get(struct slicer *slicer, struct map *map, const void *owner, uint64_t key,
                 size_t size)
{
    (void)slicer;
    return allocated(map_get(map, owner, key, size));
}

enum { PAGE_BITS = 4096 };

/* Only numbers near a chosen one have a bit. */
struct page {
    struct map_entry entry; /* by number / PAGE_BITS */
    uint8_t bits[PAGE_BITS / 8];
};

static bool is_at_hand(const struct slicer *slicer, uint64_t number)
{
    return slicer->page && slicer->page->entry.number == number / PAGE_BITS;
}

void choose(struct slicer *slicer, uint64_t number)
{
    if (!is_at_hand(slicer, number))
        slicer->page =
            slicer_get(slicer, &slicer->chosen, NULL, number / PAGE_BITS, sizeof(struct page));
    slicer->page->bits[number % PAGE_BITS / 8] |= (uint8_t)(1u << number % 8);
}

bool is_chosen(struct slicer *slicer, uint64_t number)
{
    if (!is_at_hand(slicer, number))
        slicer->page = map_find(&slicer->chosen, NULL, number / PAGE_BITS);
    return slicer->page && slicer->page->bits[number % PAGE_BITS / 8] >> number % 8 & 1;
}

bool is_of_chosen_process(const struct slicer *slicer, const struct source *source)
{
    uint32_t pid = slicer->selection->pid;
    return !pid || (source->process && source->process->pid == pid);
}

struct span *nest_innermost(const struct nest *nest)
{
    return nest->spans.count ? &nest->spans.items[nest->spans.count - 1] : NULL;
}

void nest_open(struct nest *nest, uint64_t number, struct span span)
{
    span.first = nest->numbers.count;
    ARRAY_APPEND(nest->spans, span);
    ARRAY_APPEND(nest->numbers, number);
}

void nest_note(struct nest *nest, uint64_t number)
{
    if (nest->spans.count)
        ARRAY_APPEND(nest->numbers, number);
}

void nest_pop(struct slicer *slicer, struct nest *nest, uint64_t number, bool is_wanted)
{
    size_t first = nest->spans.items[--nest->spans.count].first;
    if (is_wanted) {
        choose(slicer, number);
        for (size_t i = first; i < nest->numbers.count; i++)
            choose(slicer, nest->numbers.items[i]);
    }
    nest->numbers.count = first;
}

void nest_close(struct slicer *slicer, struct nest *nest, uint64_t number, int64_t ns)
{
    const struct span *span = nest_innermost(nest);
    if (!span)
        return;
    /* A wait is needed anywhere within an outermost zone that is kept, as if it were its child. */
    const size_t depth = span->may_be_wait && nest->spans.count > 1 ? 1 : nest->spans.count - 1;
    nest_pop(slicer, nest, number,
             needs_zone(&slicer->needs, span->reach, depth, span->start_ns, ns));
}

void nest_finish(struct slicer *slicer, struct nest *nest, int64_t ns)
{
    while (nest->spans.count)
        nest_close(slicer, nest, NO_NUMBER, ns);
    free(nest->spans.items);
    free(nest->numbers.items);
    *nest = (struct nest){.entry = nest->entry};
}

void nest_take(struct slicer *slicer, struct nest *nest, const struct edge *edge)
{
    if (edge->step == STEP_OPEN) {
        const struct reach *reach = edge->owner == OWNER_THREAD ? edge->cut->reach
                                    : edge->owner == OWNER_MEMORY
                                        ? NULL
                                        : needs_reach(&slicer->needs, edge->owner, edge->key);
        nest_open(nest, edge->number, (struct span){.start_ns = edge->ns, .reach = reach});
    }
    if (edge->may_be_wait && nest->spans.count)
        nest_innermost(nest)->may_be_wait = true;
    if (edge->step == STEP_CLOSE)
        nest_close(slicer, nest, edge->number, edge->ns);
    else if (edge->step != STEP_OPEN)
        nest_note(nest, edge->number);
}

void nest_remove_if_empty(struct slicer *slicer, struct map *map, struct nest *nest)
{
    if (nest->spans.count)
        return;
    nest_finish(slicer, nest, 0);
    map_remove(map, nest);
}
