/* Which drivers and layers the benchmarks run on. */
#ifndef BENCH_DRIVERS_H
#define BENCH_DRIVERS_H

#include <limits.h>

/* A file of the build, wherever that has been moved. */
void bench_built_path(char path[PATH_MAX], const char *relative);

/* For this process and its children: GPUZONE_TEST_ICD, or else SwiftShader if it is installed,
 * since lavapipe takes 70 us to execute a timestamp. Under GPUZONE_TEST_SYSTEM_DRIVERS the loader
 * chooses. */
void bench_choose_vulkan_driver(void);

/* For a program that this process will exec: the build tree's layers, writing to `trace`. */
void bench_turn_layers_on(const char *trace);
void bench_turn_vulkan_layer_on(const char *trace);

#endif
