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

#define LEAST_PAUSE_NS (100 * NS_PER_MS)
#define MOST_PAUSE_NS NS_PER_S
#define PAUSE_PER_COST 100
#define REST_NS (15 * NS_PER_S)
#define LIMITS_GAP_NS (5 * NS_PER_S)
#define LEAST_NAMED_SHARE 0.1

static ARRAY(struct gpu) gpus;

static void gpu_add(const struct gpu_driver *driver, const char *folder)
{
    struct gpu gpu = {driver, gpus.count, text_format("%s", folder),
                      .blank = {.clock_mhz = UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN}};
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
}

void os_gpus_describe(struct text_list *lines)
{
    gpus_complete();
    for (EACH_GPU(gpu))
        text_list_format(lines, "%s at %s: %s", gpu->driver->name, gpu->blank.pci,
                         gpu->driver->offers(gpu));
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

static bool is_held_by(const struct gpu *gpu, uint64_t client, int pid)
{
    for (size_t i = 0; i < gpu->loads.count; i++)
        if (gpu->loads.items[i].client == client && gpu->loads.items[i].pid == pid)
            return true;
    return false;
}

static bool is_first_of_client(const struct gpu *gpu, const struct gpu_load *load)
{
    const struct gpu_load *first = gpu->loads.items;
    while (first->client != load->client)
        first++;
    return first == load;
}

/* That of the busier class: the two overlap, so their sum would count some time twice. */
static double share_of(const double shares[ENGINE_CLASS_COUNT])
{
    return fmin(fmax(shares[ENGINE_GRAPHICS], shares[ENGINE_COMPUTE]), 1);
}

static double sum_of_known(double sum, double value)
{
    return isnan(value) ? sum : known_or(sum, 0) + value;
}

static void shares_fill(const struct gpu *gpu, struct os_gpu_sample *sample)
{
    double own[ENGINE_CLASS_COUNT] = {0}, others[ENGINE_CLASS_COUNT] = {0},
           all[ENGINE_CLASS_COUNT] = {0};
    const struct gpu_load *busiest = NULL;
    for (size_t i = 0; i < gpu->loads.count; i++) {
        const struct gpu_load *load = &gpu->loads.items[i];
        if (!is_first_of_client(gpu, load))
            continue;
        const bool is_own = is_held_by(gpu, load->client, sample->pid);
        for (size_t each = 0; each < ENGINE_CLASS_COUNT; each++) {
            (is_own ? own : others)[each] += load->shares[each];
            all[each] += load->shares[each];
        }
        if (is_own) {
            sample->own_memory_bytes = sum_of_known(sample->own_memory_bytes, load->memory_bytes);
            sample->evicted_bytes = sum_of_known(sample->evicted_bytes, load->evicted_bytes);
        } else if (!busiest || share_of(load->shares) > share_of(busiest->shares)) {
            busiest = load;
        }
    }
    /* Where work may be hidden, a share of 0 would be a claim. */
    if (gpu->knows_own_loads && (share_of(own) > 0 || !gpu->hides_some_work))
        sample->own_share = share_of(own);
    if (!gpu->knows_other_loads)
        return;
    sample->others_share = share_of(others);
    sample->busy_share = known_or(sample->busy_share, share_of(all));
    if (busiest && share_of(busiest->shares) >= LEAST_NAMED_SHARE)
        os_text_read(sample->other_process, sizeof sample->other_process,
                     PATH_OF("%s/proc/%d/comm", gpu_root(), busiest->pid));
}

static void samples_give(struct gpu *gpu, int64_t now_ns,
                         void (*take)(const struct os_gpu_sample *))
{
    if (now_ns >= gpu->limits_due_ns) {
        gpu->driver->read_limits(gpu, &gpu->blank);
        gpu->limits_due_ns = now_ns + LIMITS_GAP_NS;
    }
    struct os_gpu_sample common = gpu->blank;
    common.start_ns = gpu->measured_ns;
    common.end_ns = now_ns;
    gpu->driver->read_sensors(gpu, &common);
    for (MAP_EACH(gpu_holder, user, &gpu_holders)) {
        if (!gpu->measured_ns || !is_using(user, gpu, now_ns))
            continue;
        struct os_gpu_sample sample = common;
        sample.pid = user->pid;
        shares_fill(gpu, &sample);
        take(&sample);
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

static void gpu_sample(struct gpu *gpu, int64_t now_ns, void (*take)(const struct os_gpu_sample *))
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
        samples_give(gpu, now_ns, take);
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

int64_t os_gpus_sample(const struct os_gpu_user *users, size_t count, int64_t now_ns,
                       void (*take)(const struct os_gpu_sample *sample))
{
    if (count)
        gpus_complete();
    holders_renew_users(users, count, gpus.items, gpus.count, now_ns);
    for (EACH_GPU(gpu)) {
        if (gpu->sensed_ns && map_count(&gpu->clients))
            holders_renew_others(gpus.items, gpus.count, now_ns);
    }
    /* The first readings of a GPU include starting its library, which is no guide to the next. */
    int64_t cost_ns = 0;
    for (EACH_GPU(gpu)) {
        const bool is_first = !gpu->measured_ns;
        const uint64_t before_ns = os_thread_cpu_ns();
        if (is_to_be_read(gpu, now_ns))
            gpu_sample(gpu, now_ns, take);
        cost_ns += is_first ? 0 : (int64_t)(os_thread_cpu_ns() - before_ns);
    }
    const int64_t pause_ns = cost_ns * PAUSE_PER_COST;
    return pause_ns < LEAST_PAUSE_NS  ? LEAST_PAUSE_NS
           : pause_ns > MOST_PAUSE_NS ? MOST_PAUSE_NS
                                      : pause_ns;
}
