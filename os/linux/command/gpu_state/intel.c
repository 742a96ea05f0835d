/* i915 and xe tell the same of the first GT, which runs the shaders, under different names. Only
 * cards have a hwmon. */
#include "os/linux/command/gpu_state/intel.h"

#include "os/linux/command/gpu_state/drm.h"

#define XE_FREQUENCIES "tile0/gt0/freq0/"

/* `status` is a file, and `prefix` starts the name of each reason's. */
static unsigned throttling_read(const char *folder, const char *status, const char *prefix)
{
    static const struct {
        const char *name;
        unsigned reason;
    } reasons[] = {
        {"pl1", OS_THROTTLING_POWER},
        {"pl2", OS_THROTTLING_POWER},
        {"psys_pl1", OS_THROTTLING_POWER},
        {"psys_pl2", OS_THROTTLING_POWER},
        {"psys_crit", OS_THROTTLING_POWER},
        {"pwrbrk", OS_THROTTLING_POWER},
        {"pl4", OS_THROTTLING_CURRENT},
        {"vr_tdc", OS_THROTTLING_CURRENT},
        {"iccmax", OS_THROTTLING_CURRENT},
        {"thermal", OS_THROTTLING_THERMAL},
        {"prochot", OS_THROTTLING_THERMAL},
        {"ratl", OS_THROTTLING_THERMAL},
        {"vr_thermalert", OS_THROTTLING_THERMAL},
        {"soc_thermal", OS_THROTTLING_THERMAL},
        {"soc_avg_thermal", OS_THROTTLING_THERMAL},
        {"mem_thermal", OS_THROTTLING_THERMAL},
        {"vr_thermal", OS_THROTTLING_THERMAL},
    };
    const double is_throttled = gpu_number(folder, status, 1);
    if (!(is_throttled > 0))
        return isnan(is_throttled) ? 0U : (unsigned)OS_THROTTLING_KNOWN;
    unsigned found = 0;
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (gpu_number(folder, PATH_OF("%s%s", prefix, reasons[i].name), 1) > 0)
            found |= reasons[i].reason;
    return OS_THROTTLING_KNOWN | (found ? found : OS_THROTTLING_OTHER);
}

/* Of the first of the files that has a number above 0. Under xe, channel 1 is the card and channel
 * 2 the package. */
static double first_sensor(const struct gpu *gpu, const char *const *names, double unit)
{
    double value = UNKNOWN;
    for (; *names && isnan(value); names++)
        value = positive_or_unknown(gpu_number(gpu->hwmon, *names, unit));
    return value;
}
#define FIRST_SENSOR(gpu, unit, ...) first_sensor(gpu, (const char *[]){__VA_ARGS__, NULL}, unit)

static void hwmon_read(struct gpu *gpu, struct os_gpu_sample *sample)
{
    const double energy_uj = FIRST_SENSOR(gpu, 1, "energy1_input", "energy2_input");
    if (gpu->sensed_ns && energy_uj >= gpu->intel.energy_uj)
        sample->power_watts =
            (energy_uj - gpu->intel.energy_uj) * 1e3 / (double)(sample->end_ns - gpu->sensed_ns);
    gpu->intel.energy_uj = energy_uj;
    sample->temperature_celsius = FIRST_SENSOR(gpu, 1e3, "temp1_input", "temp2_input");
}

/* The sustained limit; or else that of bursts. */
static double power_limit_watts(const struct gpu *gpu)
{
    return FIRST_SENSOR(gpu, 1e6, "power1_max", "power2_max", "power1_cap", "power2_cap");
}

static void i915_read_limits(struct gpu *gpu, struct os_gpu_sample *sample)
{
    sample->max_clock_mhz = positive_or_unknown(gpu_number(gpu->card, "gt_RP0_freq_mhz", 1));
    sample->power_limit_watts = power_limit_watts(gpu);
}

/* The clock reads as 0 while the GT sleeps. */
static void i915_read_sensors(struct gpu *gpu, struct os_gpu_sample *sample)
{
    const char *card = gpu->card;
    const double mhz = gpu_number(card, "gt/gt0/rps_act_freq_mhz", 1);
    sample->clock_mhz =
        positive_or_unknown(isnan(mhz) ? gpu_number(card, "gt_act_freq_mhz", 1) : mhz);
    sample->throttling =
        throttling_read(card, "gt/gt0/throttle_reason_status", "gt/gt0/throttle_reason_");
    hwmon_read(gpu, sample);
}

static void xe_read_limits(struct gpu *gpu, struct os_gpu_sample *sample)
{
    sample->max_clock_mhz =
        positive_or_unknown(gpu_number(gpu->folder, XE_FREQUENCIES "rp0_freq", 1));
    sample->power_limit_watts = power_limit_watts(gpu);
}

static void xe_read_sensors(struct gpu *gpu, struct os_gpu_sample *sample)
{
    sample->clock_mhz = positive_or_unknown(gpu_number(gpu->folder, XE_FREQUENCIES "act_freq", 1));
    sample->throttling = throttling_read(gpu->folder, XE_FREQUENCIES "throttle/status",
                                         XE_FREQUENCIES "throttle/reason_");
    hwmon_read(gpu, sample);
}

static void describe(struct gpu *gpu)
{
    drm_describe(gpu);
    gpu->card = gpu_first_entry(PATH_OF("%s/drm", gpu->folder), "card*");
}

static const char *offers(const struct gpu *gpu)
{
    return gpu->hwmon ? "clock, power, throttling and usage" : "clock, throttling and usage";
}

const struct gpu_driver i915_driver = {
    .name = "i915",
    .describe = describe,
    .offers = offers,
    .measure_loads = drm_measure_loads,
    .read_limits = i915_read_limits,
    .read_sensors = i915_read_sensors,
    .release = drm_release,
};

/* Its fdinfo reads the GPU's timestamp. */
const struct gpu_driver xe_driver = {
    .name = "xe",
    .measuring_wakes = true,
    .describe = describe,
    .offers = offers,
    .measure_loads = drm_measure_loads,
    .read_limits = xe_read_limits,
    .read_sensors = xe_read_sensors,
    .release = drm_release,
};
