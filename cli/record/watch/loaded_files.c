/* Knows loaders, drivers and layers by their files' names. */
#include "cli/record/watch/loaded_files.h"

#include "format/mailbox.h"
#include "os/command/opengl.h"
#include "os/command/processes.h"
#include "os/command/text.h"

#include <errno.h>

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
static const struct known_file known_paths[] = {
    {"/dev/dri/*", ROLE_DEVICE},       {"/dev/nvidia*", ROLE_DEVICE},
    {"/dev/kfd", ROLE_DEVICE},         {"/dev/mali*", ROLE_DEVICE},
    {"/dev/kgsl*", ROLE_DEVICE},       {"/dev/dxg", ROLE_DEVICE},
    {RELAY_PATHS_PATTERN, ROLE_RELAY}, {"*/" POOLS_FOLDER_PREFIX "*/*", ROLE_POOL_FOLDER},
};

/* ROLE_COUNT if it has none. A library that is not executable is only read, as by a linker. */
static unsigned role_of(const char *path, bool is_executable)
{
    for (size_t i = 0; i < COUNT_OF(known_paths); i++)
        if (os_pattern_matches(known_paths[i].pattern, path, 0))
            return known_paths[i].role;
    for (size_t i = 0; is_executable && i < COUNT_OF(known_files); i++)
        if (os_pattern_matches(known_files[i].pattern, path_name(path), 0))
            return known_files[i].role;
    return ROLE_COUNT;
}

enum loaded_change loaded_files_update(struct loaded_files *loaded, int pid)
{
    struct os_mappings each = os_mappings_open(pid);
    enum loaded_change change = each.error == EACCES ? LOADED_FORBIDDEN : LOADED_SAME;
    while (os_mappings_next(&each)) {
        const unsigned role = each.path ? role_of(each.path, each.is_executable) : ROLE_COUNT;
        if (role < ROLE_COUNT && !loaded->paths[role]) {
            loaded->paths[role] = text_format("%s", each.path);
            change = LOADED_MORE;
        }
    }
    return change;
}

void loaded_files_free(struct loaded_files *loaded)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        free(loaded->paths[role]);
}

unsigned loaded_files_roles(const struct loaded_files *loaded)
{
    unsigned roles = 0;
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        roles |= loaded->paths[role] ? 1u << role : 0;
    return roles;
}

static const char *glvnd_vendor(const struct loaded_files *loaded)
{
    const char *glx = loaded->paths[ROLE_DRIVER + GPU_API_OPENGL];
    return glx ? glx : loaded->paths[ROLE_EGL_DRIVER];
}

unsigned loaded_files_alike_apis(const struct loaded_files *loaded)
{
    const char *vendor = glvnd_vendor(loaded);
    const bool are_alike = vendor && strstr(path_name(vendor), "_nvidia") &&
                           loaded->paths[ROLE_LOADER + GPU_API_VULKAN];
    return are_alike ? 1u << GPU_API_VULKAN | 1u << GPU_API_OPENGL : 0;
}

const char *loaded_files_driver(const struct loaded_files *loaded, enum gpu_api api)
{
    char *const *paths = loaded->paths;
    const bool has_glvnd = paths[ROLE_LOADER + GPU_API_OPENGL];
    const char *vendor = glvnd_vendor(loaded);
    const bool vendor_is_vulkan =
        loaded_files_alike_apis(loaded) && (paths[ROLE_NVIDIA_VULKAN] || !has_glvnd);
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
