/* The stock of the threads' areas. It takes no lock, so any step may be interrupted or forked. */
#include "cpu/thread_area.h"

#include <string.h>

#define PAGE_SIZE ((uint32_t)1 << THREAD_PAGE_BITS)
#define PAGE_LIMIT 1024u
#define PLACE_SIZE (THREAD_AREA_COUNT * THREAD_AREA_SIZE)

_Static_assert(PAGE_SIZE % PLACE_SIZE == 0, "a thread's areas lie in one page");

char *_Atomic thread_pages[PAGE_LIMIT];
static _Atomic uint32_t next_new_place = PAGE_SIZE;

/* The first free place, and above it a count of changes, by which a stale exchange fails. */
static _Atomic uint64_t free_list;

/* The end of a place's first area holds the next free place. */
#define LINK_OFFSET (THREAD_AREA_SIZE - sizeof(uint32_t))

static _Atomic uint32_t *link_of(uint32_t place)
{
    return (_Atomic uint32_t *)(void *)(thread_place_address(place) + LINK_OFFSET);
}

static uint64_t list_after(uint64_t list, uint32_t first)
{
    return ((list >> 32) + 1) << 32 | first;
}

static uint32_t place_reuse(void)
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

static uint32_t place_make(void)
{
    uint32_t place = next_new_place;
    while (page_prepare(place >> THREAD_PAGE_BITS)) {
        if (atomic_compare_exchange_weak(&next_new_place, &place, place + PLACE_SIZE))
            return place;
    }
    return 0;
}

bool thread_areas_take(void)
{
    if (!os_local.storage)
        os_local.storage = place_reuse();
    if (!os_local.storage)
        os_local.storage = place_make();
    return os_local.storage != 0;
}

void thread_areas_give_back(void)
{
    const uint32_t place = os_local.storage;
    if (!place)
        return;
    os_local.storage = 0;
    /* All but the link, which a thread that lost the race for this place may still be reading. */
    char *areas = thread_place_address(place);
    memset(areas, 0, LINK_OFFSET);
    memset(areas + THREAD_AREA_SIZE, 0, PLACE_SIZE - THREAD_AREA_SIZE);
    uint64_t list = free_list;
    do
        *link_of(place) = (uint32_t)list;
    while (!atomic_compare_exchange_weak(&free_list, &list, list_after(list, place)));
}

void thread_areas_each(enum thread_area area, void (*visit)(void *area))
{
    for (uint32_t place = PAGE_SIZE; place < next_new_place; place += PLACE_SIZE)
        visit(thread_place_address(place) + (size_t)area * THREAD_AREA_SIZE);
}
