/* Making and removing the folder, and who may enter it. */
#include "cli/record/drain/folder.h"

#include "cli/common/base.h"
#include "os/os.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* A new folder is locked before it gets its first file. */
static void stale_folders_remove(const char *parent)
{
    DIR *all = opendir(parent);
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        if (strncmp(entry->d_name, POOLS_FOLDER_PREFIX, strlen(POOLS_FOLDER_PREFIX)) != 0)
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
static bool mailbox_create(struct pool_folder *folder)
{
    const bool is_root = geteuid() == 0;
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret ||
        fchmod(folder->lock, is_root ? 0711 : 0700) != 0)
        return false;
    folder->mailbox_path =
        text_format("%s/%016" PRIx64 "%016" PRIx64, folder->path, secret[0], secret[1]);
    const int descriptor = open(folder->mailbox_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    void *mapping = MAP_FAILED;
    if (descriptor >= 0 && fchmod(descriptor, is_root ? 0666 : 0600) == 0 &&
        posix_fallocate(descriptor, 0, sizeof *folder->mailbox) == 0)
        mapping =
            mmap(NULL, sizeof *folder->mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (descriptor >= 0)
        close(descriptor);
    if (mapping == MAP_FAILED)
        return false;
    folder->mailbox = mapping;
    folder->mailbox->version = MAILBOX_VERSION;
    folder->mailbox->variables_hash =
        mailbox_variables_hash(getenv("GPUZONE_OUTPUT"), getenv("GPUZONE_SNAPSHOT_OUTPUT"));
    return true;
}

bool pool_folder_create(struct pool_folder *folder, const char *parent)
{
    struct rlimit file_size;
    if (strchr(parent, ':') || getrlimit(RLIMIT_FSIZE, &file_size) != 0 ||
        file_size.rlim_cur < EXTENT_SIZE)
        return false;
    stale_folders_remove(parent);
    *folder = (struct pool_folder){.path = text_format("%s/" POOLS_FOLDER_PREFIX "XXXXXX", parent),
                                   .lock = -1};
    const bool is_made = mkdtemp(folder->path);
    if (is_made && (folder->lock = folder_open(AT_FDCWD, folder->path)) >= 0 &&
        flock(folder->lock, LOCK_SH) == 0 && !os_copies_on_write(folder->lock) &&
        mailbox_create(folder))
        return true;
    if (is_made)
        pool_folder_remove(folder);
    pool_folder_close(folder);
    return false;
}

void pool_folder_remove(const struct pool_folder *folder)
{
    folder_empty(folder_open(AT_FDCWD, folder->path));
    rmdir(folder->path);
}

void pool_folder_close(struct pool_folder *folder)
{
    if (folder->mailbox)
        munmap(folder->mailbox, sizeof *folder->mailbox);
    if (folder->lock >= 0)
        close(folder->lock);
    free(folder->mailbox_path);
    free(folder->path);
}
