/* The recorder only maps the pool: giving it room takes calls that a sandbox may forbid. */
#include "cli/record/drain/extents.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#define MAX_EXTENTS 4096u

static struct {
    int descriptor;
    uint32_t count;
    char *addresses[MAX_EXTENTS];
} extents;

static int extent_add(void)
{
    const off_t offset = (off_t)extents.count * (off_t)EXTENT_SIZE;
    const int error = extents.count == MAX_EXTENTS
                          ? EFBIG
                          : posix_fallocate(extents.descriptor, offset, EXTENT_SIZE);
    if (error)
        return error;
    void *address =
        mmap(NULL, EXTENT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, extents.descriptor, offset);
    if (address == MAP_FAILED)
        return errno;
    extents.addresses[extents.count++] = address;
    __atomic_store_n(&extents_header()->remote.extents_reserved, extents.count, __ATOMIC_RELAXED);
    return 0;
}

int extents_open(int descriptor)
{
    extents.descriptor = descriptor;
    return extent_add();
}

struct pool_header *extents_header(void)
{
    return (void *)extents.addresses[0];
}

void extents_keep_ahead(void)
{
    struct pool_remote *remote = &extents_header()->remote;
    const uint32_t wanted = __atomic_load_n(&remote->extents_wanted, __ATOMIC_RELAXED);
    int error = 0;
    while (wanted && extents.count <= wanted && !error)
        error = extent_add();
    __atomic_store_n(&remote->reserve_error, error == EINTR ? 0 : (uint32_t)error,
                     __ATOMIC_RELAXED);
}

uint32_t extents_slot_count(void)
{
    return extents.count * EXTENT_CHUNKS;
}

struct chunk_header *extents_chunk(uint32_t slot)
{
    return (void *)(extents.addresses[slot / EXTENT_CHUNKS] + slot % EXTENT_CHUNKS * CHUNK_SIZE);
}
