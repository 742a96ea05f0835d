/* A stand-in for libnvidia-ml.so.1, which answers from the files in nvml/PCI-ADDRESS/ of the
 * stand-in machine, in NVML's units. A call whose file is missing is not supported.
 *
 *     name, clock, max_clock, memory_clock, power, power_limit, temperature, reasons, utilization,
 *     memory_total, memory_used      one value each
 *     old_temperature, old_reasons   for the deprecated calls
 *     processes                      lines of "PID PERCENT [TIME]"; a PID may be "traced"
 *     hang, crash                    if there, reading the power does so
 *
 * nvml/starts holds the number of starts that have not been shut down, and `readings` of a GPU has
 * a byte for each reading of its power. Where NVIDIA's header is on the include path, the compiler
 * checks these definitions against it. */
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#if __has_include(<nvml.h>)
#include <nvml.h>
#else
#include "tests/gpu_state/nvml_types.h"
#endif

struct nvmlDevice_st {
    char pci[32];
};

static int starts;

static FILE *file_open(const char *folder, const char *name, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/nvml/%s/%s", getenv("GPUZONE_TEST_GPU_ROOT"), folder, name);
    return fopen(path, mode);
}

static nvmlReturn_t text_get(const char *folder, const char *name, char *text, unsigned size)
{
    if (starts <= 0)
        abort();
    FILE *file = file_open(folder, name, "re");
    if (!file)
        return NVML_ERROR_NOT_SUPPORTED;
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
    return NVML_SUCCESS;
}

static nvmlReturn_t long_get(const char *folder, const char *name, unsigned long long *value)
{
    char text[32];
    const nvmlReturn_t result = text_get(folder, name, text, sizeof text);
    *value = result == NVML_SUCCESS ? strtoull(text, NULL, 0) : 12345;
    return result;
}

static nvmlReturn_t number_get(nvmlDevice_t device, const char *name, unsigned *value)
{
    unsigned long long wide;
    const nvmlReturn_t result = long_get(device->pci, name, &wide);
    *value = (unsigned)wide;
    return result;
}

static bool has_file(const char *folder, const char *name)
{
    return long_get(folder, name, &(unsigned long long){0}) == NVML_SUCCESS;
}

static nvmlReturn_t starts_add(int change)
{
    FILE *file = file_open(".", "starts", "we");
    if (!file)
        return NVML_ERROR_DRIVER_NOT_LOADED;
    fprintf(file, "%d", starts += change);
    fclose(file);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return starts_add(1);
}

nvmlReturn_t nvmlShutdown(void)
{
    return starts_add(-1);
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pci, nvmlDevice_t *device)
{
    static struct nvmlDevice_st devices[8];
    static unsigned count;
    if (!has_file(pci, "name"))
        return NVML_ERROR_NOT_FOUND;
    *device = &devices[count++ % 8];
    snprintf((*device)->pci, sizeof(*device)->pci, "%s", pci);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
    const nvmlReturn_t result = text_get(device->pci, "name", name, size);
    name[strcspn(name, "\n")] = '\0';
    return result;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz)
{
    if (type != NVML_CLOCK_GRAPHICS && type != NVML_CLOCK_MEM)
        return NVML_ERROR_INVALID_ARGUMENT;
    return number_get(device, type == NVML_CLOCK_MEM ? "memory_clock" : "clock", mhz);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz)
{
    return type == NVML_CLOCK_GRAPHICS ? number_get(device, "max_clock", mhz)
                                       : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts)
{
    const bool crashes = has_file(device->pci, "crash"), hangs = has_file(device->pci, "hang");
    FILE *readings = file_open(device->pci, "readings", "ae");
    if (readings) {
        fputc(hangs ? 'h' : crashes ? 'c' : '.', readings);
        fclose(readings);
    }
    if (crashes)
        raise(SIGKILL);
    if (hangs)
        pause();
    return number_get(device, "power", milliwatts);
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *milliwatts)
{
    return number_get(device, "power_limit", milliwatts);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius)
{
    return sensor == NVML_TEMPERATURE_GPU ? number_get(device, "old_temperature", celsius)
                                          : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *temperature)
{
    if (temperature->version != nvmlTemperature_v1 ||
        temperature->sensorType != NVML_TEMPERATURE_GPU)
        return NVML_ERROR_INVALID_ARGUMENT;
    return number_get(device, "temperature", (unsigned *)&temperature->temperature);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long *bits)
{
    return long_get(device->pci, "reasons", bits);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *bits)
{
    return long_get(device->pci, "old_reasons", bits);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    long_get(device->pci, "memory_used", &memory->used);
    const nvmlReturn_t result = long_get(device->pci, "memory_total", &memory->total);
    memory->free = memory->total - memory->used;
    return result;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
    utilization->memory = 11;
    return number_get(device, "utilization", &utilization->gpu);
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device,
                                             nvmlProcessUtilizationSample_t *samples,
                                             unsigned *count, unsigned long long last_seen_us)
{
    static unsigned long long now_us = 1700000000000000;
    char text[1024], *rest = text;
    unsigned long long traced;
    if (text_get(device->pci, "processes", text, sizeof text) != NVML_SUCCESS)
        return NVML_ERROR_NOT_SUPPORTED;
    long_get("../traced", "pid", &traced);
    const unsigned room = *count;
    *count = 0;
    now_us += 200000;
    for (char *line; *count < room && (line = strsep(&rest, "\n")) && strchr(line, ' ');) {
        const unsigned pid = (unsigned)(*line == 't' ? traced : strtoul(line, NULL, 10));
        const unsigned percent = (unsigned)strtoul(strchr(line, ' '), &line, 10);
        const unsigned long long time_us = *line ? strtoull(line, NULL, 10) : now_us;
        if (time_us > last_seen_us)
            samples[(*count)++] = (nvmlProcessUtilizationSample_t){
                .pid = pid, .timeStamp = time_us, .smUtil = percent, .memUtil = 7};
    }
    return *count ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}
