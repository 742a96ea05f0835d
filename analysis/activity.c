/* What a thread does in a CPU zone. */
#include "analysis/activity.h"

#include "analysis/base.h"

#include <fnmatch.h>
#include <string.h>

/* The first that matches. */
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
        if (fnmatch(calls[i].pattern, zone_name, FNM_EXTMATCH) == 0)
            return calls[i].activity;
    return ACTIVITY_WORK;
}

bool is_named_as_wait(const char *zone_name)
{
    enum { MOST_MATCHED = 200 }; /* the pattern takes quadratic time */
    static const char waits[] = "@(*@(wait|sleep|vsync|throttl)*|*@(frame|fps)*@(limit|pacing)*|"
                                "limit*@(frame|fps)*|?(*@(frame|fps)?(?))@(cap|idle|limiter))";
    return strlen(zone_name) <= MOST_MATCHED &&
           fnmatch(waits, zone_name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}
