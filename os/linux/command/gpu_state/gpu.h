/* A GPU in sysfs, what each driver's module does for it, and reading its small files. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GPU_STATE_GPU_H
#define GPUZONE_OS_LINUX_COMMAND_GPU_STATE_GPU_H

#include "base/map.h"
#include "os/command/gpu_state.h"
#include "os/common.h"

#include <math.h>

#define UNKNOWN ((double)NAN)

/* Shares count the engines that run shaders. Those for video and for copies work beside them. */
enum engine_class { ENGINE_GRAPHICS, ENGINE_COMPUTE, ENGINE_CLASS_COUNT };

/* What one process did through one client of a GPU, since the round before. A client that several
 * processes hold is listed for each. */
struct gpu_load {
    int pid;
    uint64_t client;
    double shares[ENGINE_CLASS_COUNT];
    bool has_worked; /* on any engine */
    double memory_bytes, evicted_bytes;
    bool is_traced; /* set when the shares are summed */
};

struct gpu {
    const struct gpu_driver *driver;
    size_t index;
    char *folder;
    char *hwmon, *card;     /* folders, or NULL */
    struct text_list nodes; /* in /dev */
    bool is_integrated;

    /* Set by a measuring of its loads. */
    ARRAY(struct gpu_load) loads;
    bool knows_own_loads, knows_other_loads;
    bool hides_some_work; /* a process with no load may use it all the same */
    struct map clients;   /* of DRM */
    bool had_others;      /* those include other processes' */

    struct os_gpu_sample blank; /* its address, name and limits; the rest is unknown */
    int64_t measured_ns;        /* in the round before, or 0 */
    int64_t sensed_ns;          /* the same, for its sensors */
    int64_t limits_due_ns;
    int64_t wanted_ns; /* when it was last in use, or a look at it began; or 0 */
    int64_t rest_until_ns;

    union {
        struct {
            double hotspot_limit_celsius;
            uint32_t residencies[7];
        } amdgpu;
        struct {
            double energy_uj;
        } intel;
        struct {
            void *device; /* NULL while NVML is closed */
            uint64_t newest_us;
            int64_t asked_ns, renewed_ns, retry_ns;
            bool has_loads, has_our_pids;
        } nvml;
    };
};

/* Only the first three functions and `release` may be called while the GPU is suspended. */
struct gpu_driver {
    const char *name;     /* the kernel's */
    bool measuring_wakes; /* measuring the loads is enough to keep the GPU from suspending */
    bool counts_waiting;  /* a load includes the time that its work waited behind others' */
    void (*describe)(struct gpu *gpu);
    const char *(*offers)(const struct gpu *gpu);
    const char *(*lacks)(void); /* a library that is needed and missing. Either may be NULL */
    void (*measure_loads)(struct gpu *gpu, int64_t now_ns, bool with_others);
    void (*read_limits)(struct gpu *gpu, struct os_gpu_sample *sample);
    /* gpu->sensed_ns is that of the reading before, if differences from it can be used. */
    void (*read_sensors)(struct gpu *gpu, struct os_gpu_sample *sample);
    void (*release)(struct gpu *gpu); /* lets go of all that measuring holds */
};

/* What precedes /sys and /proc: nothing, unless a test gives stand-ins for them. */
const char *gpu_root(void);

/* The number in a file, divided by `unit`. Unknown if there is none, or `folder` is NULL. */
double gpu_number(const char *folder, const char *name, double unit);

/* The first entry of the folder that matches, to be freed; or NULL. */
char *gpu_first_entry(const char *folder, const char *pattern);

bool gpu_has_file(const char *folder, const char *name);

/* By the device's folder. Neither touches the device. */
bool gpu_is_awake(const char *folder);
bool gpu_may_suspend(const char *folder);

static inline double known_or(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

/* For files in which 0 stands for "none" or "asleep". */
static inline double positive_or_unknown(double value)
{
    return value > 0 ? value : UNKNOWN;
}

#endif
