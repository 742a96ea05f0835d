/* Each trim frees what has not been touched since the one before. */
#include "gpu/vulkan/idle_memory.h"

#include "gpu/vulkan/submission.h"

#define TRIM_GAP_NS (200 * NS_PER_MS)

/* Some megabytes of queries and submissions. */
#define BURST_COUNT 8192u

void idle_memory_expect(struct device *device)
{
    atomic_bool *is_expected = &device->idle_memory.is_expected;
    if (!*is_expected && !atomic_exchange(is_expected, true))
        poller_expect_work(&device->collector.poller);
}

/* Submissions hold recordings, and those hold queries. Returns how much it freed. */
static size_t device_trim(struct device *device)
{
    size_t count = 0;
    for (size_t i = 0; i < device->queues.count; i++)
        count += submissions_trim(device->queues.items[i]);
    for (uint32_t i = 0; i < device->family_count; i++) {
        recording_pools_trim(&device->families[i]);
        count += queries_trim(&device->families[i]);
    }
    return count;
}

bool idle_memory_free(struct device *device)
{
    struct idle_memory *idle = &device->idle_memory;
    if (idle->is_expected && atomic_exchange(&idle->is_expected, false))
        idle->trims_owed = 2;
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns - idle->last_trim_ns < TRIM_GAP_NS)
        return idle->trims_owed;
    idle->last_trim_ns = now_ns;
    idle->trims_owed -= idle->trims_owed > 0;
    /* Only a software driver has its queries in the heap, which keeps them once they are freed. A
     * game on a hardware GPU is spared the pause. */
    if (device_trim(device) >= BURST_COUNT && device->is_software)
        os_heap_trim();
    return idle->trims_owed;
}
