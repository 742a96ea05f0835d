/* Submits are seen by standing in for ioctl(). Syncs are seen by a debug message that is queued
 * before each call: if it arrives before that call has returned, the call has waited for it. */
#include "tests/opengl/meters.h"

#include "samples/opengl/headless.h"

#include <asm/ioctl.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DRM_IOCTL_TYPE = 'd', DRM_GET_CAP = 0x0c, DRM_AMDGPU_CS = 0x44 };
enum { DRM_CAP_PRIME = 5, DRM_PRIME_CAP_EXPORT = 2 };

static atomic_uint submits, syncs;
static atomic_uint running_call; /* 0: none */

__attribute__((visibility("default"))) int ioctl(int descriptor, unsigned long request, ...);

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    const int result =
        ((__typeof__(&ioctl))dlsym(RTLD_NEXT, "ioctl"))(descriptor, request, argument);
    if (_IOC_TYPE(request) != DRM_IOCTL_TYPE)
        return result;
    submits += _IOC_NR(request) == DRM_AMDGPU_CS;
    /* GBM makes windows only where buffers can be exported, which the stand-in kernel denies. */
    uint64_t *capability_and_value = argument;
    if (_IOC_NR(request) == DRM_GET_CAP && capability_and_value[0] == DRM_CAP_PRIME)
        capability_and_value[1] |= DRM_PRIME_CAP_EXPORT;
    return result;
}

unsigned meter_submits(void)
{
    return submits;
}

static bool first_thread_sleeps(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/stat", "r");
    REQUIRE(file && fgets(line, sizeof line, file));
    fclose(file);
    return strstr(line, ") S ") != NULL;
}

/* glthread may get to a message early by itself. It is then held until the call either returns or
 * goes to sleep on it. */
static bool call_waits_for_this_thread(unsigned call)
{
    for (unsigned asleep = 0; asleep < 5 && running_call == call; usleep(100))
        asleep = first_thread_sleeps() ? asleep + 1 : 0;
    return running_call == call;
}

static void on_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                       const GLchar *text, const void *unused)
{
    (void)source, (void)severity, (void)length, (void)unused;
    if (type == GL_DEBUG_TYPE_ERROR)
        headless_fail(text, __FILE__, __LINE__);
    if (type == GL_DEBUG_TYPE_MARKER && running_call == id &&
        (gettid() == getpid() || call_waits_for_this_thread(id)))
        syncs++;
}

void meter_attach(void)
{
    glDebugMessageCallback(on_message, NULL);
    glEnable(GL_DEBUG_OUTPUT);
}

void meter_call_begin(void)
{
    static unsigned last_call;
    glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_MARKER, ++last_call,
                         GL_DEBUG_SEVERITY_HIGH, 1, "m");
    running_call = last_call;
}

void meter_call_end(void)
{
    running_call = 0;
}

unsigned meter_syncs(void)
{
    return syncs;
}
