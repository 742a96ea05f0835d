/* Threads that run tasks for the one thread that started them. They block every signal. */
#ifndef GPUZONE_OS_COMMAND_WORKERS_H
#define GPUZONE_OS_COMMAND_WORKERS_H

#include <stdbool.h>

struct os_workers;

/* The first member of the caller's struct. Only `run` is the caller's to set. */
struct os_task {
    void (*run)(struct os_task *task);
    struct os_task *next;
    bool is_due;
};

/* Starts a thread for each further core that the process may use, up to `most`. NULL if there is no
 * such core, or no thread to be had. */
struct os_workers *os_workers_start(unsigned most);

/* Tasks are begun in the order in which they were added. */
void os_workers_add(struct os_workers *workers, struct os_task *task);

/* Returns when the task has run, or if it was never added. Runs waiting tasks meanwhile. */
void os_workers_await(struct os_workers *workers, struct os_task *task);

/* Drops the tasks that have not begun, and waits for the others. Accepts NULL. */
void os_workers_stop(struct os_workers *workers);

#endif
