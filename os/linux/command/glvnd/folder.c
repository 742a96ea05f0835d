/* Keeps the relays where a program can load them, and where no other user can replace them. */
#include "os/linux/command/glvnd/folder.h"

#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/self.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define UNUSED_FOLDER_LIFE_S ((time_t)30 * 24 * 3600)

enum { HOME_TRIES = 8 };

bool relay_folder_make(const char *path)
{
    struct stat status;
    if (mkdir(path, 0755) == 0)
        chmod(path, 0755);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* The home is never removed: processes outlive `record` with it in their search path, and another
 * user must not be able to make it anew. */
char *relay_home_make(void)
{
    const char *const places[] = {"/var/tmp", "/tmp", "/dev/shm", os_variable_or("TMPDIR", ""),
                                  os_variable_or("XDG_RUNTIME_DIR", "")};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct statvfs system;
        if (places[i][0] != '/' || strpbrk(places[i], ":;$\"\\") ||
            statvfs(places[i], &system) != 0 || system.f_flag & (ST_NOEXEC | ST_RDONLY) ||
            system.f_bavail == 0)
            continue;
        for (unsigned try = 0; try < HOME_TRIES; try++) {
            char *home = text_format("%s/gpuzone-%u%.*s", places[i], geteuid(), try, "________");
            if (relay_folder_make(home))
                return home;
            free(home);
        }
    }
    return NULL;
}

void relay_home_tidy(const char *home)
{
    struct text_list folders = {0};
    os_folder_list(home, "relays-*", &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct stat status;
        if (lstat(folders.items[i], &status) == 0 &&
            time(NULL) - status.st_mtime > UNUSED_FOLDER_LIFE_S)
            os_folder_remove_with_contents(folders.items[i]);
    }
    text_list_free(&folders);
}

static bool file_holds(const char *path, const char *contents, size_t size)
{
    size_t old_size = 0;
    char *old = os_file_contents(path, &old_size);
    const bool is_same = old && old_size == size && memcmp(old, contents, size) == 0;
    free(old);
    return is_same;
}

bool relay_folder_put(const char *path, const char *contents, size_t size)
{
    if (size && file_holds(path, contents, size))
        return true;
    char *draft = text_format("%s.XXXXXX", path);
    const int file = mkostemp(draft, O_CLOEXEC);
    bool ok = file >= 0;
    if (ok && size)
        ok = write(file, contents, size) == (ssize_t)size && fchmod(file, 0644) == 0;
    else if (ok)
        ok = unlink(draft) == 0 && symlink(contents, draft) == 0;
    ok = file >= 0 && close(file) == 0 && ok && rename(draft, path) == 0;
    const int error = errno;
    if (!ok)
        unlink(draft);
    free(draft);
    errno = error;
    return ok;
}
