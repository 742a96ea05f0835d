/* The mailbox's folder, and the life of the process that answers it. */
#include "cli/drain/server.h"

#include "cli/base.h"
#include "cli/drain/calls.h"
#include "cli/record/environment.h"
#include "cli/record/helper.h"
#include "cpu/os_shared.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct pool_server {
    char folder[sizeof "/dev/shm/gpuzone-XXXXXX"];
    struct mailbox *mailbox;
    pid_t pid;
};

static void folder_remove(const char *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    rmdir(path);
}

/* Only root's program can become another user. That one may then enter the folder but not list it,
 * and knows the mailbox's name from its environment. Returns the path, to be freed, or NULL. */
static char *mailbox_create(struct pool_server *server)
{
    const bool is_root = geteuid() == 0;
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret ||
        chmod(server->folder, is_root ? 0711 : 0700) != 0)
        return NULL;
    char *path = text_format("%s/%016" PRIx64 "%016" PRIx64, server->folder, secret[0], secret[1]);
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct rlimit file_size;
    server->mailbox = MAP_FAILED;
    if (descriptor >= 0 && fchmod(descriptor, is_root ? 0666 : 0600) == 0 &&
        getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur >= EXTENT_SIZE &&
        posix_fallocate(descriptor, 0, sizeof *server->mailbox) == 0)
        server->mailbox =
            mmap(NULL, sizeof *server->mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (descriptor >= 0)
        close(descriptor);
    if (server->mailbox == MAP_FAILED) {
        free(path);
        return NULL;
    }
    server->mailbox->version = MAILBOX_VERSION;
    server->mailbox->variables_hash =
        mailbox_variables_hash(getenv("GPUZONE_OUTPUT"), getenv("GPUZONE_SNAPSHOT_OUTPUT"));
    return path;
}

/* If `record` is killed, the drainers go on for as long as their processes do. */
static bool serve(const struct pool_server *server, pid_t record)
{
    struct mailbox *mailbox = server->mailbox;
    os_life_sign_hold(mailbox->server.words);
    calls_begin(server->folder, record);
    while (!__atomic_load_n(&mailbox->is_closed, __ATOMIC_RELAXED) && getppid() == record) {
        calls_answer(mailbox);
        os_shared_await_signal(&mailbox->wake, 100 * NS_PER_MS);
    }
    __atomic_store_n(&mailbox->is_closed, 1, __ATOMIC_RELAXED);
    const bool is_whole = calls_end(getppid() == record);
    folder_remove(server->folder);
    return is_whole;
}

struct pool_server *pool_server_start(void)
{
    struct pool_server *server = allocated(malloc(sizeof *server));
    *server = (struct pool_server){.folder = "/dev/shm/gpuzone-XXXXXX", .pid = -1};
    unsetenv(MAILBOX_VARIABLE);
    const bool has_folder = mkdtemp(server->folder);
    char *path = has_folder ? mailbox_create(server) : NULL;
    const pid_t record = getpid();
    if (path && (server->pid = fork()) == 0) {
        helper_step_aside(POOL_SERVER_NAME, -1);
        setpgid(0, 0); /* not even a SIGKILL for the program's group is meant for us */
        _exit(!serve(server, record));
    }
    if (server->pid > 0)
        environment_set(MAILBOX_VARIABLE, path);
    free(path);
    if (server->pid > 0)
        return server;
    if (has_folder)
        folder_remove(server->folder);
    free(server);
    return NULL;
}

bool pool_server_finish(struct pool_server *server)
{
    if (!server)
        return true;
    __atomic_store_n(&server->mailbox->is_closed, 1, __ATOMIC_RELAXED);
    os_shared_signal(&server->mailbox->wake);
    int ending = 0;
    const bool has_finished = waitpid(server->pid, &ending, 0) > 0 && WIFEXITED(ending);
    if (!has_finished) {
        say("warning: the process that serves the recorders was killed, so events may be missing");
        folder_remove(server->folder);
    }
    munmap(server->mailbox, sizeof *server->mailbox);
    free(server);
    return has_finished && WEXITSTATUS(ending) == 0;
}
