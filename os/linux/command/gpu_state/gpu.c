/* Reads the small files of sysfs. */
#include "os/linux/command/gpu_state/gpu.h"

#include "os/command/files.h"
#include "os/command/folders.h"

const char *gpu_root(void)
{
    const char *root = getenv("GPUZONE_TEST_GPU_ROOT");
    return root ? root : "";
}

double gpu_number(const char *folder, const char *name, double unit)
{
    char text[32], *end;
    if (!folder || !os_text_read(text, sizeof text, PATH_OF("%s/%s", folder, name)))
        return UNKNOWN;
    const long long number = strtoll(text, &end, 10);
    return end == text || *end ? UNKNOWN : (double)number / unit;
}

char *gpu_first_entry(const char *folder, const char *pattern)
{
    struct text_list paths = {0};
    os_folder_list(folder, pattern, &paths);
    char *first = paths.count ? text_format("%s", paths.items[0]) : NULL;
    text_list_free(&paths);
    return first;
}

bool gpu_has_file(const char *folder, const char *name)
{
    return folder && os_can_read(PATH_OF("%s/%s", folder, name));
}

/* A kernel without runtime power management has no such file, or says "unsupported". */
bool gpu_is_awake(const char *folder)
{
    char status[16];
    os_text_read(status, sizeof status, PATH_OF("%s/power/runtime_status", folder));
    return !status[0] || strcmp(status, "active") == 0 || strcmp(status, "unsupported") == 0;
}

bool gpu_may_suspend(const char *folder)
{
    char control[16];
    os_text_read(control, sizeof control, PATH_OF("%s/power/control", folder));
    return strcmp(control, "auto") == 0;
}
