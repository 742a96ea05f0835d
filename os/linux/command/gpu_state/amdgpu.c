/* The files are those of the driver's amdgpu_pm.c, and the tables those of its kgd_pp_interface.h.
 * Most readings ask the GPU's firmware, and in Linux 6.12 each wakes the GPU. */
#include "os/linux/command/gpu_state/amdgpu.h"

#include "os/command/files.h"
#include "os/linux/command/gpu_state/drm.h"

#define BITS(first, last) ((UINT64_MAX >> (63 - (last))) & (UINT64_MAX << (first)))

/* Of indep_throttle_status. Bits 21, 33 and 46 are about an APU's CPU cores. */
#define POWER_BITS BITS(0, 7)
#define CURRENT_BITS (BITS(16, 20) | BITS(22, 23))
#define HOTSPOT_BIT BITS(36, 36)
#define THERMAL_BITS (BITS(32, 32) | BITS(34, 45) | BITS(47, 47))
#define OTHER_BITS BITS(56, 57)

/* Firmware sets the bits of the hotspot and of power on some GPUs that idle, so each counts only
 * this close to its limit. */
#define HOTSPOT_MARGIN_CELSIUS 15
#define POWER_MARGIN 0.8

/* gpu_metrics starts with its size, its format (1 for a card, above for an APU) and a revision.
 * Revisions of one format are different tables. The firmware leaves all bits set in a field that it
 * does not fill. */
enum {
    V1_HOTSPOT_OFFSET = 6,
    V1_3_THROTTLE_OFFSET = 112,
    V2_2_THROTTLE_OFFSET = 120, /* also in 2.3 and 2.4 */
    V3_0_RESIDENCIES_OFFSET = 228,
};

struct metrics_table {
    uint8_t bytes[4096];
    size_t size;
};

static bool field_get(const struct metrics_table *table, size_t offset, void *field, size_t size)
{
    if (offset + size > table->size)
        return false;
    memcpy(field, table->bytes + offset, size);
    return true;
}

static unsigned throttling_of_status(const struct gpu *gpu, const struct os_gpu_sample *sample,
                                     const struct metrics_table *table, size_t offset)
{
    uint64_t status;
    uint16_t hotspot_celsius;
    if (!field_get(table, offset, &status, sizeof status) || status == UINT64_MAX)
        return 0;
    if (offset == V1_3_THROTTLE_OFFSET &&
        field_get(table, V1_HOTSPOT_OFFSET, &hotspot_celsius, sizeof hotspot_celsius) &&
        hotspot_celsius < gpu->amdgpu.hotspot_limit_celsius - HOTSPOT_MARGIN_CELSIUS)
        status &= ~HOTSPOT_BIT;
    if (!gpu->is_integrated && sample->power_watts < sample->power_limit_watts * POWER_MARGIN)
        status &= ~POWER_BITS;
    return OS_THROTTLING_KNOWN | (status & POWER_BITS ? OS_THROTTLING_POWER : 0u) |
           (status & THERMAL_BITS ? OS_THROTTLING_THERMAL : 0u) |
           (status & CURRENT_BITS ? OS_THROTTLING_CURRENT : 0u) |
           (status & OTHER_BITS ? OS_THROTTLING_OTHER : 0u);
}

/* Each counter runs while its limit is engaged: PROCHOT; SPL, fast and slow PPT; and the heat of
 * the CPU's cores, the GPU and the SoC. */
static unsigned throttling_of_residencies(struct gpu *gpu, const struct metrics_table *table)
{
    static const unsigned reasons[] = {
        OS_THROTTLING_THERMAL, OS_THROTTLING_POWER,  OS_THROTTLING_POWER, OS_THROTTLING_POWER, 0,
        OS_THROTTLING_THERMAL, OS_THROTTLING_THERMAL};
    uint32_t counts[COUNT_OF(reasons)];
    _Static_assert(sizeof counts == sizeof gpu->amdgpu.residencies, "one for each counter");
    if (!field_get(table, V3_0_RESIDENCIES_OFFSET, counts, sizeof counts))
        return 0;
    unsigned throttling = OS_THROTTLING_KNOWN;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        throttling |= counts[i] != gpu->amdgpu.residencies[i] ? reasons[i] : 0;
    memcpy(gpu->amdgpu.residencies, counts, sizeof counts);
    return gpu->sensed_ns ? throttling : 0;
}

/* The other tables have only bits whose meaning differs from chip to chip. */
static unsigned throttling_read(struct gpu *gpu, const struct os_gpu_sample *sample)
{
    struct metrics_table table;
    FILE *file = os_open(PATH_OF("%s/gpu_metrics", gpu->folder), "r");
    if (!file)
        return 0;
    table.size = fread(table.bytes, 1, sizeof table.bytes, file);
    fclose(file);
    struct {
        uint16_t size;
        uint8_t format, revision;
    } header;
    if (!field_get(&table, 0, &header, sizeof header))
        return 0;
    table.size = header.size < table.size ? header.size : table.size;
    if (header.format == 1 && header.revision == 3)
        return throttling_of_status(gpu, sample, &table, V1_3_THROTTLE_OFFSET);
    if (header.format == 2 && header.revision >= 2 && header.revision <= 4)
        return throttling_of_status(gpu, sample, &table, V2_2_THROTTLE_OFFSET);
    return header.format == 3 && header.revision == 0 ? throttling_of_residencies(gpu, &table) : 0;
}

/* An APU's VRAM is a small carve-out, and full in normal use. */
static double memory_read(const struct gpu *gpu, const char *vram, const char *gtt)
{
    return gpu_number(gpu->folder, vram, 1) +
           (gpu->is_integrated ? gpu_number(gpu->folder, gtt, 1) : 0);
}

/* Each line is a level, as in "2: 2526Mhz *". */
static double highest_level_mhz(const struct gpu *gpu)
{
    char text[1024];
    double highest = UNKNOWN;
    os_text_read(text, sizeof text, PATH_OF("%s/pp_dpm_sclk", gpu->folder));
    for (const char *colon = text; (colon = strchr(colon, ':'));)
        highest = fmax(highest, (double)strtol(++colon, NULL, 10));
    return positive_or_unknown(highest);
}

static void read_limits(struct gpu *gpu, struct os_gpu_sample *sample)
{
    sample->max_clock_mhz = highest_level_mhz(gpu);
    sample->power_limit_watts = positive_or_unknown(gpu_number(gpu->hwmon, "power1_cap", 1e6));
    sample->total_memory_bytes = memory_read(gpu, "mem_info_vram_total", "mem_info_gtt_total");
    gpu->amdgpu.hotspot_limit_celsius =
        known_or(positive_or_unknown(gpu_number(gpu->hwmon, "temp2_crit", 1e3)), 110);
}

static double either_sensor(const struct gpu *gpu, const char *first, const char *second,
                            double unit)
{
    const double value = gpu_number(gpu->hwmon, first, unit);
    return isnan(value) ? gpu_number(gpu->hwmon, second, unit) : value;
}

static void read_sensors(struct gpu *gpu, struct os_gpu_sample *sample)
{
    sample->clock_mhz = positive_or_unknown(gpu_number(gpu->hwmon, "freq1_input", 1e6));
    sample->memory_clock_mhz = positive_or_unknown(gpu_number(gpu->hwmon, "freq2_input", 1e6));
    sample->power_watts = either_sensor(gpu, "power1_average", "power1_input", 1e6);
    sample->temperature_celsius = either_sensor(gpu, "temp1_input", "temp2_input", 1e3);
    sample->busy_share = gpu_number(gpu->folder, "gpu_busy_percent", 100);
    sample->memory_bytes = memory_read(gpu, "mem_info_vram_used", "mem_info_gtt_used");
    sample->throttling = throttling_read(gpu, sample);
}

static void describe(struct gpu *gpu)
{
    char name[sizeof gpu->blank.name];
    drm_describe(gpu);
    /* Only an APU has the voltage of a north bridge, and only a card a clock of its memory. */
    gpu->is_integrated =
        gpu_has_file(gpu->hwmon, "in1_input") ||
        (gpu_has_file(gpu->hwmon, "freq1_input") && !gpu_has_file(gpu->hwmon, "freq2_input"));
    if (os_text_read(name, sizeof name, PATH_OF("%s/product_name", gpu->folder)) && name[0])
        memcpy(gpu->blank.name, name, sizeof name);
}

static const char *offers(const struct gpu *gpu)
{
    return gpu->hwmon ? "clocks, power, temperature, memory and usage" : "memory and usage";
}

/* Its fdinfo times a job from when it is put on the ring. */
const struct gpu_driver amdgpu_driver = {
    .name = "amdgpu",
    .counts_waiting = true,
    .describe = describe,
    .offers = offers,
    .measure_loads = drm_measure_loads,
    .read_limits = read_limits,
    .read_sensors = read_sensors,
    .release = drm_release,
};
