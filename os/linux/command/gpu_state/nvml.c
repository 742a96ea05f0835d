/* NVML comes with NVIDIA's driver, and is loaded only once a traced process has opened a GPU. An
 * open NVML can keep a GPU from suspending, so it is shut down whenever the GPU is released. */
#include "os/linux/command/gpu_state/nvml.h"

#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/libraries.h"
#include "os/linux/command/gpu_state/holders.h"

#include <unistd.h>

#define LIBRARY "libnvidia-ml.so.1"

/* The part of nvml.h that is needed. */
enum { SUCCESS = 0, ERROR_NOT_SUPPORTED = 3, ERROR_NOT_FOUND = 6 };
enum { CLOCK_GRAPHICS = 0, CLOCK_MEMORY = 2, TEMPERATURE_GPU = 0 };
enum {
    REASON_IDLE = 0x1,
    REASON_POWER_CAP = 0x4,
    REASON_HARDWARE = 0x8, /* comes with one of the last two, if the cause is known */
    REASON_SYNC_BOOST = 0x10,
    REASON_THERMAL = 0x20,
    REASON_HARDWARE_THERMAL = 0x40,
    REASON_POWER_BRAKE = 0x80,
};

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_temperature {
    unsigned version, sensor;
    int celsius;
};

struct nvml_process_sample {
    unsigned pid;
    unsigned long long time_us;
    unsigned shaders, memory, encoder, decoder; /* percent */
};

/* clang-format off */
#define FUNCTIONS(X) \
    X(Init_v2, void) X(Shutdown, void) \
    X(DeviceGetHandleByPciBusId_v2, const char *, void **) \
    X(DeviceGetName, void *, char *, unsigned) \
    X(DeviceGetClockInfo, void *, unsigned, unsigned *) \
    X(DeviceGetMaxClockInfo, void *, unsigned, unsigned *) \
    X(DeviceGetPowerUsage, void *, unsigned *) \
    X(DeviceGetEnforcedPowerLimit, void *, unsigned *) \
    X(DeviceGetTemperature, void *, unsigned, unsigned *) \
    X(DeviceGetTemperatureV, void *, struct nvml_temperature *) \
    X(DeviceGetCurrentClocksEventReasons, void *, unsigned long long *) \
    X(DeviceGetCurrentClocksThrottleReasons, void *, unsigned long long *) \
    X(DeviceGetMemoryInfo, void *, struct nvml_memory *) \
    X(DeviceGetUtilizationRates, void *, struct nvml_utilization *) \
    X(DeviceGetProcessUtilization, void *, struct nvml_process_sample *, unsigned *, unsigned long long)
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and types. */
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
#define LOAD(name, ...) nvml.name = (int (*)(__VA_ARGS__))os_library_function(LIBRARY, "nvml" #name);
/* NOLINTEND(bugprone-macro-parentheses) */
static struct { FUNCTIONS(DECLARE) } nvml; /* an older or newer library lacks some */
/* clang-format on */

#define CALL(name, ...) (nvml.name && nvml.name(__VA_ARGS__) == SUCCESS)

#define RETRY_NS (10 * NS_PER_S)
/* The driver samples the processes a few times a second at most, and at least once. */
#define ASKING_GAP_NS (200 * NS_PER_MS)
#define LOADS_LAST_NS (1500 * NS_PER_MS)

static bool library_load(void)
{
    if (!nvml.Init_v2) {
        FUNCTIONS(LOAD)
    }
    return nvml.Init_v2 && nvml.Shutdown;
}

/* Starting NVML may wake any of the driver's GPUs. */
static bool are_all_awake(const struct gpu *gpu)
{
    struct text_list folders = {0};
    os_folder_list(PATH_OF("%.*s", (int)(path_name(gpu->folder) - gpu->folder), gpu->folder),
                   "*:*:*.?", &folders);
    bool are_awake = true;
    for (size_t i = 0; i < folders.count; i++)
        are_awake &= gpu_is_awake(folders.items[i]);
    text_list_free(&folders);
    return are_awake;
}

/* NVML gives the ids of the first pid namespace, whose inode is fixed. */
static bool is_in_first_namespace(void)
{
    char link[32] = "";
    return readlink(PATH_OF("%s/proc/self/ns/pid", gpu_root()), link, sizeof link - 1) > 0 &&
           strcmp(link, "pid:[4026531836]") == 0;
}

/* NVML counts its starts, so each GPU has one of its own. */
static bool device_open(struct gpu *gpu, int64_t now_ns)
{
    if (gpu->nvml.device || now_ns < gpu->nvml.retry_ns || !are_all_awake(gpu))
        return gpu->nvml.device;
    const bool is_started = library_load() && nvml.Init_v2() == SUCCESS;
    if (!is_started || !CALL(DeviceGetHandleByPciBusId_v2, gpu->blank.pci, &gpu->nvml.device)) {
        if (is_started)
            nvml.Shutdown();
        gpu->nvml.device = NULL;
        gpu->nvml.retry_ns = now_ns + RETRY_NS;
        return false;
    }
    char name[sizeof gpu->blank.name] = "";
    if (CALL(DeviceGetName, gpu->nvml.device, name, sizeof name - 1))
        memcpy(gpu->blank.name, name, sizeof name);
    gpu->nvml.has_our_pids |= is_in_first_namespace();
    gpu->nvml.asked_ns = 0;
    gpu->limits_due_ns = 0;
    return true;
}

static void release(struct gpu *gpu)
{
    if (gpu->nvml.device)
        nvml.Shutdown();
    gpu->nvml.device = NULL;
}

/* Of several samples of one process, the newest holds. */
static void loads_renew(struct gpu *gpu, const struct nvml_process_sample *samples, size_t count)
{
    gpu->loads.count = 0;
    for (const struct nvml_process_sample *each = samples; each < samples + count; each++) {
        bool is_newest = true;
        for (const struct nvml_process_sample *other = samples; other < samples + count; other++)
            is_newest &= other->pid != each->pid || other->time_us < each->time_us ||
                         (other->time_us == each->time_us && other <= each);
        const struct gpu_holder *holder = map_find(&gpu_holders, NULL, each->pid);
        gpu->nvml.has_our_pids |= holder && holder->is_user;
        const struct gpu_load load = {.pid = (int)each->pid,
                                      .client = each->pid,
                                      .shares = {each->shaders / 100.0},
                                      .has_worked = each->shaders || each->encoder || each->decoder,
                                      .memory_bytes = UNKNOWN,
                                      .evicted_bytes = UNKNOWN};
        if (is_newest)
            ARRAY_APPEND(gpu->loads, load);
    }
}

/* The first answer reaches far back, so it only tells where to go on from. */
static void processes_ask(struct gpu *gpu, int64_t now_ns)
{
    static struct nvml_process_sample samples[1024];
    unsigned given = COUNT_OF(samples), count = 0;
    const int result = nvml.DeviceGetProcessUtilization
                           ? nvml.DeviceGetProcessUtilization(gpu->nvml.device, samples, &given,
                                                              gpu->nvml.newest_us)
                           : ERROR_NOT_SUPPORTED;
    /* Some drivers pad the answer with rubbish, whose times must not be gone on from. */
    for (unsigned i = 0; result == SUCCESS && i < given && i < COUNT_OF(samples); i++) {
        if (!samples[i].pid || samples[i].shaders > 100)
            continue;
        if (samples[i].time_us > gpu->nvml.newest_us)
            gpu->nvml.newest_us = samples[i].time_us;
        samples[count++] = samples[i];
    }
    if (!gpu->nvml.asked_ns || (result != SUCCESS && result != ERROR_NOT_FOUND)) {
        gpu->loads.count = 0;
        gpu->nvml.has_loads = false;
        gpu->nvml.renewed_ns = now_ns;
    } else if (count || now_ns - gpu->nvml.renewed_ns > LOADS_LAST_NS) {
        loads_renew(gpu, samples, count);
        gpu->nvml.has_loads = true;
        gpu->nvml.renewed_ns = now_ns;
    }
    gpu->nvml.asked_ns = now_ns;
}

static void measure_loads(struct gpu *gpu, int64_t now_ns, bool with_others)
{
    (void)with_others;
    const bool is_open = device_open(gpu, now_ns);
    if (is_open && now_ns - gpu->nvml.asked_ns >= ASKING_GAP_NS)
        processes_ask(gpu, now_ns);
    gpu->knows_own_loads = is_open && gpu->nvml.has_loads && gpu->nvml.has_our_pids;
    gpu->knows_other_loads = gpu->knows_own_loads;
    gpu->hides_some_work = is_open; /* light work is 0% */
}

static void read_limits(struct gpu *gpu, struct os_gpu_sample *sample)
{
    void *device = gpu->nvml.device;
    unsigned value;
    if (device && CALL(DeviceGetMaxClockInfo, device, CLOCK_GRAPHICS, &value))
        sample->max_clock_mhz = value;
    if (device && CALL(DeviceGetEnforcedPowerLimit, device, &value))
        sample->power_limit_watts = value / 1e3;
}

/* A clock that the user or the display has set is no throttling, and neither is being idle. */
static unsigned throttling_of(unsigned long long reasons)
{
    if (reasons & REASON_IDLE)
        return OS_THROTTLING_KNOWN;
    const bool has_cause = reasons & (REASON_HARDWARE_THERMAL | REASON_POWER_BRAKE);
    const bool is_other = reasons & (REASON_SYNC_BOOST | (has_cause ? 0u : REASON_HARDWARE));
    return OS_THROTTLING_KNOWN | (is_other ? OS_THROTTLING_OTHER : 0u) |
           (reasons & (REASON_POWER_CAP | REASON_POWER_BRAKE) ? OS_THROTTLING_POWER : 0u) |
           (reasons & (REASON_THERMAL | REASON_HARDWARE_THERMAL) ? OS_THROTTLING_THERMAL : 0u);
}

static void read_sensors(struct gpu *gpu, struct os_gpu_sample *sample)
{
    void *device = gpu->nvml.device;
    unsigned value;
    unsigned long long reasons;
    struct nvml_memory memory;
    struct nvml_utilization utilization;
    struct nvml_temperature temperature = {sizeof temperature | 1u << 24, TEMPERATURE_GPU, 0};
    if (!device)
        return;
    if (CALL(DeviceGetClockInfo, device, CLOCK_GRAPHICS, &value))
        sample->clock_mhz = positive_or_unknown(value);
    if (CALL(DeviceGetClockInfo, device, CLOCK_MEMORY, &value))
        sample->memory_clock_mhz = positive_or_unknown(value);
    if (CALL(DeviceGetPowerUsage, device, &value))
        sample->power_watts = value / 1e3;
    if (CALL(DeviceGetTemperatureV, device, &temperature))
        sample->temperature_celsius = temperature.celsius;
    else if (CALL(DeviceGetTemperature, device, TEMPERATURE_GPU, &value))
        sample->temperature_celsius = value;
    if (CALL(DeviceGetCurrentClocksEventReasons, device, &reasons) ||
        CALL(DeviceGetCurrentClocksThrottleReasons, device, &reasons))
        sample->throttling = throttling_of(reasons);
    if (CALL(DeviceGetUtilizationRates, device, &utilization))
        sample->busy_share = utilization.gpu / 100.0;
    if (CALL(DeviceGetMemoryInfo, device, &memory)) {
        sample->memory_bytes = (double)memory.used;
        sample->total_memory_bytes = (double)memory.total;
    }
}

/* Reading the driver's file about the GPU can wake it, so that waits until it is awake. */
static void describe(struct gpu *gpu)
{
    static const char key[] = "Device Minor:";
    char text[2048];
    if (!gpu_is_awake(gpu->folder))
        return;
    os_text_read(text, sizeof text,
                 PATH_OF("%s/proc/driver/nvidia/gpus/%s/information", gpu_root(), gpu->blank.pci));
    const char *line = strstr(text, key);
    text_list_format(&gpu->nodes, "/dev/nvidia%ld",
                     line ? strtol(line + strlen(key), NULL, 10) : -1);
}

static const char *offers(const struct gpu *gpu)
{
    (void)gpu;
    return "clocks, power, temperature, throttling, memory and usage";
}

static const char *lacks(void)
{
    return library_load() ? NULL : LIBRARY;
}

const struct gpu_driver nvidia_driver = {
    .name = "nvidia",
    .measuring_wakes = true,
    .describe = describe,
    .offers = offers,
    .lacks = lacks,
    .measure_loads = measure_loads,
    .read_limits = read_limits,
    .read_sensors = read_sensors,
    .release = release,
};
