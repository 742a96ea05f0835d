/* An output file that appears whole or not at all: a draft beside it, renamed at the end. */
#include "cli/common/output.h"

#include "cli/common/base.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char draft_path[PATH_MAX];
static volatile sig_atomic_t draft_exists;

static void remove_draft(void)
{
    if (draft_exists)
        unlink(draft_path);
    draft_exists = false;
}

static void remove_draft_and_die(int number)
{
    remove_draft();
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
    atexit(remove_draft);
}

static FILE *open_draft(const char *target)
{
    const char *slash = strrchr(target, '/');
    int folder_size = slash ? (int)(slash + 1 - target) : 0;
    if (snprintf(draft_path, sizeof draft_path, "%.*s.gpuzone-XXXXXX", folder_size, target) >=
        (int)sizeof draft_path) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    guard_draft();

    /* No signal may come between making the draft and noting that it exists. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int descriptor = mkostemp(draft_path, O_CLOEXEC);
    draft_exists = descriptor >= 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (descriptor < 0)
        return NULL;

    mode_t mask = umask(0);
    umask(mask);
    struct stat replaced;
    fchmod(descriptor, stat(target, &replaced) == 0 ? replaced.st_mode & 0777 : 0666 & ~mask);
    return allocated(fdopen(descriptor, "w"));
}

static bool refuse(const char *path, int error)
{
    if (error == EEXIST)
        say("%s exists; -f replaces it", path);
    else
        say("cannot write %s: %s", strcmp(path, "-") == 0 ? "to standard output" : path,
            strerror(error));
    return false;
}

bool output_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool output_is_same_file(const char *path, const char *input_path)
{
    struct stat output;
    struct stat input;
    int found = strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, &output) : stat(path, &output);
    return found == 0 && stat(input_path, &input) == 0 && output.st_dev == input.st_dev &&
           output.st_ino == input.st_ino;
}

bool output_is_named_for(const char *path, const char *command, const char *ending)
{
    static const char *const endings[] = {".gpuz", ".pftrace", ".json", ".jsonl", ".gz", ".html"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(path, endings[i]) && strcmp(endings[i], ending) != 0) {
            say("%s writes a %s file, not %s; convert and report make the other formats from a "
                "trace",
                command, ending, path);
            return false;
        }
    }
    return true;
}

bool output_check(const char *path, bool may_replace)
{
    struct stat status;
    if (ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return refuse(path, EISDIR);
    if (lstat(path, &status) == 0)
        return may_replace || refuse(path, EEXIST);
    return errno == ENOENT || refuse(path, errno);
}

bool output_open(struct output *output, const char *path, bool may_replace)
{
    *output = (struct output){.path = path, .may_replace = may_replace};
    signal(SIGXFSZ, SIG_IGN); /* so that a size limit is an error like a full disk */
    if (output_is_stream(path)) {
        output->file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    } else {
        if (!output_check(path, may_replace))
            return false;
        char *linked = realpath(path, NULL); /* a link keeps pointing at the file */
        output->target = linked ? linked : text_format("%s", path);
        output->file = open_draft(output->target);
    }
    if (output->file)
        return true;
    refuse(path, errno);
    free(output->target);
    return false;
}

static ssize_t gzip_write(void *gzip, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, gzip);
}

static int gzip_close(void *gzip)
{
    return gzclose(gzip) == Z_OK ? 0 : EOF;
}

void output_gzip(struct output *output)
{
    int descriptor = dup(fileno(output->file));
    if (descriptor < 0) {
        output->error = errno;
        return;
    }
    fclose(output->file);
    const cookie_io_functions_t functions = {.write = gzip_write, .close = gzip_close};
    output->file = allocated(fopencookie(allocated(gzdopen(descriptor, "w3")), "w", functions));
}

void output_write(struct output *output, const void *bytes, size_t size)
{
    output->size += size;
    if (!output->error && fwrite_unlocked(bytes, 1, size, output->file) != size)
        output->error = errno;
}

static int publish_draft(const struct output *output)
{
    if (!output->may_replace) {
        if (renameat2(AT_FDCWD, draft_path, AT_FDCWD, output->target, RENAME_NOREPLACE) == 0)
            return 0;
        /* Some file systems, NFS for one, cannot check and rename in one step. */
        if (access(output->target, F_OK) == 0)
            return EEXIST;
    }
    return rename(draft_path, output->target) == 0 ? 0 : errno;
}

bool output_commit(struct output *output)
{
    int error = output->error;
    if (fclose(output->file) != 0 && !error)
        error = errno;
    if (!error && output->target)
        error = publish_draft(output);
    if (!error)
        draft_exists = false;
    remove_draft();
    free(output->target);
    return !error || refuse(output->path, error);
}

void output_discard(struct output *output)
{
    fclose(output->file);
    remove_draft();
    free(output->target);
}
