/* os/command/folders.h on Linux. */
#include "os/command/folders.h"

#include "os/command/text.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

bool os_folder_list(const char *folder, const char *pattern, struct text_list *paths)
{
    const size_t first = paths->count;
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (os_pattern_matches(pattern, entry->d_name, 0))
            text_list_format(paths, "%s/%s", folder, entry->d_name);
    }
    closedir(entries);
    if (paths->count > first)
        qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
    return true;
}

char *os_working_folder(void)
{
    return getcwd(NULL, 0);
}

char *os_private_folder_create(const char *parent, const char *stem)
{
    char *real = realpath(parent, NULL);
    char *folder = real ? text_format("%s/%sXXXXXX", real, stem) : NULL;
    free(real);
    if (folder && mkdtemp(folder))
        return folder;
    free(folder);
    return NULL;
}

bool os_folder_is_private(const char *path)
{
    struct stat link, folder;
    return lstat(path, &link) == 0 && link.st_uid == geteuid() && stat(path, &folder) == 0 &&
           S_ISDIR(folder.st_mode) && folder.st_uid == geteuid() && !(folder.st_mode & 022);
}

bool os_link_create(const char *target, const char *path)
{
    return symlink(target, path) == 0;
}

void os_link_remove_if_dangling(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == geteuid() &&
        stat(path, &status) != 0 && errno == ENOENT)
        unlink(path);
}

bool os_is_usual_temporary_folder(const char *folder)
{
    return strcmp(folder, "/var/tmp") == 0 || strcmp(folder, "/tmp") == 0;
}

const char *os_large_temporary_folder(size_t index)
{
    /* /tmp comes last since it is often memory. */
    const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp", NULL};
    return folders[index + !folders[0]];
}

void os_parent_folders_create(const char *path, bool are_private)
{
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(PATH_OF("%.*s", (int)(slash - path), path), are_private ? 0700 : 0777);
}

bool os_folder_remove(const char *folder)
{
    return rmdir(folder) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void os_folder_remove_with_contents(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
