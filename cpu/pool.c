/* The pool file and its free list. */
#include "cpu/pool.h"

#include "cpu/losses.h"
#include "cpu/permanent.h"
#include "cpu/remote.h"
#include "os/locks.h"
#include "os/pool_file.h"

#include <errno.h>
#include <stdio.h>

struct extent {
    struct extent *next;
    void *address;
    struct chunk chunks[EXTENT_CHUNKS];
};

static struct {
    os_mutex lock;
    enum { BACKING_PRIVATE, BACKING_FILE, BACKING_REMOTE } backing;
    struct os_file file;
    char path[OS_PATH_SIZE];
    struct extent *extents; /* in the order of the file */
    struct extent *spare;   /* left from a growth that failed */
    struct chunk *free;     /* a stack, so that a quiet program touches few pages */
    struct chunk *sealed;   /* handed to the command's writer, and not yet taken back */
    unsigned sealed_count;
} pool = {.lock = OS_MUTEX_INIT};

static void extent_free_chunks(struct extent *extent)
{
    int first = extent == pool.extents ? 1 : 0; /* the file's first slot is its header */
    for (int i = EXTENT_CHUNKS - 1; i >= first; i--) {
        void *address = (char *)extent->address + (size_t)i * CHUNK_SIZE;
        extent->chunks[i] = (struct chunk){.header = address, .next = pool.free};
        pool.free = &extent->chunks[i];
    }
}

static int extent_map(struct extent *extent, const struct extent *previous)
{
    if (pool.backing == BACKING_REMOTE)
        return remote_map(previous ? previous->address : NULL, &extent->address);
    return pool.backing == BACKING_FILE
               ? os_file_append_mapped(&pool.file, EXTENT_SIZE, &extent->address)
               : os_map_private(EXTENT_SIZE, &extent->address);
}

static int pool_grow(void)
{
    if (!pool.spare && !(pool.spare = permanent_alloc(sizeof *pool.spare)))
        return ENOMEM;
    struct extent *last = pool.extents;
    while (last && last->next)
        last = last->next;
    struct extent *extent = pool.spare;
    int error = extent_map(extent, last);
    if (error)
        return error;
    pool.spare = NULL;
    if (!last)
        losses_attach(extent->address);
    *(last ? &last->next : &pool.extents) = extent;
    extent_free_chunks(extent);
    return 0;
}

static void sealed_reclaim(void)
{
    for (struct chunk **link = &pool.sealed; *link;) {
        struct chunk *chunk = *link;
        /* Pairs with the remote writer's release: it reads the chunk no more. */
        if (__atomic_load_n(&chunk->header->stream, __ATOMIC_ACQUIRE)) {
            link = &chunk->next;
            continue;
        }
        *link = chunk->next;
        chunk->next = pool.free;
        pool.free = chunk;
        pool.sealed_count--;
    }
}

static void pool_detach(bool keep_file)
{
    const bool had_file = pool.backing == BACKING_FILE;
    pool.backing = BACKING_PRIVATE;
    if (had_file && !keep_file)
        os_pool_file_remove(&pool.file, pool.path);
    for (struct extent *extent = pool.extents; extent; extent = extent->next)
        extent_map(extent, NULL);
    if (had_file)
        os_file_close(&pool.file);
    sealed_reclaim();
}

static int file_create(const char *trace_path)
{
    if (snprintf(pool.path, sizeof pool.path, "%s" POOL_SUFFIX, trace_path) >= OS_PATH_SIZE)
        return ENAMETOOLONG;
    /* The trace was just created, so a pool of that name belongs to a trace that is gone. */
    os_remove(pool.path);
    int error = os_pool_file_create(&pool.file, pool.path);
    if (error)
        return error;
    pool.backing = BACKING_FILE;
    os_file_mark_in_use(&pool.file);
    return 0;
}

/* With the lock: maps every extent from the new backing, and writes the header. */
static int extents_attach(uint64_t source)
{
    int error = 0;
    for (struct extent *extent = pool.extents, *previous = NULL; extent && !error;
         previous = extent, extent = extent->next)
        error = extent_map(extent, previous);
    if (!error && !pool.extents)
        error = pool_grow();
    if (error) {
        pool_detach(false);
        return error;
    }
    pool_header()->version = POOL_VERSION;
    pool_header()->source = source;
    memcpy(pool_header()->magic, POOL_MAGIC, FILE_MAGIC_SIZE);
    return 0;
}

int pool_open(const char *trace_path, uint64_t source)
{
    os_lock(&pool.lock);
    int error = trace_path ? file_create(trace_path) : 0;
    if (!error)
        error = extents_attach(source);
    os_unlock(&pool.lock);
    return error;
}

int pool_open_remote(uint64_t instance)
{
    int error = remote_connect(instance);
    if (error)
        return error;
    os_lock(&pool.lock);
    pool.backing = BACKING_REMOTE;
    error = extents_attach(0);
    os_unlock(&pool.lock);
    remote_finish_connecting(!error);
    return error;
}

void pool_close(bool keep_file)
{
    os_lock(&pool.lock);
    pool_detach(keep_file);
    os_unlock(&pool.lock);
}

void pool_reset_in_child(void)
{
    os_mutex_init(&pool.lock);
    pool.sealed = NULL;
    pool.sealed_count = 0;
    pool_detach(true);
    pool.free = NULL;
    /* The child starts small. The rest stays mapped, for a record that the fork has interrupted. */
    if (pool.extents) {
        pool.extents->next = NULL;
        extent_free_chunks(pool.extents);
    }
}

/* With the lock: makes a chunk free in the command's pool. Waiting here holds up only threads that
 * would have to wait too. A stream's first chunk is never the last one left, which the other
 * streams need in order to move on. */
static int remote_make_room(bool is_first)
{
    for (;;) {
        const uint32_t turns = remote_turns();
        if (remote_has_ended())
            return EPIPE;
        sealed_reclaim();
        if (pool.free && (!is_first || pool.free->next || pool.sealed))
            return 0;
        const int error = pool.sealed_count < BACKLOG_LIMIT ? pool_grow() : EAGAIN;
        if (!error || !pool.sealed || (is_first && !pool.sealed->next))
            return error;
        if (!remote_await_turn(turns))
            return EPIPE;
    }
}

/* With the lock: hands a chunk to the command's writer. */
static void chunk_seal(struct chunk *chunk, enum chunk_seal seal)
{
    /* Pairs with the remote writer's acquire: the chunk's `used` is final. */
    __atomic_store_n(&chunk->header->seal, seal, __ATOMIC_RELEASE);
    chunk->next = pool.sealed;
    pool.sealed = chunk;
    /* Early enough for a busy thread to make do with one extent. */
    if (++pool.sealed_count >= EXTENT_CHUNKS / 2)
        remote_wake();
}

struct chunk *pool_take(struct chunk *full, int *error)
{
    os_lock(&pool.lock);
    const bool is_remote = pool.backing == BACKING_REMOTE;
    *error = is_remote ? remote_make_room(!full) : pool.free ? 0 : pool_grow();
    struct chunk *chunk = *error ? NULL : pool.free;
    if (chunk)
        pool.free = chunk->next;
    if (chunk && full && is_remote)
        chunk_seal(full, SEAL_FULL);
    os_unlock(&pool.lock);
    return chunk;
}

void pool_give(struct chunk *chunk)
{
    os_lock(&pool.lock);
    if (pool.backing == BACKING_REMOTE) {
        chunk_seal(chunk, SEAL_LAST);
    } else {
        chunk->next = pool.free;
        pool.free = chunk;
    }
    os_unlock(&pool.lock);
}

struct pool_header *pool_header(void)
{
    return pool.extents->address;
}
