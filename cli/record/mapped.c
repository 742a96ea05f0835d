/* Reads /proc/PID/maps, and knows loaders, drivers and layers by their files' names. */
#include "cli/record/mapped.h"

#include "cli/common/base.h"
#include "format/mailbox.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(GPU_API_VULKAN == 0 && GPU_API_OPENCL == 2, "a role plus an API is a role");

/* The first match holds. */
static const struct known_file {
    const char *pattern;
    unsigned role;
} known_files[] = {
    {"libgpuzone.so*", ROLE_RECORDER},
    {"libVkLayer_gpuzone*", ROLE_LAYER + GPU_API_VULKAN},
    {"libgpuzone-opencl*", ROLE_LAYER + GPU_API_OPENCL},
    {"libgpuzone-opengl*", ROLE_LAYER + GPU_API_OPENGL},

    {"libvulkan.so*", ROLE_LOADER + GPU_API_VULKAN},
    {"libvulkan_*", ROLE_DRIVER + GPU_API_VULKAN},
    {"libvk_swiftshader*", ROLE_DRIVER + GPU_API_VULKAN},
    {"amdvlk*", ROLE_DRIVER + GPU_API_VULKAN},
    {"libnvidia-glvkspirv*", ROLE_NVIDIA_VULKAN},

    {"libGLdispatch.so*", ROLE_LOADER + GPU_API_OPENGL},
    {"libGL.so.1.7.0", ROLE_LOADER + GPU_API_OPENGL},
    {"libEGL.so.1.1.0", ROLE_LOADER + GPU_API_OPENGL},
    {"libGLX_*", ROLE_DRIVER + GPU_API_OPENGL},
    {"libEGL_*", ROLE_EGL_DRIVER},
    {"libOSMesa*", ROLE_OWN_OPENGL},
    {"libGLESv2.so", ROLE_OWN_OPENGL}, /* ANGLE; an installed one has a version */
    {"libGL.so*", ROLE_OPENGL_LIBRARY},
    {"libEGL.so*", ROLE_OPENGL_LIBRARY},
    {"*_dri.so", ROLE_MESA_DRIVER},
    {"libgallium*", ROLE_MESA_DRIVER},

    {"libOpenCL.so*", ROLE_LOADER + GPU_API_OPENCL},
    {"libpocl.so*", ROLE_DRIVER + GPU_API_OPENCL},
    {"libnvidia-opencl*", ROLE_DRIVER + GPU_API_OPENCL},
    {"libamdocl*", ROLE_DRIVER + GPU_API_OPENCL},
    {"libigdrcl*", ROLE_DRIVER + GPU_API_OPENCL},
    {"libintelocl*", ROLE_DRIVER + GPU_API_OPENCL},
    {"libRusticlOpenCL*", ROLE_DRIVER + GPU_API_OPENCL},
    {"libMesaOpenCL*", ROLE_DRIVER + GPU_API_OPENCL},

    {"libcuda.so*", ROLE_OTHER_API},
    {"libamdhip64*", ROLE_OTHER_API},
    {"libze_intel_gpu*", ROLE_OTHER_API},
    {"*_drv_video.so", ROLE_OTHER_API},
    {"ld[-.]*so*", ROLE_DYNAMIC_LINKER},
};

/* These are whole paths. */
static const struct known_file known_places[] = {
    {"/dev/dri/*", ROLE_DEVICE},
    {"/dev/nvidia*", ROLE_DEVICE},
    {"/dev/kfd", ROLE_DEVICE},
    {"/dev/mali*", ROLE_DEVICE},
    {"/dev/kgsl*", ROLE_DEVICE},
    {"/dev/dxg", ROLE_DEVICE},
    {"*/gpuzone-*/relays-*", ROLE_RELAY},
    {"*/" POOLS_FOLDER_PREFIX "*/*", ROLE_SHARED_MEMORY},
};

/* ROLE_COUNT if it has none. A library that is not executable is only being read, as by a linker.
 */
static unsigned role_of(const char *path, bool is_executable)
{
    for (size_t i = 0; i < COUNT_OF(known_places); i++)
        if (fnmatch(known_places[i].pattern, path, 0) == 0)
            return known_places[i].role;
    for (size_t i = 0; is_executable && i < COUNT_OF(known_files); i++)
        if (fnmatch(known_files[i].pattern, basename(path), 0) == 0)
            return known_files[i].role;
    return ROLE_COUNT;
}

enum mapped_news mapped_update(struct mapped *mapped, pid_t pid)
{
    char *line = text_format("/proc/%d/maps", pid);
    size_t capacity = strlen(line);
    FILE *maps = fopen(line, "re");
    enum mapped_news news = !maps && errno == EACCES ? MAPPED_FORBIDDEN : MAPPED_SAME;
    /* "START-END rwxp OFFSET DEVICE INODE PATH" */
    while (maps && getline(&line, &capacity, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        const unsigned role =
            path ? role_of(path, line[strcspn(line, " ") + 3] == 'x') : ROLE_COUNT;
        if (role < ROLE_COUNT && !mapped->paths[role]) {
            mapped->paths[role] = text_format("%s", path);
            news = MAPPED_MORE;
        }
    }
    if (maps)
        fclose(maps);
    free(line);
    return news;
}

void mapped_free(struct mapped *mapped)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        free(mapped->paths[role]);
}

unsigned mapped_roles(const struct mapped *mapped)
{
    unsigned roles = 0;
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        roles |= mapped->paths[role] ? 1u << role : 0;
    return roles;
}

static const char *glvnd_vendor(const struct mapped *mapped)
{
    const char *glx = mapped->paths[ROLE_DRIVER + GPU_API_OPENGL];
    return glx ? glx : mapped->paths[ROLE_EGL_DRIVER];
}

unsigned mapped_alike_apis(const struct mapped *mapped)
{
    const char *vendor = glvnd_vendor(mapped);
    const bool are_alike = vendor && strstr(basename(vendor), "_nvidia") &&
                           mapped->paths[ROLE_LOADER + GPU_API_VULKAN];
    return are_alike ? 1u << GPU_API_VULKAN | 1u << GPU_API_OPENGL : 0;
}

const char *mapped_driver(const struct mapped *mapped, enum gpu_api api)
{
    char *const *paths = mapped->paths;
    const bool has_glvnd = paths[ROLE_LOADER + GPU_API_OPENGL];
    const char *vendor = glvnd_vendor(mapped);
    const bool vendor_is_vulkan =
        mapped_alike_apis(mapped) && (paths[ROLE_NVIDIA_VULKAN] || !has_glvnd);
    if (api == GPU_API_VULKAN && vendor_is_vulkan)
        return vendor;
    if (api != GPU_API_OPENGL)
        return paths[ROLE_DRIVER + api];
    if (vendor && !vendor_is_vulkan)
        return vendor;
    if (paths[ROLE_OWN_OPENGL])
        return paths[ROLE_OWN_OPENGL];
    return has_glvnd ? NULL : paths[ROLE_OPENGL_LIBRARY];
}
