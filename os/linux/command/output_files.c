/* os/command/output_files.h on Linux. */
#include "os/command/output_files.h"

#include "base/allocate.h"
#include "os/command/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static char draft_path[PATH_MAX], target_path[PATH_MAX];
static volatile sig_atomic_t draft_exists;

void os_size_limit_as_error(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

void os_draft_remove(void)
{
    if (draft_exists)
        unlink(draft_path);
    draft_exists = false;
}

static void remove_draft_and_die(int number)
{
    os_draft_remove();
    raise(number); /* SA_RESETHAND has restored the default */
}

static void guard_draft(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};
    const struct sigaction guard = {.sa_handler = remove_draft_and_die,
                                    .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &guard, NULL);
    }
    atexit(os_draft_remove);
}

/* Returns the descriptor, or -1. */
static int draft_create(const char *path)
{
    /* A link keeps pointing at the file. */
    char *linked = realpath(path, NULL);
    const char *target = linked ? linked : path, *slash = strrchr(target, '/');
    const bool fits = snprintf(target_path, PATH_MAX, "%s", target) < PATH_MAX &&
                      snprintf(draft_path, PATH_MAX, "%.*s.gpuzone-XXXXXX",
                               slash ? (int)(slash + 1 - target) : 0, target) < PATH_MAX;
    free(linked);
    errno = ENAMETOOLONG;
    if (!fits)
        return -1;

    /* No signal may come between making the draft and noting that it exists. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const int descriptor = mkostemp(draft_path, O_CLOEXEC);
    draft_exists = descriptor >= 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return descriptor;
}

FILE *os_draft_open(const char *path)
{
    guard_draft();
    const int descriptor = draft_create(path);
    if (descriptor < 0)
        return NULL;
    const mode_t mask = umask(0);
    umask(mask);
    struct stat replaced;
    fchmod(descriptor, stat(target_path, &replaced) == 0 ? replaced.st_mode & 0777 : 0666 & ~mask);
    return allocated(fdopen(descriptor, "w"));
}

static bool draft_rename(bool may_replace)
{
    if (!may_replace) {
        if (renameat2(AT_FDCWD, draft_path, AT_FDCWD, target_path, RENAME_NOREPLACE) == 0)
            return true;
        /* Some file systems, NFS for one, cannot check and rename in one step. */
        if (access(target_path, F_OK) == 0) {
            errno = EEXIST;
            return false;
        }
    }
    return rename(draft_path, target_path) == 0;
}

bool os_draft_publish(bool may_replace)
{
    draft_exists = !draft_rename(may_replace);
    return !draft_exists;
}

/* Only a try tells: access() says yes to root in /proc. */
bool os_draft_is_possible(const char *path)
{
    const int descriptor = draft_create(path);
    os_draft_remove();
    os_descriptor_close(descriptor);
    return descriptor >= 0;
}

bool os_name_is_taken(const char *path)
{
    return lstat(path, &(struct stat){0}) == 0;
}

FILE *os_output_stream_open(const char *path)
{
    const int stream =
        path ? open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY) : os_output_descriptor(stdout);
    if (stream < 0)
        return NULL;
    if ((fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return allocated(fdopen(stream, "w"));
    close(stream);
    errno = EBADF;
    return NULL;
}

bool os_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

void os_stdout_send_to_stderr(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool os_output_write(FILE *file, const void *bytes, size_t size)
{
    return fwrite_unlocked(bytes, 1, size, file) == size;
}

int os_output_descriptor(FILE *file)
{
    return fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
}

bool os_output_truncate(int descriptor, uint64_t size)
{
    return ftruncate(descriptor, (off_t)size) == 0;
}
