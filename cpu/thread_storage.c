/* Allocating the threads' storage. It takes no lock, so any step may be interrupted or forked. */
#include "cpu/thread_storage.h"

#include "os/files.h"

#include <string.h>

#define PAGE_SIZE ((uint32_t)1 << THREAD_PAGE_BITS)
#define PAGE_LIMIT 1024u
#define STORAGE_SIZE ((size_t)512)

_Static_assert(THREAD_AREA_COUNT <= STORAGE_SIZE / THREAD_AREA_SIZE, "it holds every area");
_Static_assert(PAGE_SIZE % STORAGE_SIZE == 0, "a thread's areas lie in one page");

char *_Atomic thread_pages[PAGE_LIMIT];
static _Atomic uint32_t next_new_storage = PAGE_SIZE;

/* The first free storage, and above it a count of changes, by which a stale exchange fails. */
static _Atomic uint64_t free_list;

static _Atomic uint32_t *link_of(uint32_t storage)
{
    return (_Atomic uint32_t *)(void *)(thread_storage_address(storage) + THREAD_FREE_LINK_OFFSET);
}

static uint64_t list_after(uint64_t list, uint32_t first)
{
    return ((list >> 32) + 1) << 32 | first;
}

static uint32_t storage_reuse(void)
{
    uint64_t list = free_list;
    while ((uint32_t)list && !atomic_compare_exchange_weak(
                                 &free_list, &list, list_after(list, *link_of((uint32_t)list))))
        continue;
    return (uint32_t)list;
}

static bool page_prepare(uint32_t number)
{
    void *page = NULL;
    char *none = NULL;
    if (number >= PAGE_LIMIT)
        return false;
    if (!thread_pages[number] && os_map_private(PAGE_SIZE, &page) == 0 &&
        !atomic_compare_exchange_strong(&thread_pages[number], &none, page))
        os_unmap(page, PAGE_SIZE);
    return thread_pages[number] != NULL;
}

static uint32_t storage_make(void)
{
    uint32_t storage = next_new_storage;
    while (page_prepare(storage >> THREAD_PAGE_BITS)) {
        if (atomic_compare_exchange_weak(&next_new_storage, &storage, storage + STORAGE_SIZE))
            return storage;
    }
    return 0;
}

bool thread_storage_take(void)
{
    if (!os_local.storage)
        os_local.storage = storage_reuse();
    if (!os_local.storage)
        os_local.storage = storage_make();
    return os_local.storage != 0;
}

void thread_storage_give_back(void)
{
    const uint32_t storage = os_local.storage;
    if (!storage)
        return;
    os_local.storage = 0;
    /* All but the link, which a thread that lost the race for this storage may still be reading. */
    char *areas = thread_storage_address(storage);
    memset(areas, 0, THREAD_FREE_LINK_OFFSET);
    memset(areas + THREAD_AREA_SIZE, 0, STORAGE_SIZE - THREAD_AREA_SIZE);
    uint64_t list = free_list;
    do
        *link_of(storage) = (uint32_t)list;
    while (!atomic_compare_exchange_weak(&free_list, &list, list_after(list, storage)));
}

void thread_areas_each(enum thread_area area, void (*visit)(void *area))
{
    for (uint32_t storage = PAGE_SIZE; storage < next_new_storage; storage += STORAGE_SIZE)
        visit(thread_storage_address(storage) + (size_t)area * THREAD_AREA_SIZE);
}
