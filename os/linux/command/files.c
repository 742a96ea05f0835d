/* os/command/files.h on Linux. The reader uses it, so a failed allocation is an error like any. */
#include "os/command/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct os_status status_of(const struct stat *status)
{
    const enum os_file_kind kind = S_ISREG(status->st_mode)    ? OS_REGULAR_FILE
                                   : S_ISDIR(status->st_mode)  ? OS_FOLDER
                                   : S_ISFIFO(status->st_mode) ? OS_PIPE
                                                               : OS_DEVICE;
    return (struct os_status){kind, (uint64_t)status->st_size, status->st_dev, status->st_ino,
                              (int64_t)status->st_mtim.tv_sec * 1000000000 +
                                  status->st_mtim.tv_nsec};
}

struct os_status os_path_status(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status_of(&status) : (struct os_status){0};
}

struct os_status os_stream_status(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 ? status_of(&status) : (struct os_status){0};
}

bool os_can_read(const char *path)
{
    return access(path, R_OK) == 0;
}

bool os_can_write_in(const char *folder)
{
    return access(folder, W_OK | X_OK) == 0;
}

char *os_real_path(const char *path)
{
    return realpath(path, NULL);
}

static char *resolved_path(const char *path, int steps_left)
{
    char *real = realpath(path, NULL), target[PATH_TEXT_SIZE];
    const char *name = path_name(path);
    if (real || !steps_left || strcmp(path, ".") == 0)
        return real;
    char *folder =
        name == path ? strdup(".") : strndup(path, (size_t)(name - path - (name > path + 1)));
    char *parent = folder ? resolved_path(folder, steps_left - 1) : NULL;
    const ssize_t size = readlink(path, target, sizeof target - 1);
    target[size > 0 ? size : 0] = '\0';
    if (parent && size > 0)
        real = resolved_path(target[0] == '/' ? target : PATH_OF("%s/%s", parent, target),
                             steps_left - 1);
    else if (parent && asprintf(&real, "%s/%s", parent[1] ? parent : "", name) < 0)
        real = NULL;
    free(parent);
    free(folder);
    return real;
}

char *os_resolved_path(const char *path)
{
    return resolved_path(path, 40);
}

FILE *os_open(const char *path, const char *mode)
{
    char closing_on_exec[8];
    snprintf(closing_on_exec, sizeof closing_on_exec, "%se", mode);
    return fopen(path, closing_on_exec);
}

static FILE *stream_of(int descriptor, const char *mode)
{
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!file)
        os_descriptor_close(descriptor);
    return file;
}

FILE *os_open_without_waiting(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* A recording in progress has a file for each process, and all stay open. */
    struct rlimit limit;
    if (descriptor < 0 && errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    return stream_of(descriptor, "r");
}

int64_t os_read_at(FILE *file, uint64_t offset, void *data, size_t size)
{
    size_t done = 0;
    for (ssize_t count = 1; count > 0 && done < size; done += (size_t)count) {
        count = TEMP_FAILURE_RETRY(
            pread(fileno(file), (char *)data + done, size - done, (off_t)(offset + done)));
        if (count < 0)
            return -1;
    }
    return (int64_t)done;
}

bool os_write_at(FILE *file, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(fileno(file), (const char *)data + done, size - done, (off_t)(offset + done)));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

int64_t os_stream_position(FILE *file)
{
    return ftello(file);
}

bool os_stream_copy(FILE *from, FILE *to)
{
    char piece[64 * 1024];
    for (size_t size; (size = fread(piece, 1, sizeof piece, from)) > 0;) {
        if (fwrite(piece, 1, size, to) != size)
            return false;
    }
    return !ferror(from) && fflush(to) == 0;
}

bool os_is_in_use(FILE *file)
{
    if (flock(fileno(file), LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fileno(file), LOCK_UN);
    return false;
}

void os_hold(FILE *file)
{
    fcntl(fileno(file), F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

bool os_is_held(FILE *file)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fileno(file), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

char *os_file_contents(const char *path, size_t *size)
{
    const struct os_status status = os_path_status(path);
    FILE *file = status.kind == OS_REGULAR_FILE ? os_open(path, "r") : NULL;
    if (!file)
        return NULL;
    char *contents = calloc((size_t)status.size + 1, 1);
    if (contents)
        *size = fread(contents, 1, (size_t)status.size, file);
    fclose(file);
    return contents;
}

bool os_text_read(char *text, size_t size, const char *path)
{

    text[0] = '\0';
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t count = file < 0 ? -1 : read(file, text, size - 1);
    os_descriptor_close(file);
    if (count > 0)
        text[count - (text[count - 1] == '\n')] = '\0';
    return count >= 0;
}

int os_descriptor_open(const char *path)
{
    /* Opening a device could do anything. */
    const bool is_regular = os_path_status(path).kind == OS_REGULAR_FILE;
    return is_regular ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

void os_descriptor_close(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

const char *os_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

FILE *os_temporary_file(void)
{
    char *path = PATH_OF("%s/gpuzone-XXXXXX", os_temporary_folder());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return stream_of(descriptor, "w+");
}

char *os_temporary_file_path(FILE *file)
{
    char *path;
    return asprintf(&path, "/proc/self/fd/%d", fileno(file)) < 0 ? NULL : path;
}
