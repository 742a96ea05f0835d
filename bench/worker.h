/* A process that takes a turn whenever it is asked. Its standard input is a socket, from which it
 * reads a request, and to which it writes the answer. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct worker {
    const char *name;
    pid_t pid;
    int socket;
};

/* Returns twice, as fork() does: in the worker, with a pid of 0. */
struct worker worker_fork(const char *name);

/* False if it has ended. */
bool worker_answers(struct worker worker, void *answer, size_t size);

/* Tells it to end, and does not wait. */
void worker_dismiss(struct worker worker);

/* These fail the run if the worker has failed. */
void worker_exchange(struct worker worker, const void *request, size_t request_size, void *answer,
                     size_t answer_size);
void worker_ask(struct worker worker, size_t frames, void *answer, size_t size);
void worker_finish(struct worker worker);

#endif
