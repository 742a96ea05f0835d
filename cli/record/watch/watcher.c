/* Decides when to look: often after a change and then ever less, and at once when a GPU API's
 * loader or gpuzone's library is opened. The looks are held to a share of one core. */
#include "cli/record/watch/watcher.h"

#include "cli/common/base.h"
#include "os/clocks.h"
#include "os/command/gpu_files.h"
#include "os/threads.h"

enum {
    SHORTEST_PAUSE_NS = 100 * 1000,
    CALM_PAUSE_NS = 250 * 1000 * 1000,
    /* The least time that passes per unit of this thread's CPU time: when calm, and always. */
    CALM_RATIO = 200,
    BUSY_RATIO = 20,
    SPARE_CPU_NS = 100 * 1000 * 1000, /* that may be used beyond those shares */
};

static struct {
    struct seen_processes seen;
    struct os_gpu_file_watch files;
    os_thread thread;
    bool has_thread;
} watcher;

void watcher_open(const char *parts_folder)
{
    char *prefix = layers_prefix();
    char *recorder = text_format("%s/bin/" CLI_LIB_FROM_BIN "/" CLI_SONAME, prefix);
    watcher.seen.parts_folder = parts_folder;
    watcher.has_thread = os_gpu_file_watch_open(&watcher.files, recorder);
    free(recorder);
    free(prefix);
}

static void *watch(void *unused)
{
    int64_t change_ns = os_monotonic_ns();
    int64_t paid_ns = 0; /* when the CPU time so far will be within its share */
    for (int64_t cpu_ns = 0;;) {
        const bool was_opened = os_gpu_file_watch_read(&watcher.files);
        const bool has_changed = seen_processes_update(&watcher.seen) || was_opened;
        const int64_t now_ns = os_monotonic_ns(), spent_ns = (int64_t)os_thread_cpu_ns() - cpu_ns;
        change_ns = has_changed ? now_ns : change_ns;
        cpu_ns += spent_ns;
        paid_ns = most_of(paid_ns, now_ns) + spent_ns * BUSY_RATIO;
        const int64_t owed_ns = paid_ns - now_ns - (int64_t)SPARE_CPU_NS * BUSY_RATIO;
        const int64_t pause_ns = least_of(SHORTEST_PAUSE_NS + (now_ns - change_ns) / 2,
                                          most_of(CALM_PAUSE_NS, spent_ns * CALM_RATIO));
        if ((owed_ns > 0 && !os_gpu_file_watch_wait(&watcher.files, owed_ns, false)) ||
            !os_gpu_file_watch_wait(&watcher.files, pause_ns, true))
            return unused;
    }
}

void watcher_start(void)
{
    watcher.has_thread =
        watcher.has_thread &&
        os_thread_start(&watcher.thread, OS_THREAD_PREFIX "watcher", watch, NULL) == 0;
}

const struct seen_processes *watcher_finish(int program, const char *name, bool was_alone)
{
    if (watcher.has_thread) {
        os_gpu_file_watch_stop(&watcher.files);
        os_thread_join(&watcher.thread);
    }
    os_gpu_file_watch_read(&watcher.files);
    watcher.seen.may_have_missed_some = watcher.files.may_have_opened_gpu && !was_alone;
    watcher.seen.was_recorder_opened = watcher.files.has_opened_recorder;
    seen_processes_update(&watcher.seen);
    seen_processes_end(&watcher.seen, program, name);
    return &watcher.seen;
}

void watcher_close(void)
{
    seen_processes_free(&watcher.seen);
    os_gpu_file_watch_close(&watcher.files);
}
