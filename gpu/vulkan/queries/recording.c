/* The life of recordings, and of the pools that keep them for reuse. */
#include "gpu/vulkan/queries/recording.h"

/* Reusing a recording saves growing its arrays and taking its queries again; a huge one is not
 * worth its memory. */
#define MAX_IDLE 1024u
#define MAX_KEPT_MARKS ((size_t)256 * 1024)

struct recording_pool *recording_pool_take(struct family *family)
{
    os_lock(&family->pool_lock);
    struct recording_pool *pool = family->free_recording_pools;
    if (pool) {
        family->free_recording_pools = pool->next_free;
    } else if ((pool = calloc(1, sizeof *pool))) {
        pool->family = family;
        os_mutex_init(&pool->lock);
        pool->next = family->recording_pools;
        family->recording_pools = pool;
    }
    os_unlock(&family->pool_lock);
    return pool;
}

void recording_pool_give_back(struct recording_pool *pool)
{
    os_lock(&pool->family->pool_lock);
    pool->next_free = pool->family->free_recording_pools;
    pool->family->free_recording_pools = pool;
    os_unlock(&pool->family->pool_lock);
}

struct recording *recording_create(struct recording_pool *pool)
{
    os_lock(&pool->lock);
    struct recording *recording = idle_list_pop(&pool->idle);
    os_unlock(&pool->lock);
    if (!recording && !(recording = calloc(1, sizeof *recording)))
        return NULL;
    recording->pool = pool;
    atomic_store_explicit(&recording->references, 1, memory_order_relaxed);
    return recording;
}

static void recording_free(struct recording *recording, struct family *family)
{
    query_slots_give_back(&recording->slots, &family->queries);
    marks_free(&recording->marks);
    for (enum result_list list = 0; list < RESULT_LISTS; list++)
        free(recording->results[list].items);
    free(recording->secondaries.items);
    free(recording);
}

/* Keeps only the memory. */
static void recording_clear(struct recording *recording)
{
    *recording = (struct recording){
        .marks = recording->marks,
        .slots = recording->slots,
        .results = {recording->results[RESULT_STAMPS], recording->results[RESULT_VALUES]},
        .secondaries = recording->secondaries,
    };
    marks_clear(&recording->marks);
    recording->results[RESULT_STAMPS].count = recording->results[RESULT_VALUES].count = 0;
    recording->secondaries.count = 0;
}

/* Keeps a recording for reuse. False if it is not worth that. */
static bool recording_keep(struct recording *recording, struct recording_pool *pool)
{
    if (recording->marks.bytes.capacity > MAX_KEPT_MARKS ||
        !query_chunks_may_be_kept(&pool->family->queries))
        return false;
    query_slots_recycle(&recording->slots, &pool->family->queries);
    recording_clear(recording);
    os_lock(&pool->lock);
    const bool has_room = pool->idle.count < MAX_IDLE;
    if (has_room)
        idle_list_push(&pool->idle, &recording->idle_link);
    os_unlock(&pool->lock);
    return has_room;
}

void recording_release(struct recording *recording)
{
    if (!recording || --recording->references > 0)
        return;
    for (size_t i = 0; i < recording->secondaries.count; i++)
        recording_release(recording->secondaries.items[i]);
    struct family *family = recording->pool->family;
    if (!recording_keep(recording, recording->pool))
        recording_free(recording, family);
    if (query_allocator_is_large(&family->queries))
        device_ask_for_trim(family->device);
}

static void chunk_reset_on_host(struct query_chunk *chunk, const struct device *device)
{
    if (chunk->dirty_count)
        device->next.ResetQueryPool(device->handle, chunk->used.pool, chunk->used.first,
                                    chunk->dirty_count);
    chunk->dirty_count = 0;
}

void recording_reset_on_host(struct recording *recording)
{
    for (struct chunk_walk walk = {.recording = recording}; chunk_walk_next(&walk);)
        chunk_reset_on_host(walk.chunk, recording->pool->family->device);
}

void recording_arm_queries(struct recording *recording)
{
    const bool resets_here = !recording_is_reset_on_gpu(recording);
    for (struct chunk_walk walk = {.recording = recording}; chunk_walk_next(&walk);) {
        if (resets_here)
            chunk_reset_on_host(walk.chunk, recording->pool->family->device);
        if (walk.chunk->dirty_count < walk.chunk->used.count)
            walk.chunk->dirty_count = walk.chunk->used.count;
    }
    recording->last_number = NUMBER_TO_COME;
}

/* Joins the range to the last one if it follows on. Needs room for one more. */
static inline void result_range_add(result_ranges *ranges, struct result_range range)
{
    if (ranges->count && query_range_follows(ranges->items[ranges->count - 1].slots, range.slots))
        ranges->items[ranges->count - 1].slots.count += range.slots.count;
    else
        ranges->items[ranges->count++] = range;
}

void recording_end_run(struct recording *recording)
{
    if (!recording->run.end)
        return;
    struct query_range *used = &recording->slots.chunks[QUERY_STAMP]->used;
    const result_ranges *results = &recording->results[RESULT_STAMPS];
    const uint32_t taken = recording->run.next - (used->first + used->count);
    used->count += taken;
    results->items[results->count - 1].slots.count += taken;
    recording->result_count[RESULT_STAMPS] += taken;
    recording->run.end = 0;
}

bool recording_take_slots(struct recording *recording, enum query_kind kind, uint32_t count,
                          uint32_t read, struct query_range *range)
{
    const enum result_list list = query_kinds[kind].list;
    const uint32_t slot_size = query_kinds[kind].slot_size;
    result_ranges *results = &recording->results[list];
    const struct slot_request request = {
        kind, count, .expects_more = !recording->is_ours,
        .needs_resetter = !recording->is_ours && recording_may_ever_be_reset_on_gpu(recording)};
    if (list == RESULT_STAMPS)
        recording_end_run(recording);
    if (!array_reserve(results, 1) ||
        !query_slots_take(&recording->slots, &recording->pool->family->queries, request, range))
        return false;
    result_range_add(results, (struct result_range){{range->pool, range->first, read}, slot_size});
    recording->result_count[list] += (size_t)read * slot_size;
    const struct query_chunk *chunk = recording->slots.chunks[kind];
    if (kind == QUERY_STAMP && read == count)
        recording->run = (struct stamp_run){range->pool, range->first + count,
                                            chunk->used.first + chunk->capacity};
    return true;
}

bool recording_splice(struct recording *recording, struct recording *secondary, bool stamped)
{
    if (recording_has_queries(secondary) &&
        !array_reserve(&recording->secondaries, 1 + secondary->secondaries.count)) {
        recording->marks.failed = true;
        return false;
    }
    bool whole = !secondary->marks.failed;
    recording_end_run(recording);
    struct recording *member;
    for (size_t i = 0; (member = recording_member(secondary, i)); i++) {
        if (recording_has_queries(member))
            recording->secondaries.items[recording->secondaries.count++] = recording_retain(member);
    }
    for (enum result_list list = 0; list < RESULT_LISTS; list++) {
        const result_ranges *ranges = &secondary->results[list];
        whole = whole && array_reserve(&recording->results[list], ranges->count);
        for (size_t i = 0; whole && i < ranges->count; i++)
            result_range_add(&recording->results[list], ranges->items[i]);
        recording->result_count[list] += secondary->result_count[list];
    }
    for (enum detail detail = DETAIL_SUBMIT; detail <= DETAIL_DRAW; detail++)
        recording->buffers_at[detail] += secondary->buffers_at[detail];
    marks_append(&recording->marks, &secondary->marks, stamped ? 0 : secondary->leading_size);
    recording->marks.failed |= !whole;
    return true;
}

static void recordings_free(struct idle_list list, struct family *family)
{
    for (struct recording *recording; (recording = idle_list_pop(&list));)
        recording_free(recording, family);
}

void recording_pools_trim(struct family *family)
{
    /* Pools are only ever added, at the head. */
    os_lock(&family->pool_lock);
    struct recording_pool *pool = family->recording_pools;
    os_unlock(&family->pool_lock);
    for (; pool; pool = pool->next) {
        os_lock(&pool->lock);
        const struct idle_list stale = idle_list_take_stale(&pool->idle);
        os_unlock(&pool->lock);
        recordings_free(stale, family);
    }
}

void recording_pools_destroy(struct family *family)
{
    while (family->recording_pools) {
        struct recording_pool *pool = family->recording_pools;
        family->recording_pools = pool->next;
        recordings_free(pool->idle, family);
        free(pool);
    }
}
