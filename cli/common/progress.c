/* The line that shows progress. A thread draws it, since some work gives no sign of life. */
#include "cli/common/progress.h"

#include "os/command/self.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 4, TICK_NS = 1000000000 / TICKS_PER_SECOND, QUIET_TICKS = 2 };

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    pthread_t painter;
    bool is_running, is_shown;
    const char *verb;
    int64_t first, last;
    _Atomic int64_t position; /* relaxed: it orders nothing */
} line = {.mutex = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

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
    pthread_mutex_lock(&line.mutex);
    for (unsigned ticks = 1; line.is_running; ticks++) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + TICK_NS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + TICK_NS) % 1000000000;
        while (line.is_running && pthread_cond_timedwait(&line.ended, &line.mutex, &until) == 0)
            continue;
        if (line.is_running && ticks >= QUIET_TICKS)
            draw(ticks);
    }
    pthread_mutex_unlock(&line.mutex);
    return unused;
}

bool progress_begin(const char *verb, int64_t first, int64_t last)
{
    if (!os_is_smart_terminal(stderr))
        return false;
    line.verb = verb;
    line.position = line.first = first;
    line.last = last;
    line.is_running = true;

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (pthread_create(&line.painter, NULL, paint, NULL) != 0)
        line.is_running = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return line.is_running;
}

void progress_set(int64_t position)
{
    if (position > atomic_load_explicit(&line.position, memory_order_relaxed))
        atomic_store_explicit(&line.position, position, memory_order_relaxed);
}

void progress_erase(void)
{
    pthread_mutex_lock(&line.mutex);
    if (line.is_shown)
        fputs("\033[K", stderr);
    line.is_shown = false;
    pthread_mutex_unlock(&line.mutex);
}

void progress_end(void)
{
    if (!line.is_running)
        return;
    pthread_mutex_lock(&line.mutex);
    line.is_running = false;
    pthread_cond_signal(&line.ended);
    pthread_mutex_unlock(&line.mutex);
    pthread_join(line.painter, NULL);
    progress_erase();
}
