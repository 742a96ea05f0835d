/* Where the servers are, and their lives. There is one in /dev/shm and one beside the parts, since
 * many sandboxes hide just one of the two. */
#include "cli/record/drain/server.h"

#include "cli/common/base.h"
#include "cli/record/drain/calls.h"
#include "cli/record/drain/drainer.h"
#include "cli/record/drain/folder.h"
#include "cli/record/drain/tasks.h"
#include "cli/record/environment.h"
#include "cli/record/helper.h"
#include "os/shared.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEMORY_FOLDER "/dev/shm"

/* With less, as in a container, pools could take room that the program counts on there. */
#define AMPLE_BYTES ((uint64_t)1 << 30)

struct pool_servers {
    size_t count;
    struct server {
        struct pool_folder folder;
        pid_t pid; /* and the group of its drainers */
    } each[2];
};

/* If `record` is killed, the drainers go on for as long as their processes do. */
static bool serve(const struct pool_folder *folder, pid_t record, pid_t root)
{
    struct mailbox *mailbox = folder->mailbox;
    helper_step_aside(POOL_SERVER_NAME, folder->lock);
    setpgid(0, 0); /* not even a SIGKILL for the program's group is meant for us */
    drainers_heed_finish_signal();
    os_life_sign_hold(mailbox->server.words);
    calls_begin(folder->path, root);
    while (!drainers_must_finish && getppid() == record) {
        calls_answer(mailbox);
        if (!drainers_must_finish)
            os_shared_await_signal(&mailbox->wake, 100 * NS_PER_MS);
    }
    __atomic_store_n(&mailbox->is_closed, 1, __ATOMIC_RELAXED);
    const bool is_whole = calls_end();
    pool_folder_remove(folder);
    return is_whole;
}

static void server_add(struct pool_servers *servers, const char *parent)
{
    struct server *server = &servers->each[servers->count];
    if (!pool_folder_create(&server->folder, parent))
        return;
    const pid_t record = getpid(), root = task_own_id();
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    server->pid = fork();
    if (server->pid == 0)
        _exit(!serve(&server->folder, record, root));
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (server->pid < 0) {
        pool_folder_remove(&server->folder);
        pool_folder_close(&server->folder);
        return;
    }
    setpgid(server->pid, server->pid);
    char *paths = text_format("%s%s%s", environment_get(MAILBOX_VARIABLE, ""),
                              servers->count++ ? ":" : "", server->folder.mailbox_path);
    environment_set(MAILBOX_VARIABLE, paths);
    free(paths);
}

struct pool_servers *pool_servers_start(const char *parts_folder)
{
    struct pool_servers *servers = allocated(calloc(1, sizeof *servers));
    char *beside =
        text_format("%.*s", (int)(strrchr(parts_folder, '/') - parts_folder), parts_folder);
    struct statvfs memory;
    const bool is_ample = statvfs(MEMORY_FOLDER, &memory) == 0 &&
                          (uint64_t)memory.f_bavail * memory.f_frsize >= AMPLE_BYTES;
    unsetenv(MAILBOX_VARIABLE);
    server_add(servers, is_ample ? MEMORY_FOLDER : beside);
    server_add(servers, is_ample ? beside : MEMORY_FOLDER);
    free(beside);
    return servers;
}

/* The drainers of a server that was killed have become our own children. */
static bool server_await(struct server *server)
{
    int ending = 0;
    const bool has_finished = waitpid(server->pid, &ending, 0) > 0 && WIFEXITED(ending);
    while (waitpid(-server->pid, NULL, 0) > 0)
        continue;
    if (!has_finished) {
        say("warning: a process that serves the recorders was killed, so events may be missing");
        pool_folder_remove(&server->folder);
    }
    pool_folder_close(&server->folder);
    return has_finished && WEXITSTATUS(ending) == 0;
}

bool pool_servers_finish(struct pool_servers *servers)
{
    for (size_t i = 0; i < servers->count; i++) {
        /* While the group has a child of ours, its id cannot have become another's. */
        const pid_t group = servers->each[i].pid;
        if (waitid(P_PGID, (id_t)group, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            kill(-group, DRAINER_FINISH_SIGNAL) == 0)
            kill(-group, SIGCONT);
    }
    bool is_whole = true;
    for (size_t i = 0; i < servers->count; i++)
        is_whole &= server_await(&servers->each[i]);
    free(servers);
    return is_whole;
}
