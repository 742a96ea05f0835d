/* os/command/shared_files.h on Linux. */
#include "os/command/shared_files.h"

#include "base/text.h"
#include "os/command/files.h"
#include "os/linux/caller.h"
#include "os/pool_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *os_memory_folder(uint64_t *free_bytes)
{
    struct statvfs memory;
    const bool is_known = statvfs(OS_MEMORY_FOLDER, &memory) == 0;
    *free_bytes = is_known ? (uint64_t)memory.f_bavail * memory.f_frsize : 0;
    return OS_MEMORY_FOLDER;
}

FILE *os_shared_file_create(const char *path, uint32_t user)
{
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (descriptor >= 0 && fchmod(descriptor, 0600) == 0 &&
        (user == geteuid() || fchown(descriptor, user, (gid_t)-1) == 0))
        return allocated(fdopen(descriptor, "r+"));
    os_descriptor_close(descriptor);
    return NULL;
}

void *os_shared_file_map(FILE *file, uint64_t offset, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), (off_t)offset);
    return start == MAP_FAILED ? NULL : start;
}

char *os_pool_file_name(const char *mapped_path)
{
    char name[PATH_TEXT_SIZE];
    const ssize_t size = readlink(PATH_OF("%s" OS_POOL_BACK_LINK, mapped_path), name, sizeof name);
    return size > 0 ? text_format("%.*s", (int)size, name) : text_format("%s", mapped_path);
}

void *os_shared_memory_create(size_t size)
{
    void *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void *os_shared_file_grow(FILE *file, uint64_t offset, size_t size)
{
    errno = posix_fallocate(fileno(file), (off_t)offset, (off_t)size);
    return errno ? NULL : os_shared_file_map(file, offset, size);
}

static int folder_open(int parent, const char *path)
{
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Closes the descriptor. False if there was nothing to remove. */
static bool folder_empty(int descriptor)
{
    bool had_files = false;
    DIR *folder = fdopendir(descriptor);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        had_files |= unlinkat(descriptor, entry->d_name, 0) == 0;
    if (folder)
        closedir(folder);
    return had_files;
}

/* A folder is stale if it has files and no lock: a new one is locked before its first file. */
static void stale_folders_remove(const char *parent, const char *prefix)
{
    DIR *all = opendir(parent);
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;
        struct stat status;
        const int folder = folder_open(dirfd(all), entry->d_name);
        if (folder < 0)
            continue;
        if (fstat(folder, &status) != 0 || status.st_uid != geteuid() ||
            flock(folder, LOCK_EX | LOCK_NB) != 0)
            close(folder);
        else if (folder_empty(folder))
            unlinkat(dirfd(all), entry->d_name, AT_REMOVEDIR);
    }
    if (all)
        closedir(all);
}

/* Only root's program can become another user. That one may then enter the folder but not list it,
 * and knows the mailbox's name from its environment. */
static bool mailbox_create(struct os_shared_folder *folder)
{
    const bool is_root = geteuid() == 0;
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret ||
        fchmod(folder->lock, is_root ? 0711 : 0700) != 0)
        return false;
    folder->mailbox_path =
        text_format("%s/%016" PRIx64 "%016" PRIx64, folder->path, secret[0], secret[1]);
    FILE *file = os_shared_file_create(folder->mailbox_path, geteuid());
    if (file && (!is_root || fchmod(fileno(file), 0666) == 0))
        folder->mailbox = os_shared_file_grow(file, 0, folder->mailbox_size);
    if (file)
        fclose(file);
    return folder->mailbox;
}

bool os_shared_folder_create(struct os_shared_folder *folder, const char *parent,
                             const char *prefix, size_t mailbox_size, uint64_t file_size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < file_size)
        return false;
    stale_folders_remove(parent, prefix);
    *folder = (struct os_shared_folder){.path = text_format("%s/%sXXXXXX", parent, prefix),
                                        .mailbox_size = mailbox_size,
                                        .lock = -1};
    const bool is_made = mkdtemp(folder->path);
    if (is_made && (folder->lock = folder_open(AT_FDCWD, folder->path)) >= 0 &&
        flock(folder->lock, LOCK_SH) == 0 && !os_copies_on_write(folder->lock) &&
        mailbox_create(folder))
        return true;
    if (is_made)
        os_shared_folder_remove(folder);
    os_shared_folder_close(folder);
    return false;
}

void os_shared_folder_remove(const struct os_shared_folder *folder)
{
    folder_empty(folder_open(AT_FDCWD, folder->path));
    rmdir(folder->path);
}

void os_shared_folder_close(struct os_shared_folder *folder)
{
    if (folder->mailbox)
        munmap(folder->mailbox, folder->mailbox_size);
    os_descriptor_close(folder->lock);
    free(folder->mailbox_path);
    free(folder->path);
}
