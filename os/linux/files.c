/* Files and mappings on Linux. */
#include "os/files.h"

#include "os/linux/caller.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Our descriptors keep clear of the standard streams, and of numbers that shells and programs
 * assume. */
#define LOWEST_DESCRIPTOR 200

#define MAX_REOPENINGS 100

int os_absolute_path(const char *path, char absolute[OS_PATH_SIZE])
{
    KEEP_CALLER_STATE;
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

static int duplicate_high(int descriptor)
{
    int high = fcntl(descriptor, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    return high >= 0 ? high : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static int open_high(const char *path, int flags, mode_t mode)
{
    int low = open(path, flags | O_RDWR | O_CLOEXEC, mode);
    if (low < 0)
        return low;
    int high = duplicate_high(low);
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
    KEEP_CALLER_STATE;
    return file_adopt(file, open_high(absolute_path, O_CREAT | O_EXCL, 0666), absolute_path);
}

int os_file_create_private(struct os_file *file, const char *absolute_path)
{
    KEEP_CALLER_STATE;
    return file_adopt(file, open_high(absolute_path, O_CREAT | O_EXCL, 0600), absolute_path);
}

int os_file_open(struct os_file *file, const char *absolute_path, bool uses_high_descriptor)
{
    KEEP_CALLER_STATE;
    return file_adopt(file,
                      uses_high_descriptor ? open_high(absolute_path, 0, 0)
                                           : open(absolute_path, O_RDWR | O_CLOEXEC),
                      absolute_path);
}

void os_file_close(struct os_file *file)
{
    KEEP_CALLER_STATE;
    struct stat status;
    if (file_is_ours(file, &status))
        close(file->descriptor);
    file->descriptor = -1;
}

void os_remove(const char *path)
{
    KEEP_CALLER_STATE;
    unlink(path);
}

void os_file_mark_in_use(struct os_file *file)
{
    KEEP_CALLER_STATE;
    flock(file->descriptor, LOCK_EX | LOCK_NB);
}

/* Opens the file again if the program has closed our descriptor. ENOENT if the file is gone. */
static int file_prepare(struct os_file *file)
{
    struct stat status;
    if (!file_is_ours(file, &status)) {
        file->descriptor = open_high(file->path, 0, 0);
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

uint64_t os_descriptor_inode(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

bool os_exists(const char *path)
{
    KEEP_CALLER_STATE;
    struct stat status;
    return lstat(path, &status) == 0;
}

int os_file_rename(struct os_file *file, const char *absolute_path)
{
    KEEP_CALLER_STATE;
    if (rename(file->path, absolute_path) != 0)
        return errno;
    snprintf(file->path, sizeof file->path, "%s", absolute_path);
    return 0;
}

int os_file_duplicate(struct os_file *file, struct os_file *duplicate)
{
    KEEP_CALLER_STATE;
    int error = file_prepare(file);
    *duplicate = *file;
    duplicate->descriptor = error ? -1 : duplicate_high(file->descriptor);
    return error || duplicate->descriptor >= 0 ? error : errno;
}

int os_file_read(struct os_file *file, uint64_t offset, void *data, size_t size)
{
    KEEP_CALLER_STATE;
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
    KEEP_CALLER_STATE;
    const int error = file_prepare(file);
    file->size = 0;
    return error || ftruncate(file->descriptor, 0) == 0 ? error : errno;
}

int os_file_append(struct os_file *file, const void *data, size_t size)
{
    KEEP_CALLER_STATE;
    int error = file_prepare_growth(file, size);
    for (size_t done = 0, reopenings = 0; !error && done < size;) {
        ssize_t written = pwrite(file->descriptor, (const char *)data + done, size - done,
                                 (off_t)(file->size + done));
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EBADF && reopenings++ < MAX_REOPENINGS) {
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
    /* An address that was given is not stored again: other threads may be reading it. */
    if (!*address)
        *address = mapping;
    return 0;
}

int os_file_append_mapped(struct os_file *file, size_t size, void **address)
{
    KEEP_CALLER_STATE;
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

bool os_file_belongs_to_user(const struct os_file *file)
{
    KEEP_CALLER_STATE;
    struct stat status;
    return file_is_ours(file, &status) && status.st_uid == geteuid();
}

int os_file_map_next(struct os_file *file, size_t size, void **address)
{
    KEEP_CALLER_STATE;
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
    KEEP_CALLER_STATE;
    return map(address, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void os_unmap(void *address, size_t size)
{
    KEEP_CALLER_STATE;
    munmap(address, size);
}

/* With an old size of 0, mremap() makes a second mapping of the same file, from that page on. */
int os_map_following(void *end, size_t size, void **address)
{
    KEEP_CALLER_STATE;
    const size_t page = (size_t)getpagesize();
    char *mapping = mremap((char *)end - page, 0, page + size, MREMAP_MAYMOVE);
    if (mapping == MAP_FAILED)
        return errno;
    munmap(mapping, page);
    *address = mapping + page;
    return 0;
}

void os_read_line(const char *path, char *line, size_t size)
{
    KEEP_CALLER_STATE;
    memset(line, 0, size);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (read(descriptor, line, size - 1) > 0)
        line[strcspn(line, "\n")] = 0;
    close(descriptor);
}
