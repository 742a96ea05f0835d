/* The line that shows progress. A thread draws it, since some work gives no sign of life. */
#include "cli/common/progress.h"

#include "os/command/self.h"
#include "os/locks.h"
#include "os/threads.h"

#include <stdatomic.h>

enum { TICKS_PER_SECOND = 4, QUIET_TICKS = 2 };

static struct {
    os_mutex mutex; /* held while the line is drawn or erased */
    os_event ended;
    os_thread painter;
    atomic_bool is_running;
    bool is_shown, is_off;
    const char *verb;
    int64_t first, last;
    _Atomic int64_t position; /* relaxed: it orders nothing */
} line = {.mutex = OS_MUTEX_INIT};

static void draw(unsigned ticks)
{
    int64_t position = atomic_load_explicit(&line.position, memory_order_relaxed);
    if (line.last > line.first) {
        double share = (double)(position - line.first) / (double)(line.last - line.first);
        fprintf(stderr, "gpuzone: %s %.0f%%\033[K\r", line.verb, share < 1 ? 100 * share : 100);
    } else {
        fprintf(stderr, "gpuzone: %s, %u s\033[K\r", line.verb, ticks / TICKS_PER_SECOND);
    }
    line.is_shown = true;
}

static void *paint(void *unused)
{
    for (unsigned ticks = 1; line.is_running; ticks++) {
        os_event_wait(&line.ended, NS_PER_S / TICKS_PER_SECOND);
        os_lock(&line.mutex);
        if (line.is_running && ticks >= QUIET_TICKS)
            draw(ticks);
        os_unlock(&line.mutex);
    }
    return unused;
}

bool progress_begin(const char *verb, int64_t first, int64_t last)
{
    if (line.is_off || !os_is_smart_terminal(stderr))
        return false;
    line.verb = verb;
    line.position = line.first = first;
    line.last = last;
    line.is_running = true;
    if (os_thread_start(&line.painter, OS_THREAD_PREFIX "status", paint, NULL) != 0)
        line.is_running = false;
    return line.is_running;
}

void progress_turn_off(void)
{
    line.is_off = true;
}

void progress_set(int64_t position)
{
    if (position > atomic_load_explicit(&line.position, memory_order_relaxed))
        atomic_store_explicit(&line.position, position, memory_order_relaxed);
}

void progress_erase(void)
{
    os_lock(&line.mutex);
    if (line.is_shown)
        fputs("\033[K", stderr);
    line.is_shown = false;
    os_unlock(&line.mutex);
}

void progress_end(void)
{
    if (!line.is_running)
        return;
    line.is_running = false;
    os_event_signal(&line.ended);
    os_thread_join(&line.painter);
    progress_erase();
}
