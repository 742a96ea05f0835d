/* The socket keeps messages whole, so one read gives one answer. */
#include "bench/worker.h"

#include "bench/measure.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct worker worker_fork(const char *name)
{
    int ends[2];
    pid_t pid;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 || (pid = fork()) < 0)
        bench_fail("cannot start a process: %m");
    if (pid == 0)
        dup2(ends[1], STDIN_FILENO);
    close(ends[1]);
    return (struct worker){name, pid, ends[0]};
}

bool worker_answers(struct worker worker, void *answer, size_t size)
{
    return read(worker.socket, answer, size) == (ssize_t)size;
}

void worker_dismiss(struct worker worker)
{
    shutdown(worker.socket, SHUT_WR);
}

void worker_exchange(struct worker worker, const void *request, size_t request_size, void *answer,
                     size_t answer_size)
{
    if (send(worker.socket, request, request_size, MSG_NOSIGNAL) < 0 ||
        !worker_answers(worker, answer, answer_size))
        bench_fail("%s: ended early", worker.name);
}

void worker_ask(struct worker worker, size_t frames, void *answer, size_t size)
{
    worker_exchange(worker, &frames, sizeof frames, answer, size);
}

void worker_finish(struct worker worker)
{
    int status;
    close(worker.socket);
    if (waitpid(worker.pid, &status, 0) < 0 || status != 0)
        bench_fail("%s: failed", worker.name);
}
