/* Tells the loaders, through their variables. */
#include "bench/drivers.h"

#include "bench/measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void bench_choose_vulkan_driver(void)
{
    static const char swiftshader[] = "/usr/lib/chromium/vk_swiftshader_icd.json";
    const char *manifest = getenv("GPUZONE_TEST_ICD");
    if (manifest || (!getenv("GPUZONE_TEST_SYSTEM_DRIVERS") && access(swiftshader, R_OK) == 0))
        setenv("VK_ICD_FILENAMES", manifest ? manifest : swiftshader, 1);
}

void bench_built_path(char path[PATH_MAX], const char *relative)
{
    const char *moved_build = getenv("GPUZONE_TEST_BUILD");
    snprintf(path, PATH_MAX, "%s/%s", moved_build ? moved_build : BENCH_FOLDER "/..", relative);
}

/* Puts a file of the build first in a list, if it was built. */
static void prepend_built(const char *variable, const char *relative, const char *default_list)
{
    char path[PATH_MAX];
    bench_built_path(path, relative);
    if (access(path, R_OK) != 0)
        return;
    const char *rest = getenv(variable);
    if (!rest || !*rest)
        rest = default_list;
    char *list;
    if (asprintf(&list, "%s%s%s", path, *rest ? ":" : "", rest) < 0)
        bench_fail("out of memory");
    setenv(variable, list, 1);
    free(list);
}

void bench_turn_vulkan_layer_on(const char *trace)
{
    setenv("GPUZONE", "1", 1);
    setenv("GPUZONE_OUTPUT", trace, 1);
    prepend_built("XDG_DATA_DIRS", "share", "/usr/local/share:/usr/share");
}

void bench_turn_layers_on(const char *trace)
{
    bench_turn_vulkan_layer_on(trace);
    prepend_built("LD_PRELOAD", "lib/libgpuzone-opengl.so", "");
    prepend_built("OPENCL_LAYERS", "lib/libgpuzone-opencl.so", "");
}
