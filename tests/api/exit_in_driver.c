/* `exit_in_driver driver|sleep`: a signal handler calls exit() while the thread is there. A
 * finished GPU zone is waiting to be collected. */
#include "samples/opengl/headless.h"

#include <gpuzone/gpu.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void on_signal(int number)
{
    (void)number;
    exit(0);
}

static void sleep_until_signal(void)
{
    sigset_t alarm_only, before;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm_only, &before);
    raise(SIGALRM);
    sigsuspend(&before);
}

static void on_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                       const GLchar *text, const void *context)
{
    (void)source, (void)type, (void)id, (void)severity, (void)length, (void)text, (void)context;
    sleep_until_signal();
}

int main(int argc, char **argv)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    headless_open(PROFILE_CORE, 16, EGL_NO_CONTEXT);
    gpu_zone_begin(GPUZONE_GL, "clear");
    glClear(GL_COLOR_BUFFER_BIT);
    gpu_zone_end(GPUZONE_GL);
    glFinish();
    if (argc == 2 && strcmp(argv[1], "sleep") == 0)
        sleep_until_signal();
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(on_message, NULL);
    glEnable(0); /* an error */
    return 1;
}
