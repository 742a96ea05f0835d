/* Maps a pool one extent at a time, so that no chunk ever moves. */
#include "cli/record/drain/mapped_pool.h"

#include "os/command/files.h"
#include "os/command/shared_files.h"

#include <errno.h>

#define MAX_EXTENTS 4096u

static struct {
    FILE *file;
    uint32_t count;
    char *addresses[MAX_EXTENTS];
} extents;

static int extent_add(void)
{
    if (extents.count == MAX_EXTENTS)
        return EFBIG;
    char *address =
        os_shared_file_grow(extents.file, (uint64_t)extents.count * EXTENT_SIZE, EXTENT_SIZE);
    if (!address)
        return errno;
    extents.addresses[extents.count++] = address;
    __atomic_store_n(&mapped_pool_header()->remote.extents_reserved, extents.count,
                     __ATOMIC_RELAXED);
    return 0;
}

int mapped_pool_create(const char *path, uint32_t user)
{
    extents.file = os_shared_file_create(path, user);
    return extents.file ? extent_add() : errno;
}

bool mapped_pool_is_in_use(void)
{
    return os_is_in_use(extents.file);
}

struct pool_header *mapped_pool_header(void)
{
    return (void *)extents.addresses[0];
}

void mapped_pool_grow(void)
{
    struct pool_remote *remote = &mapped_pool_header()->remote;
    const uint32_t wanted = __atomic_load_n(&remote->extents_wanted, __ATOMIC_RELAXED);
    int error = 0;
    while (wanted && extents.count <= wanted && !error)
        error = extent_add();
    __atomic_store_n(&remote->reserve_error, error == EINTR ? 0 : (uint32_t)error,
                     __ATOMIC_RELAXED);
}

uint32_t mapped_pool_slot_count(void)
{
    return extents.count * EXTENT_CHUNKS;
}

struct chunk_header *mapped_pool_chunk(uint32_t slot)
{
    return (void *)(extents.addresses[slot / EXTENT_CHUNKS] + slot % EXTENT_CHUNKS * CHUNK_SIZE);
}
