/* os/command/gpu_files.h on Linux, with inotify. */
#include "os/command/gpu_files.h"

#include "os/common.h"

#include <glob.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

/* What a process opens on its way to a GPU, whichever variables it has. */
#define GPU_FILES                                                                                 \
    "{/usr/lib{,32,64,/x86_64-linux-gnu,/i386-linux-gnu,/aarch64-linux-gnu}/"                     \
    "lib{vulkan.so.1,OpenCL.so.1,GLdispatch.so.0,GLX_mesa.so.0,GLX_nvidia.so.0,OSMesa.so.8,cuda." \
    "so.1},"                                                                                      \
    "/usr/share/{vulkan/{icd.d,implicit_layer.d},glvnd/egl_vendor.d},/etc/OpenCL/vendors,"        \
    "/dev/{dri/renderD*,nvidiactl,kfd}}"

bool os_gpu_file_watch_open(struct os_gpu_file_watch *watch, const char *recorder_path)
{
    *watch = (struct os_gpu_file_watch){.stop = eventfd(0, EFD_CLOEXEC)};
    watch->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    watch->may_have_opened_gpu = watch->events < 0;
    glob_t files = {0};
    glob(GPU_FILES, GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const int number = inotify_add_watch(watch->events, files.gl_pathv[i], IN_OPEN);
        watch->last = number > watch->last ? number : watch->last;
    }
    globfree(&files);
    watch->recorder = inotify_add_watch(watch->events, recorder_path, IN_OPEN);
    return watch->stop >= 0;
}

bool os_gpu_file_watch_read(struct os_gpu_file_watch *watch)
{
    _Alignas(struct inotify_event) char events[4096];
    bool has_any = false;
    for (ssize_t size; (size = read(watch->events, events, sizeof events)) > 0; has_any = true) {
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const void *)next;
            watch->may_have_opened_gpu |= event->wd != watch->recorder;
            watch->has_opened_recorder |= event->wd == watch->recorder;
            next += sizeof *event + event->len;
        }
    }
    return has_any;
}

/* A process cannot end until the kernel has freed its watches, which takes some timer ticks. */
void os_gpu_file_watch_end(struct os_gpu_file_watch *watch)
{
    os_gpu_file_watch_read(watch);
    for (int number = 1; number <= watch->last; number++)
        inotify_rm_watch(watch->events, number);
    inotify_rm_watch(watch->events, watch->recorder);
}

bool os_gpu_file_watch_wait(const struct os_gpu_file_watch *watch, int64_t ns, bool until_opening)
{
    struct pollfd events[] = {{.fd = watch->stop, .events = POLLIN},
                              {.fd = watch->events, .events = POLLIN}};
    const struct timespec limit = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    ppoll(events, until_opening ? 2 : 1, &limit, NULL);
    return !events[0].revents;
}

void os_gpu_file_watch_stop(const struct os_gpu_file_watch *watch)
{
    eventfd_write(watch->stop, 1);
}
