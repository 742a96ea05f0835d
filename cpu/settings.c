/* Reading the GPUZONE_ variables. */
#include "cpu/settings.h"

#include "cpu/notice.h"
#include "os/process.h"

struct settings settings = {.detail = DETAIL_PASS, .frames = {1, UINT64_MAX}, .max_snapshots = 10};

#define LOAD(variable, parse, result, forms)                                  \
    do {                                                                      \
        const char *text = os_variable(variable);                             \
        if (text && *text && !parse(text, result))                            \
            notice("%s=%s is ignored: it must be %s", variable, text, forms); \
    } while (0)

void settings_load(void)
{
    /* Any value disables, as it does for Vulkan's loader. */
    settings.disabled = os_variable("GPUZONE_DISABLE") != NULL;
    if (settings.disabled)
        return;
    LOAD("GPUZONE", switch_parse, &settings.start_at_load, SWITCH_FORMS);
    LOAD("GPUZONE_PAUSED", switch_parse, &settings.paused, SWITCH_FORMS);
    LOAD("GPUZONE_DETAIL", detail_parse, &settings.detail, DETAIL_FORMS);
    LOAD("GPUZONE_FRAMES", frame_range_parse, &settings.frames, FRAME_RANGE_FORMS);
    LOAD("GPUZONE_PIPELINE_STATS", switch_parse, &settings.pipeline_statistics, SWITCH_FORMS);
    LOAD("GPUZONE_SHADERS", switch_parse, &settings.shaders, SWITCH_FORMS);
    LOAD("GPUZONE_NO_DISPLAY_TIMING", switch_parse, &settings.no_display_timing, SWITCH_FORMS);
    LOAD("GPUZONE_MAX_SIZE", size_parse, &settings.max_size, SIZE_FORMS);
    LOAD("GPUZONE_KEEP", keep_parse, &settings.keep, KEEP_FORMS);
    LOAD("GPUZONE_ON_HITCH", duration_parse, &settings.hitch_ns, DURATION_FORMS);
    LOAD("GPUZONE_MAX_SNAPSHOTS", count_parse, &settings.max_snapshots, COUNT_FORMS);
    if (settings.hitch_ns && !settings.keep.ns && !settings.keep.bytes)
        settings.keep.ns = KEEP_FOR_HITCHES_NS;
}

void settings_warn_of_unknown(void)
{
    const char *rate = os_variable("GPUZONE_SAMPLE");
    if (rate && *rate && strcmp(rate, "0") != 0)
        notice("GPUZONE_SAMPLE is ignored: only `gpuzone record` can sample");
    for (char **entry = os_environment(); entry && *entry; entry++) {
        if (variable_is_mistyped(*entry))
            notice("%.*s is ignored: there is no such variable", (int)strcspn(*entry, "="), *entry);
    }
}

uint64_t settings_size_limit(void)
{
    bool keep_is_less =
        settings.keep.bytes && (!settings.max_size || settings.keep.bytes < settings.max_size);
    return keep_is_less ? settings.keep.bytes : settings.max_size;
}
