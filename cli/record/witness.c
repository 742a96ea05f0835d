/* Decides when to look: often after news and then ever less, and at once when a GPU API's loader or
 * gpuzone's library is opened. The looks are held to a share of one core. */
#include "cli/record/witness.h"

#include "cli/record/sample/common.h"

#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE_NS = 100 * 1000,
    CALM_PAUSE_NS = 250 * 1000 * 1000,
    /* Time per CPU time, at the least: once all is calm, and however much news there is. */
    CALM_THRIFT = 200,
    BUSY_THRIFT = 20,
    SPARE_CPU_NS = 100 * 1000 * 1000, /* that may be used beyond that */
};

/* What a process opens on its way to a GPU, whichever variables it has. */
#define GPU_FILES                                                                                 \
    "{/usr/lib{,32,64,/x86_64-linux-gnu,/i386-linux-gnu,/aarch64-linux-gnu}/"                     \
    "lib{vulkan.so.1,OpenCL.so.1,GLdispatch.so.0,GLX_mesa.so.0,GLX_nvidia.so.0,OSMesa.so.8,cuda." \
    "so.1},"                                                                                      \
    "/usr/share/{vulkan/{icd.d,implicit_layer.d},glvnd/egl_vendor.d},/etc/OpenCL/vendors,"        \
    "/dev/{dri/renderD*,nvidiactl,kfd}}"

struct witness {
    struct sightings sightings;
    int openings; /* inotify, which tells of every process on the machine, and not which; or -1 */
    int recorder_watch;
    int stop;
    pthread_t thread;
    bool has_thread;
    pid_t program;
    const char *name;
};

static void watch_files(struct witness *witness)
{
    glob_t files = {0};
    glob(GPU_FILES, GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        inotify_add_watch(witness->openings, files.gl_pathv[i], IN_OPEN);
    globfree(&files);

    char *prefix = layers_prefix();
    char *recorder = text_format("%s/bin/" CLI_LIB_FROM_BIN "/" CLI_SONAME, prefix);
    witness->recorder_watch = inotify_add_watch(witness->openings, recorder, IN_OPEN);
    free(recorder);
    free(prefix);
}

struct witness *witness_open(const char *parts_folder)
{
    struct witness *witness = allocated(calloc(1, sizeof *witness));
    witness->sightings.parts_folder = parts_folder;
    witness->stop = eventfd(0, EFD_CLOEXEC);
    witness->openings = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    witness->sightings.may_have_missed_some = witness->openings < 0;
    watch_files(witness);
    return witness;
}

/* True if there were any. */
static bool take_openings(struct witness *witness)
{
    _Alignas(struct inotify_event) char events[4096];
    bool has_any = false;
    for (ssize_t size; (size = read(witness->openings, events, sizeof events)) > 0;) {
        has_any = true;
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const void *)next;
            witness->sightings.may_have_missed_some |= event->wd != witness->recorder_watch;
            witness->sightings.was_recorder_opened |= event->wd == witness->recorder_watch;
            next += sizeof *event + event->len;
        }
    }
    return has_any;
}

/* False if it is time to stop. */
static bool pause_for(const struct witness *witness, int64_t ns, bool until_opening)
{
    struct pollfd events[] = {{.fd = witness->stop, .events = POLLIN},
                              {.fd = witness->openings, .events = POLLIN}};
    const struct timespec limit = {(time_t)(ns / (int64_t)NS_PER_S),
                                   (long)(ns % (int64_t)NS_PER_S)};
    ppoll(events, until_opening ? 2 : 1, &limit, NULL);
    return !events[0].revents;
}

static int64_t now_ns(void)
{
    return (int64_t)clock_ns(CLOCK_MONOTONIC);
}

static void *watch(void *context)
{
    struct witness *witness = context;
    int64_t news_ns = now_ns();
    int64_t paid_ns = 0; /* when the CPU time so far will be within its share */
    int64_t cpu_ns = 0;
    for (;;) {
        const bool was_opened = take_openings(witness);
        if (sightings_update(&witness->sightings) || was_opened)
            news_ns = now_ns();

        const int64_t spent_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
        cpu_ns += spent_ns;
        paid_ns = most_of(paid_ns, now_ns()) + spent_ns * BUSY_THRIFT;
        const int64_t owed_ns = paid_ns - now_ns() - (int64_t)SPARE_CPU_NS * BUSY_THRIFT;
        const int64_t pause_ns = least_of(SHORTEST_PAUSE_NS + (now_ns() - news_ns) / 2,
                                          most_of(CALM_PAUSE_NS, spent_ns * CALM_THRIFT));
        if ((owed_ns > 0 && !pause_for(witness, owed_ns, false)) ||
            !pause_for(witness, pause_ns, true))
            return NULL;
    }
}

void witness_start(struct witness *witness, pid_t program, const char *name)
{
    witness->program = program;
    witness->name = name;
    witness->has_thread =
        witness->stop >= 0 && pthread_create(&witness->thread, NULL, watch, witness) == 0;
}

const struct sightings *witness_finish(struct witness *witness)
{
    if (witness->has_thread) {
        eventfd_write(witness->stop, 1);
        pthread_join(witness->thread, NULL);
    }
    take_openings(witness);
    sightings_update(&witness->sightings);
    sightings_end(&witness->sightings);
    sightings_add_program(&witness->sightings, witness->program, witness->name);
    return &witness->sightings;
}

void witness_close(struct witness *witness)
{
    sightings_free(&witness->sightings);
    close(witness->openings);
    close(witness->stop);
    free(witness);
}
