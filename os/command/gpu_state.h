/* The state of the machine's GPUs, read from outside the processes that use them. It never wakes a
 * GPU, and lets an idle one fall asleep. A reading may be slow, or hang with its GPU. One thread.
 */
#ifndef GPUZONE_OS_COMMAND_GPU_STATE_H
#define GPUZONE_OS_COMMAND_GPU_STATE_H

#include "base/text.h"

#include <stdint.h>

enum os_throttling {
    OS_THROTTLING_KNOWN = 1, /* alone: there is none */
    OS_THROTTLING_POWER = 2,
    OS_THROTTLING_THERMAL = 4,
    OS_THROTTLING_CURRENT = 8,
    OS_THROTTLING_OTHER = 16,
};

/* One GPU, as one process sees it. A double is NaN if it is not known. */
struct os_gpu_sample {
    int pid;
    int64_t start_ns, end_ns;
    char pci[20];
    char name[96];          /* of the product, or else of the driver */
    char other_process[16]; /* the busiest, if its share is large */
    unsigned throttling;    /* a sum of enum os_throttling */
    double clock_mhz, max_clock_mhz, memory_clock_mhz;
    double power_watts, power_limit_watts;
    double temperature_celsius;
    double memory_bytes, total_memory_bytes, own_memory_bytes, evicted_bytes;
    double busy_share, own_share, others_share;
};

struct os_gpu_user {
    int pid;
    int64_t submitted_ns; /* when it was last known to submit work to any GPU; or 0 */
};

struct os_gpu_round {
    const struct os_gpu_user *users;
    size_t user_count;
    int ancestor; /* neither its descendants nor the users count among the other processes */
    int64_t (*now_ns)(void);
    void (*take)(const struct os_gpu_sample *sample);
};

/* Lists the GPUs whose drivers are known, and touches none of them. False if there are none. */
bool os_gpus_find(void);
void os_gpus_forget(void);

struct os_gpu_offer {
    const char *driver, *pci;
    const char *quantities;     /* in words */
    const char *lacked_library; /* or NULL */
};

/* False if not so many were found. The texts last until the GPUs are forgotten. */
bool os_gpu_describe(size_t index, struct os_gpu_offer *offer);

/* Gives a sample of each GPU that each user has used lately. A sample covers the time since the
 * round before. Returns how long to pause, so that sampling stays cheap. */
int64_t os_gpus_sample(const struct os_gpu_round *round);

#endif
