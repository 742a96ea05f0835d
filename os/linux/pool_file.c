/* A file that is safe to write through a mapping, on Linux.
 *
 * A copy-on-write file system needs new space whenever a page is written again, whatever was
 * reserved, and raises SIGBUS if it has none. There the file lies in /dev/shm, and its name is
 * a link. A second link leads back to the first, and dangles once that is deleted. */
#include "os/pool_file.h"

#include "os/linux/caller.h"
#include "os/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MEMORY_PREFIX "gpuzone-pool-"
#define NAME_SIZE 128

bool os_copies_on_write(int descriptor)
{
    KEEP_CALLER_STATE;
    enum { BTRFS, ZFS, BCACHEFS, NILFS };
    static const uint32_t types[] = {
        [BTRFS] = 0x9123683e, [ZFS] = 0x2fc12fc1, [BCACHEFS] = 0xca451a4e, [NILFS] = 0x3434};
    struct statfs system;
    const bool is_known = fstatfs(descriptor, &system) == 0;
    for (size_t i = 0; is_known && i < sizeof types / sizeof *types; i++) {
        if ((uint32_t)system.f_type == types[i])
            return true;
    }
    return false;
}

static void orphan_remove(int folder, const char *link)
{
    char name[NAME_SIZE];
    struct stat status;
    const char *suffix = strrchr(link, '.');
    if (strncmp(link, MEMORY_PREFIX, strlen(MEMORY_PREFIX)) != 0 || !suffix ||
        strcmp(suffix, OS_POOL_BACK_LINK) != 0 ||
        fstatat(folder, link, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_uid != geteuid() ||
        fstatat(folder, link, &status, 0) == 0 || errno != ENOENT)
        return;
    snprintf(name, sizeof name, "%.*s", (int)(suffix - link), link);
    unlinkat(folder, name, 0);
    unlinkat(folder, link, 0);
}

/* Removes the files in memory that a crash left, and whose trace has since been deleted. opendir()
 * would call malloc(). */
static void orphans_remove(void)
{
    const int folder = open(OS_MEMORY_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            orphan_remove(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    if (folder >= 0)
        close(folder);
}

int os_pool_file_create(struct os_file *file, const char *absolute_path)
{
    KEEP_CALLER_STATE;
    int error = os_file_create(file, absolute_path);
    if (error || !os_copies_on_write(file->descriptor))
        return error;
    os_file_close(file);
    unlink(absolute_path);
    orphans_remove();

    char path[NAME_SIZE], back_link[NAME_SIZE + sizeof OS_POOL_BACK_LINK];
    snprintf(path, sizeof path, OS_MEMORY_FOLDER "/" MEMORY_PREFIX "%016" PRIx64 "%.16s",
             os_random(), strrchr(absolute_path, '.'));
    snprintf(back_link, sizeof back_link, "%s" OS_POOL_BACK_LINK, path);
    /* With no shared memory, a pool that may fail on a full disk is still better than none. */
    if (os_file_create_private(file, path) != 0)
        return os_file_create(file, absolute_path);
    if (symlink(path, absolute_path) == 0 && symlink(absolute_path, back_link) == 0)
        return 0;
    error = errno;
    os_pool_file_remove(file, absolute_path);
    os_file_close(file);
    return error;
}

void os_pool_file_remove(const struct os_file *file, const char *absolute_path)
{
    KEEP_CALLER_STATE;
    unlink(absolute_path);
    if (strcmp(file->path, absolute_path) == 0)
        return;
    char back_link[NAME_SIZE + sizeof OS_POOL_BACK_LINK];
    snprintf(back_link, sizeof back_link, "%.*s" OS_POOL_BACK_LINK, NAME_SIZE - 1, file->path);
    unlink(file->path);
    unlink(back_link);
}
