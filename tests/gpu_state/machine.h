/* A stand-in for a machine with GPUs: a folder with the files that their drivers have in /sys and
 * /proc, in the formats of Linux 6.12 and 7.2, and with those that steer the stand-in for NVML.
 *
 *     const char *machine = machine_create();
 *     const struct fake_gpu gpu = machine_add_nvidia(machine, "0000:01:00.0", 0);
 *     put(gpu.sensors, "clock", "900");
 *     command_add(&command, path_of_gpuzone(), "record", "--");
 *     command_add_gpu_user(&command, machine);
 *     command_add(&command, "vkcube"); */
#ifndef TESTS_GPU_STATE_MACHINE_H
#define TESTS_GPU_STATE_MACHINE_H

#include "tests/support/command.h"

#define MIB 1048576.0

/* Ids that no real process has. */
enum { COMPOSITOR_PID = 5000001, MINER_PID, HELPER_PID };

/* Stands for the process of command_add_gpu_user(), in place of its pid. */
enum { TRACED = 0 };

struct fake_gpu {
    const char *machine;
    const char *driver, *pci;
    const char *node;    /* in /dev */
    const char *folder;  /* in /sys */
    const char *sensors; /* its hwmon; or its files for NVML, which nvml.c lists */
};

const char *machine_create(void);

/* Each is awake, and its sensors have the values that machine.c lists. `number` is that of its
 * node.
 */
struct fake_gpu machine_add_amdgpu(const char *machine, const char *pci, int number);
struct fake_gpu machine_add_i915(const char *machine, const char *pci, int number);
struct fake_gpu machine_add_xe(const char *machine, const char *pci, int number);
struct fake_gpu machine_add_nvidia(const char *machine, const char *pci, int number);

/* Replaces a file at once, and makes the folders above it. The first adds a newline. */
TEST_PRINTF(3) void put(const char *folder, const char *name, const char *format, ...);
void put_bytes(const char *folder, const char *name, const void *bytes, size_t size);
/* Removes a file, or a folder with all in it. */
void take_away(const char *folder, const char *name);

void process_add(const char *machine, int pid, const char *name);
void process_open(const char *machine, int pid, int descriptor, const char *path);
void process_end(const char *machine, int pid);

/* Opens the GPU there unless it is open, and sets the driver's own lines of its fdinfo. */
TEST_PRINTF(5)
void client_put(const struct fake_gpu *gpu, int pid, int descriptor, int client, const char *format,
                ...);

/* Lets the command see this machine's GPUs. */
void command_use_machine(struct command *command, const char *machine);
/* The same, and adds a wrapper that makes the program after it the process TRACED. That has every
 * NVIDIA GPU open. */
void command_add_gpu_user(struct command *command, const char *machine);

/* The stand-in for libnvidia-ml.so.1. */
const char *path_of_nvml(void);

/* Watches a folder. The second gives the names of the files that were read since, one on a line. */
int reads_watch(const char *folder);
const char *reads_take(int watch);

#endif
