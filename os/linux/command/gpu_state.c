/* os/command/gpu_state.h on Linux: which GPUs are read when, and whose each sample is.
 *
 * Reading a GPU's sensors counts as using it, which wakes it or keeps it awake. So they are read
 * only while a traced process has work there. Where even finding that out counts as use, a GPU that
 * showed none is left alone for longer than it takes to suspend. */
#include "os/command/gpu_state.h"

#include "os/clocks.h"
#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/linux/command/gpu_state/amdgpu.h"
#include "os/linux/command/gpu_state/holders.h"
#include "os/linux/command/gpu_state/intel.h"
#include "os/linux/command/gpu_state/nvml.h"
#include "os/linux/command/gpu_state/shares.h"

#define LEAST_PAUSE_NS (100 * NS_PER_MS)
#define MOST_PAUSE_NS NS_PER_S
#define PAUSE_PER_COST 100
#define REST_NS (15 * NS_PER_S)
#define LIMITS_GAP_NS (5 * NS_PER_S)

static ARRAY(struct gpu) gpus;

static void gpu_add(const struct gpu_driver *driver, const char *folder)
{
    struct gpu gpu = {driver, gpus.count, .folder = text_format("%s", folder)};
    struct os_gpu_sample *blank = &gpu.blank;
    blank->clock_mhz = blank->max_clock_mhz = blank->memory_clock_mhz = UNKNOWN;
    blank->power_watts = blank->power_limit_watts = blank->temperature_celsius = UNKNOWN;
    blank->memory_bytes = blank->total_memory_bytes = UNKNOWN;
    blank->own_memory_bytes = blank->evicted_bytes = UNKNOWN;
    blank->busy_share = blank->own_share = blank->others_share = UNKNOWN;
    snprintf(gpu.blank.pci, sizeof gpu.blank.pci, "%s", path_name(folder));
    snprintf(gpu.blank.name, sizeof gpu.blank.name, "%s", driver->name);
    ARRAY_APPEND(gpus, gpu);
}

bool os_gpus_find(void)
{
    static const struct gpu_driver *const drivers[] = {&amdgpu_driver, &i915_driver, &xe_driver,
                                                       &nvidia_driver};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        struct text_list folders = {0};
        os_folder_list(PATH_OF("%s/sys/bus/pci/drivers/%s", gpu_root(), drivers[i]->name),
                       "*:*:*.?", &folders);
        for (size_t j = 0; j < folders.count; j++)
            gpu_add(drivers[i], folders.items[j]);
        text_list_free(&folders);
    }
    return gpus.count;
}

#define EACH_GPU(gpu)                         \
    struct gpu *(gpu) = gpus.items;           \
    (gpu) && (gpu) < gpus.items + gpus.count; \
    (gpu)++

/* A GPU has no nodes until its driver has described it. */
static void gpus_complete(void)
{
    for (EACH_GPU(gpu)) {
        if (!gpu->nodes.count && !gpu->hwmon && !gpu->card)
            gpu->driver->describe(gpu);
    }
}

static void gpu_release(struct gpu *gpu)
{
    gpu->driver->release(gpu);
    gpu->measured_ns = gpu->sensed_ns = gpu->wanted_ns = 0;
}

void os_gpus_forget(void)
{
    for (EACH_GPU(gpu)) {
        gpu_release(gpu);
        text_list_free(&gpu->nodes);
        free(gpu->loads.items);
        free(gpu->folder);
        free(gpu->hwmon);
        free(gpu->card);
    }
    free(gpus.items);
    memset(&gpus, 0, sizeof gpus);
    holders_forget();
    shares_forget();
}

bool os_gpu_describe(size_t index, struct os_gpu_offer *offer)
{
    if (index >= gpus.count)
        return false;
    gpus_complete();
    const struct gpu *gpu = &gpus.items[index];
    *offer = (struct os_gpu_offer){gpu->driver->name, gpu->blank.pci, gpu->driver->offers(gpu),
                                   gpu->driver->lacks ? gpu->driver->lacks() : NULL};
    return true;
}

static bool has_worked_elsewhere(const struct gpu_holder *user, const struct gpu *gpu)
{
    for (size_t i = 0; i < user->worked_ns.count; i++)
        if (user->worked_ns.items[i] && i != gpu->index)
            return true;
    return false;
}

/* A process opens every GPU to list them, so that alone proves nothing. */
static bool is_using(struct gpu_holder *user, const struct gpu *gpu, int64_t now_ns)
{
    if (!user->is_user || !holder_has(user, gpu))
        return false;
    const int64_t worked_ns = *ARRAY_AT(user->worked_ns, gpu->index);
    return (worked_ns && now_ns - worked_ns < LATELY_NS) ||
           (gpu->hides_some_work && user->submitted_ns && now_ns - user->submitted_ns < LATELY_NS &&
            !has_worked_elsewhere(user, gpu));
}

static void samples_give(struct gpu *gpu, const struct os_gpu_round *round, int64_t now_ns)
{
    if (now_ns >= gpu->limits_due_ns) {
        gpu->driver->read_limits(gpu, &gpu->blank);
        gpu->limits_due_ns = now_ns + LIMITS_GAP_NS;
    }
    struct os_gpu_sample common = gpu->blank;
    common.start_ns = gpu->measured_ns;
    common.end_ns = now_ns;
    gpu->driver->read_sensors(gpu, &common);
    shares_fill_common(gpu, round->ancestor, &common);
    for (MAP_EACH(gpu_holder, user, &gpu_holders)) {
        if (gpu->measured_ns < user->since_ns || !is_using(user, gpu, now_ns))
            continue;
        struct os_gpu_sample sample = common;
        sample.pid = user->pid;
        shares_fill_own(gpu, &sample);
        round->take(&sample);
    }
}

/* A rest ends early if the GPU has slept since, or a process that may mean it submits again. */
static bool is_to_be_read(struct gpu *gpu, int64_t now_ns)
{
    bool is_held = false;
    for (MAP_EACH(gpu_holder, user, &gpu_holders)) {
        if (!user->is_user || !holder_has(user, gpu))
            continue;
        is_held = true;
        if (user->has_resumed && !has_worked_elsewhere(user, gpu))
            gpu->rest_until_ns = 0;
    }
    if (is_held && gpu_is_awake(gpu->folder))
        return now_ns >= gpu->rest_until_ns;
    gpu->rest_until_ns = 0;
    gpu_release(gpu);
    return false;
}

static void gpu_sample(struct gpu *gpu, const struct os_gpu_round *round, int64_t now_ns)
{
    gpu->driver->measure_loads(gpu, now_ns, gpu->sensed_ns != 0);
    for (size_t i = 0; i < gpu->loads.count && gpu->knows_own_loads; i++) {
        struct gpu_holder *user = map_find(&gpu_holders, NULL, (uint64_t)gpu->loads.items[i].pid);
        if (user && user->is_user && gpu->loads.items[i].has_worked)
            *ARRAY_AT(user->worked_ns, gpu->index) = now_ns;
    }
    bool is_in_use = false;
    for (MAP_EACH(gpu_holder, user, &gpu_holders))
        is_in_use |= is_using(user, gpu, now_ns);
    if (is_in_use)
        samples_give(gpu, round, now_ns);
    gpu->measured_ns = now_ns;
    gpu->sensed_ns = is_in_use ? now_ns : 0;
    if (is_in_use || !gpu->wanted_ns)
        gpu->wanted_ns = now_ns;
    if (now_ns - gpu->wanted_ns >= LATELY_NS && gpu->driver->measuring_wakes &&
        gpu_may_suspend(gpu->folder)) {
        gpu->rest_until_ns = now_ns + REST_NS;
        gpu_release(gpu);
    }
}

int64_t os_gpus_sample(const struct os_gpu_round *round)
{
    if (round->user_count)
        gpus_complete();
    holders_renew_users(round->users, round->user_count, gpus.items, gpus.count, round->now_ns());
    for (EACH_GPU(gpu)) {
        if (gpu->sensed_ns && map_count(&gpu->clients))
            holders_renew_others(gpus.items, gpus.count, round->now_ns());
    }
    /* The first readings of a GPU include starting its library, which is no guide to the next. */
    int64_t cost_ns = 0;
    for (EACH_GPU(gpu)) {
        const bool is_first = !gpu->measured_ns;
        const uint64_t before_ns = os_thread_cpu_ns();
        /* A share is divided by the time between two readings, and all above may have been slow. */
        const int64_t now_ns = round->now_ns();
        if (is_to_be_read(gpu, now_ns))
            gpu_sample(gpu, round, now_ns);
        cost_ns += is_first ? 0 : (int64_t)(os_thread_cpu_ns() - before_ns);
    }
    const int64_t pause_ns = cost_ns * PAUSE_PER_COST;
    return pause_ns < LEAST_PAUSE_NS  ? LEAST_PAUSE_NS
           : pause_ns > MOST_PAUSE_NS ? MOST_PAUSE_NS
                                      : pause_ns;
}
