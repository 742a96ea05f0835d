/* Describing callers, giving them pools, and remembering those that got none. */
#include "cli/record/drain/calls.h"

#include "cli/common/base.h"
#include "cli/record/drain/drainer.h"
#include "cli/record/drain/tasks.h"
#include "cpu/clock.h"
#include "os/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_COMPLAINTS = 8 };

struct drainer {
    pid_t pid;
    struct trace_owner owner;
    char *pool_path;
};

static struct {
    const char *folder;
    pid_t root;
    uint32_t own_filters;
    uint32_t pool_count;
    uint32_t taken[MAILBOX_CALLS]; /* each slot's last ticket that we have answered */
    ARRAY(struct drainer) drainers;
    char *complaints[MAX_COMPLAINTS];
    uint64_t complaint_count;
} calls;

static void complain(const struct trace_owner *owner, const char *what, const char *detail)
{
    if (calls.complaint_count < MAX_COMPLAINTS)
        calls.complaints[calls.complaint_count] =
            text_format("%s (pid %u) %s%s", owner->program, owner->pid, what, detail);
    calls.complaint_count++;
}

void calls_begin(const char *folder, pid_t root)
{
    struct task_facts own = {0};
    task_facts_read(root, root, &own);
    calls.folder = folder;
    calls.root = root;
    calls.own_filters = own.filters;
}

static struct trace_owner owner_of(pid_t pid, const struct task_facts *facts)
{
    struct trace_owner owner = {.pid = (uint32_t)pid};
    snprintf(owner.program, sizeof owner.program, "%s", facts->name);
    for (char *slash; (slash = strchr(owner.program, '/'));)
        *slash = '_';
    return owner;
}

static void answer_give(struct mailbox_slot *slot, uint32_t ticket, struct answer answer)
{
    answer.ticks = gpuzone_ticks_();
    answer.realtime_lead_ns = clock_realtime_lead_ns();
    if (__atomic_load_n(&slot->asked, __ATOMIC_RELAXED) != ticket)
        return; /* it has been overtaken, and its caller calls again */
    slot->answer = answer;
    __atomic_store_n(&slot->answered, ticket,
                     __ATOMIC_RELEASE); /* pairs with the caller's acquire */
    os_shared_wake(&slot->answered);
}

/* The pool is the caller's user's alone. Returns 0 or an error number. */
static int pool_make(const char *path, uid_t user)
{
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (descriptor < 0 || fchmod(descriptor, 0600) != 0 ||
        (user != geteuid() && fchown(descriptor, user, (gid_t)-1) != 0))
        return errno;
    return drainer_prepare(descriptor);
}

/* The drainer answers, once the pool is ready. Returns 0 or an error number. */
static int drainer_start(struct mailbox_slot *slot, uint32_t ticket, struct answer answer,
                         const struct task_facts *facts)
{
    answer.pool_number = ++calls.pool_count;
    struct drainer drainer = {
        .owner = owner_of((pid_t)answer.outer_pid, facts),
        .pool_path = text_format(POOL_PATH_FORMAT, INT32_MAX, calls.folder, answer.pool_number)};
    drainer.pid = fork();
    if (drainer.pid == 0) {
        answer.error = (uint32_t)pool_make(drainer.pool_path, facts->file_user);
        answer_give(slot, ticket, answer);
        _exit(!answer.error && !drainer_run(&drainer.owner));
    }
    if (drainer.pid < 0) {
        free(drainer.pool_path);
        return EAGAIN;
    }
    ARRAY_APPEND(calls.drainers, drainer);
    return 0;
}

static void call_answer(struct mailbox_slot *slot, uint32_t ticket)
{
    const struct call call = slot->call;
    struct task_facts process, thread;
    const pid_t pid = task_find_caller(&call, calls.root, &process);
    struct answer answer = {.outer_pid = (uint32_t)pid, .error = ESRCH};
    if (pid && task_find_thread(pid, call.tid, (pid_t)call.tid, &thread)) {
        answer.error = 0;
        answer.filters =
            thread.filters > calls.own_filters ? thread.filters - calls.own_filters : 0;
        memcpy(answer.thread_name, thread.name, sizeof thread.name);
        const struct trace_owner owner = owner_of(pid, &process);
        if (call.kind == CALL_FILTERED)
            complain(&owner, "was not recorded: it was forked under a seccomp filter, ",
                     "which might have killed it for opening a file");
        if (call.kind == CALL_NO_ACCESS)
            complain(&owner,
                     "was not recorded: it could open neither its pool nor a file "
                     "among the parts: ",
                     strerror((int)call.error));
        if (call.kind == CALL_POOL &&
            (answer.error = (uint32_t)drainer_start(slot, ticket, answer, &process)) == 0)
            return;
    }
    answer_give(slot, ticket, answer);
}

/* False if none has ended. */
static bool drainer_reap(int options)
{
    int ending;
    const pid_t pid = waitpid(-1, &ending, options);
    for (size_t i = 0; pid > 0 && i < calls.drainers.count; i++) {
        struct drainer *drainer = &calls.drainers.items[i];
        if (drainer->pid != pid)
            continue;
        if (WIFSIGNALED(ending))
            complain(&drainer->owner,
                     "is not recorded to its end: its writer was ended by a signal: ",
                     strsignal(WTERMSIG(ending)));
        else if (WEXITSTATUS(ending) != 0)
            complain(&drainer->owner, "is not recorded to its end: its part could not be written",
                     "");
        unlink(drainer->pool_path);
        free(drainer->pool_path);
        *drainer = calls.drainers.items[--calls.drainers.count];
        break;
    }
    return pid > 0;
}

void calls_answer(struct mailbox *mailbox)
{
    for (uint32_t i = 0; i < MAILBOX_CALLS; i++) {
        /* Pairs with the caller's release. */
        const uint32_t ticket = __atomic_load_n(&mailbox->slots[i].asked, __ATOMIC_ACQUIRE);
        if (ticket != calls.taken[i])
            call_answer(&mailbox->slots[i], ticket);
        calls.taken[i] = ticket;
    }
    while (drainer_reap(WNOHANG))
        continue;
}

bool calls_end(void)
{
    for (size_t i = 0; drainers_must_finish && i < calls.drainers.count; i++)
        kill(calls.drainers.items[i].pid, DRAINER_FINISH_SIGNAL); /* it may be newer than ours */
    while (drainer_reap(0))
        continue;
    for (size_t i = 0; i < calls.complaint_count && i < MAX_COMPLAINTS; i++)
        say("warning: %s", calls.complaints[i]);
    if (calls.complaint_count > MAX_COMPLAINTS)
        say("warning: and %ju more", (uintmax_t)(calls.complaint_count - MAX_COMPLAINTS));
    return calls.complaint_count == 0;
}
