/* os/command/workers.h on Linux. */
#include "os/command/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

struct os_workers {
    pthread_mutex_t mutex; /* guards all below, and each task's `next` and `is_due` */
    pthread_cond_t has_task, has_finished_task;
    struct os_task *first, *last; /* of the tasks that have not begun */
    bool is_stopping;
    unsigned count;
    pthread_t threads[];
};

/* Runs the first waiting task, or else waits for the condition. The mutex is held. */
static void run_or_wait(struct os_workers *workers, pthread_cond_t *condition)
{
    struct os_task *task = workers->first;
    if (!task) {
        pthread_cond_wait(condition, &workers->mutex);
        return;
    }
    workers->first = task->next;
    pthread_mutex_unlock(&workers->mutex);
    task->run(task);
    pthread_mutex_lock(&workers->mutex);
    task->is_due = false;
    pthread_cond_signal(&workers->has_finished_task);
}

static void *work(void *argument)
{
    struct os_workers *workers = argument;
    pthread_mutex_lock(&workers->mutex);
    while (!workers->is_stopping)
        run_or_wait(workers, &workers->has_task);
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

struct os_workers *os_workers_start(unsigned most)
{
    cpu_set_t cores;
    /* It fails if the machine has more cores than the set can hold. */
    const unsigned spare =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) - 1 : most;
    struct os_workers *workers = calloc(1, sizeof *workers + most * sizeof(pthread_t));
    if (!workers)
        return NULL;
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->has_task, NULL);
    pthread_cond_init(&workers->has_finished_task, NULL);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (workers->count < most && workers->count < spare &&
           pthread_create(&workers->threads[workers->count], NULL, work, workers) == 0)
        workers->count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (workers->count)
        return workers;
    free(workers);
    return NULL;
}

void os_workers_add(struct os_workers *workers, struct os_task *task)
{
    pthread_mutex_lock(&workers->mutex);
    task->next = NULL;
    task->is_due = true;
    *(workers->first ? &workers->last->next : &workers->first) = task;
    workers->last = task;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_signal(&workers->has_task);
}

void os_workers_await(struct os_workers *workers, struct os_task *task)
{
    pthread_mutex_lock(&workers->mutex);
    while (task->is_due)
        run_or_wait(workers, &workers->has_finished_task);
    pthread_mutex_unlock(&workers->mutex);
}

void os_workers_stop(struct os_workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->mutex);
    workers->is_stopping = true;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_broadcast(&workers->has_task);
    for (unsigned i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], NULL);
    free(workers);
}
