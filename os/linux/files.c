/* os.h on Linux: files and mappings. */
#include "os/linux/os.h"
#include "os/shared.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Out of the way of the standard streams, and of the numbers that shells and programs assume. */
#define LOWEST_DESCRIPTOR 200

#define MOST_REOPENINGS 100

int os_absolute_path(const char *path, char absolute[OS_PATH_SIZE])
{
    SHIELD_CALLER;
    size_t used = 0;
    if (path[0] != '/') {
        if (!getcwd(absolute, OS_PATH_SIZE - 1))
            return errno;
        used = strlen(absolute);
        absolute[used++] = '/';
    }
    if (strlen(path) >= OS_PATH_SIZE - used)
        return ENAMETOOLONG;
    memcpy(absolute + used, path, strlen(path) + 1);
    return 0;
}

static int duplicate_aside(int descriptor)
{
    int high = fcntl(descriptor, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    return high >= 0 ? high : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static int open_aside(const char *path, int flags, mode_t mode)
{
    int low = open(path, flags | O_RDWR | O_CLOEXEC, mode);
    if (low < 0)
        return low;
    int high = duplicate_aside(low);
    int error = errno;
    close(low);
    errno = error;
    return high;
}

static bool file_is_ours(const struct os_file *file, struct stat *status)
{
    return fstat(file->descriptor, status) == 0 && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

static int file_adopt(struct os_file *file, int descriptor, const char *absolute_path)
{
    struct stat status;
    *file = (struct os_file){.descriptor = descriptor};
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return errno;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    snprintf(file->path, sizeof file->path, "%s", absolute_path);
    return 0;
}

int os_file_create(struct os_file *file, const char *absolute_path)
{
    SHIELD_CALLER;
    return file_adopt(file, open_aside(absolute_path, O_CREAT | O_EXCL, 0666), absolute_path);
}

int os_file_create_private(struct os_file *file, const char *absolute_path)
{
    SHIELD_CALLER;
    return file_adopt(file, open_aside(absolute_path, O_CREAT | O_EXCL, 0600), absolute_path);
}

int os_file_open(struct os_file *file, const char *absolute_path, bool moves_aside)
{
    SHIELD_CALLER;
    return file_adopt(file,
                      moves_aside ? open_aside(absolute_path, 0, 0)
                                  : open(absolute_path, O_RDWR | O_CLOEXEC),
                      absolute_path);
}

void os_file_close(struct os_file *file)
{
    SHIELD_CALLER;
    struct stat status;
    if (file_is_ours(file, &status))
        close(file->descriptor);
    file->descriptor = -1;
}

void os_remove(const char *path)
{
    SHIELD_CALLER;
    unlink(path);
}

void os_file_mark_in_use(struct os_file *file)
{
    SHIELD_CALLER;
    flock(file->descriptor, LOCK_EX | LOCK_NB);
}

/* Opens it again if the program has closed our descriptor. ENOENT if it is gone. */
static int file_prepare(struct os_file *file)
{
    struct stat status;
    if (!file_is_ours(file, &status)) {
        file->descriptor = open_aside(file->path, 0, 0);
        if (file->descriptor < 0)
            return errno;
        if (!file_is_ours(file, &status)) {
            close(file->descriptor);
            file->descriptor = -1;
            return ENOENT;
        }
    }
    return status.st_nlink == 0 ? ENOENT : 0;
}

bool os_exists(const char *path)
{
    SHIELD_CALLER;
    struct stat status;
    return lstat(path, &status) == 0;
}

int os_file_rename(struct os_file *file, const char *absolute_path)
{
    SHIELD_CALLER;
    if (rename(file->path, absolute_path) != 0)
        return errno;
    snprintf(file->path, sizeof file->path, "%s", absolute_path);
    return 0;
}

int os_file_duplicate(struct os_file *file, struct os_file *duplicate)
{
    SHIELD_CALLER;
    int error = file_prepare(file);
    *duplicate = *file;
    duplicate->descriptor = error ? -1 : duplicate_aside(file->descriptor);
    return error || duplicate->descriptor >= 0 ? error : errno;
}

int os_file_read(struct os_file *file, uint64_t offset, void *data, size_t size)
{
    SHIELD_CALLER;
    struct stat status;
    if (!file_is_ours(file, &status))
        return EBADF;
    ssize_t got = pread(file->descriptor, data, size, (off_t)offset);
    if (got < 0)
        return errno;
    return (size_t)got == size ? 0 : EIO;
}

/* Growing past the size limit would raise SIGXFSZ, so that is checked first. */
static int file_prepare_growth(struct os_file *file, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size + size > limit.rlim_cur)
        return EFBIG;
    return file_prepare(file);
}

int os_file_empty(struct os_file *file)
{
    SHIELD_CALLER;
    const int error = file_prepare(file);
    file->size = 0;
    return error || ftruncate(file->descriptor, 0) == 0 ? error : errno;
}

int os_file_append(struct os_file *file, const void *data, size_t size)
{
    SHIELD_CALLER;
    int error = file_prepare_growth(file, size);
    for (size_t done = 0, reopenings = 0; !error && done < size;) {
        ssize_t written = pwrite(file->descriptor, (const char *)data + done, size - done,
                                 (off_t)(file->size + done));
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EBADF && reopenings++ < MOST_REOPENINGS) {
            error = file_prepare(file); /* the program has closed it this very moment */
        } else if (errno != EINTR) {
            error = errno;
            /* Should this fail too, the reader sees a block that was cut, and says so. */
            if (ftruncate(file->descriptor, (off_t)file->size) != 0)
                break;
        }
    }
    if (!error)
        file->size += size;
    return error;
}

static int map(void **address, size_t size, int flags, int descriptor, uint64_t offset)
{
    void *mapping = mmap(*address, size, PROT_READ | PROT_WRITE, flags | (*address ? MAP_FIXED : 0),
                         descriptor, (off_t)offset);
    if (mapping == MAP_FAILED)
        return errno;
    /* One that is known is being read by other threads. */
    if (!*address)
        *address = mapping;
    return 0;
}

int os_file_append_mapped(struct os_file *file, size_t size, void **address)
{
    SHIELD_CALLER;
    int error = file_prepare_growth(file, size);
    if (error)
        return error;
    do
        error = posix_fallocate(file->descriptor, (off_t)file->size, (off_t)size);
    while (error == EINTR);
    if (!error)
        error = map(address, size, MAP_SHARED, file->descriptor, file->size);
    if (!error)
        file->size += size;
    return error;
}

bool os_file_is_users(const struct os_file *file)
{
    SHIELD_CALLER;
    struct stat status;
    return file_is_ours(file, &status) && status.st_uid == geteuid();
}

int os_file_map_next(struct os_file *file, size_t size, void **address)
{
    SHIELD_CALLER;
    struct stat status;
    if (!file_is_ours(file, &status))
        return EBADF;
    if ((uint64_t)status.st_size < file->size + size)
        return ENODATA;
    void *mapping = *address;
    const int error = map(&mapping, size, MAP_SHARED, file->descriptor, file->size);
    if (error)
        return error;
    /* Another thread may have closed the descriptor, and opened a file of its own, in between. */
    if (!*address && !file_is_ours(file, &status)) {
        munmap(mapping, size);
        return EBADF;
    }
    if (!*address)
        *address = mapping;
    file->size += size;
    return 0;
}

int os_map_private(size_t size, void **address)
{
    SHIELD_CALLER;
    return map(address, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void os_unmap(void *address, size_t size)
{
    SHIELD_CALLER;
    munmap(address, size);
}
