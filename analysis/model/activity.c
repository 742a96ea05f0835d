/* The table of API calls by name. A new API's waits, submits and compiles are added here. */
#include "analysis/model/activity.h"

#include "os/command/text.h"

/* The first row that matches counts. */
static const struct {
    const char *pattern;
    enum activity activity;
} calls[] = {
    {"vk@(QueuePresent|AcquireNextImage|WaitForPresent)*", ACTIVITY_PRESENT},
    {"@(glX|egl)SwapBuffers*", ACTIVITY_PRESENT},
    {"first draw after swap", ACTIVITY_FIRST_DRAW},
    {"@(glX|egl)Make?(Context)Current*", ACTIVITY_FIRST_DRAW},
    {"vk@(WaitForFences|WaitSemaphores|QueueWaitIdle|DeviceWaitIdle)*", ACTIVITY_FENCE},
    {"@(gl|cl)Finish", ACTIVITY_FENCE},
    {"@(gl|egl)ClientWaitSync*", ACTIVITY_FENCE},
    {"@(glXWaitGL|eglWaitGL|eglWaitClient|clWaitForEvents|clEnqueueWrite*|clEnqueueSVMMemcpy)",
     ACTIVITY_FENCE},
    {"@(vkGetQueryPoolResults|clEnqueue@(Read|Map|SVMMap)*)", ACTIVITY_READ_BACK},
    {"gl@(Read?(n)Pixels|Get*Tex*Image|Get*BufferSubData|Map*Buffer|GetQueryObject)*",
     ACTIVITY_READ_BACK},
    {"vkCreate@(*Pipelines|Shader)*", ACTIVITY_COMPILE},
    {"vkDeferredOperationJoinKHR", ACTIVITY_COMPILE},
    {"gpuzone --shaders", ACTIVITY_CAPTURE},
    {"gl@(CompileShader|LinkProgram|ProgramBinary|SpecializeShader|CreateShaderProgram)*",
     ACTIVITY_COMPILE},
    {"glGet@(Program|Shader|ObjectParameter)iv*", ACTIVITY_COMPILE},
    {"cl@(Build|Compile|Link)Program", ACTIVITY_COMPILE},
    {"@(vkQueueSubmit*|vkQueueBindSparse|glFlush|clFlush|clEnqueue*)", ACTIVITY_SUBMIT},
    {"@(vk|gl|egl|cl)[[:upper:]]*", ACTIVITY_CALL},
};

enum activity activity_of(const char *zone_name)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (os_pattern_matches(calls[i].pattern, zone_name, OS_PATTERN_GROUPS))
            return calls[i].activity;
    return ACTIVITY_WORK;
}

const char *api_of_call(const char *call)
{
    return call[0] == 'v' ? "vulkan" : call[0] == 'c' ? "opencl" : "opengl";
}

uint64_t zone_number(const struct trace_zone *zone, const char *key)
{
    for (size_t i = 0; i < zone->argument_count; i++) {
        const struct trace_argument *argument = &zone->arguments[i];
        if (argument->type != TRACE_STRING && strcmp(argument->key, key) == 0)
            return argument->type == TRACE_DOUBLE ? argument->double_value > 0
                                                  : argument->unsigned_value;
    }
    return 0;
}

const char *zone_text(const struct trace_zone *zone, const char *key)
{
    for (size_t i = 0; i < zone->argument_count; i++)
        if (zone->arguments[i].type == TRACE_STRING && strcmp(zone->arguments[i].key, key) == 0)
            return zone->arguments[i].string_value;
    return NULL;
}

enum activity activity_of_zone(struct activity_cache *cache, const struct trace_zone *zone)
{
    uint8_t *known = ARRAY_AT(cache->by_site, zone->site->index);
    if (!*known)
        *known = (uint8_t)(activity_of(zone->site->name) + 1);
    const enum activity activity = (enum activity)(*known - 1);
    const bool is_transfer =
        activity_waits_for_device(activity) && strncmp(zone->site->name, "clEnqueue", 9) == 0;
    return is_transfer && !zone_number(zone, "blocking") ? ACTIVITY_SUBMIT : activity;
}

bool is_named_as_wait(const char *zone_name)
{
    enum { MOST_MATCHED = 200 }; /* the pattern takes quadratic time */
    static const char waits[] = "@(*@(wait|sleep|vsync|throttl)*|*@(frame|fps)*@(limit|pacing)*|"
                                "limit*@(frame|fps)*|?(*@(frame|fps)?(?))@(cap|idle|limiter))";
    return strlen(zone_name) <= MOST_MATCHED &&
           os_pattern_matches(waits, zone_name, OS_PATTERN_GROUPS | OS_PATTERN_ANY_CASE);
}
