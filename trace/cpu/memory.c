/* Reads RECORD_MEMORY. */
#include "trace/cpu/memory.h"

/* Kept for each source and capture apart: what happened between two is not known. */
struct pool_usage {
    struct map_entry entry; /* by source and series */
    uint64_t bytes;
    uint64_t count;
    uint64_t capture; /* counts from 1 */
    int64_t until_ns; /* of that */
};

struct live_allocation {
    struct map_entry entry; /* by pool and address */
    uint64_t size;
    uint64_t capture; /* if it is not its pool's, the allocation counts no more */
};

struct last_free {
    struct map_entry entry; /* by pool and tid */
    uint64_t address;
    uint64_t size;
    uint64_t capture; /* the same; 0 if there is none */
};

/* The next three functions are false if the pool did not change. */

static bool allocate(struct memory_pools *memory, const struct record_context *context,
                     struct pool_usage *pool, const struct trace_memory *event)
{
    if (event->size > UINT64_MAX - pool->bytes) {
        loss_count(memory->sink, context->source, LOSS_BAD_ARGUMENT);
        return false;
    }
    struct live_allocation *allocation = map_get_or_fail(&memory->allocations, pool, event->address,
                                                         sizeof *allocation, memory->sink->errors);
    if (!allocation)
        return false;
    if (allocation->capture == pool->capture) {
        loss_count(memory->sink, context->source, LOSS_BAD_ARGUMENT);
        pool->bytes -= allocation->size;
    } else {
        pool->count++;
    }
    pool->bytes += event->size;
    allocation->capture = pool->capture;
    allocation->size = event->size;
    return true;
}

static bool release(struct memory_pools *memory, const struct record_context *context,
                    struct pool_usage *pool, struct trace_memory *event)
{
    struct live_allocation *allocation = map_find(&memory->allocations, pool, event->address);
    struct last_free *last =
        map_get_or_fail(&memory->last_frees, pool, event->tid, sizeof *last, memory->sink->errors);
    if (allocation && allocation->capture != pool->capture) {
        map_remove(&memory->allocations, allocation);
        allocation = NULL;
    }
    if (last)
        last->capture = allocation ? pool->capture : 0;
    if (!allocation)
        loss_count_unmatched(memory->sink, context->source, LOSS_UNKNOWN_FREE);
    if (!allocation || !last)
        return false;
    last->address = event->address;
    last->size = event->size = allocation->size;
    pool->bytes -= allocation->size;
    pool->count--;
    map_remove(&memory->allocations, allocation);
    return true;
}

static bool undo_release(struct memory_pools *memory, const struct record_context *context,
                         struct pool_usage *pool, struct trace_memory *event)
{
    struct last_free *last = map_find(&memory->last_frees, pool, event->tid);
    if (!last || last->capture != pool->capture || last->address != event->address)
        return false;
    last->capture = 0;
    event->size = last->size;
    return allocate(memory, context, pool, event);
}

void memory_read(struct memory_pools *memory, const struct record_context *context)
{
    struct memory_record record;
    if (!memory_record_get(context->in, &record) || record.action > MEMORY_KEPT)
        return;
    struct trace_memory event = {
        .pool = name_text(context->source, record.pool, UNNAMED),
        .thread = &context->stack->thread->info,
        .tid = context->stream->tid,
        .zone_site = zone_stack_site(context->stack),
        .action = record.action == MEMORY_ALLOC  ? TRACE_ALLOC
                  : record.action == MEMORY_FREE ? TRACE_FREE
                                                 : TRACE_KEPT,
        .time_ns = context->ns,
        .address = record.address,
        .size = record.size,
    };
    const struct event_series *series =
        series_get(memory->sink, &memory->series, context->source, event.pool, 0);
    struct pool_usage *pool =
        series ? map_get_or_fail(&memory->pools, context->source, series->entry.index, sizeof *pool,
                                 memory->sink->errors)
               : NULL;
    if (pool && (!pool->capture || pool->until_ns < context->until_ns))
        *pool = (struct pool_usage){pool->entry, .capture = pool->capture + 1, context->until_ns};
    if (!pool || !(event.action == TRACE_ALLOC  ? allocate(memory, context, pool, &event)
                   : event.action == TRACE_FREE ? release(memory, context, pool, &event)
                                                : undo_release(memory, context, pool, &event)))
        return;
    event.series = series->entry.index;
    event.bytes_in_use = pool->bytes;
    event.live_count = pool->count;
    DELIVER(memory->sink, memory, &event);
}

void memory_free(struct memory_pools *memory)
{
    map_clear(&memory->pools);
    map_clear(&memory->series);
    map_clear(&memory->allocations);
    map_clear(&memory->last_frees);
}
