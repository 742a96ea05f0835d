/* Where `record` puts its files, so that nothing the program does to its own folders harms them. */
#include "cli/record/places.h"

#include "cli/common/base.h"
#include "cli/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `name` in the folder that `path` is in. To be freed. */
static char *path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return text_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* To be freed. It stays relative if the working folder is gone. */
static char *path_anchor(const char *path)
{
    char *working = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *anchored =
        working ? text_format("%s/%s", working[1] ? working : "", path) : text_format("%s", path);
    free(working);
    return anchored;
}

/* The root, where containers and services start, holds nothing in this sense. */
static bool is_in_working_folder(const char *real_path)
{
    char *working = getcwd(NULL, 0);
    const size_t size = working ? strlen(working) : 0;
    const bool is_inside = size > 1 && strncmp(real_path, working, size) == 0 &&
                           (real_path[size] == '/' || real_path[size] == '\0');
    free(working);
    return is_inside;
}

static char *folder_create_in(const char *parent, const char *stem, bool may_be_working_folder)
{
    char *real = realpath(parent, NULL);
    if (!real)
        return NULL;
    char *folder = text_format("%s/%sXXXXXX", real, stem);
    const bool is_made = (may_be_working_folder || !is_in_working_folder(real)) && mkdtemp(folder);
    free(real);
    if (is_made)
        return folder;
    free(folder);
    return NULL;
}

char *private_folder_create(const char *stem, const char *last_resort)
{
    /* /var/tmp comes first since /tmp is often memory, and a trace can be large. */
    const char *const parents[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    char *folder = NULL;
    for (size_t i = 0; i < COUNT_OF(parents) && !folder; i++)
        folder = parents[i] ? folder_create_in(parents[i], stem, false) : NULL;
    char *beside = path_beside(last_resort, ".");
    if (!folder && !(folder = folder_create_in(beside, stem, true)))
        say("cannot make a temporary folder: %s; TMPDIR chooses a place for it", strerror(errno));
    free(beside);
    return folder;
}

/* Only a try tells: access() says yes to root in /proc. On false, errno says why. */
static bool can_write_beside(const char *path)
{
    char *linked = realpath(path, NULL); /* the output replaces a link's target */
    char *probe = path_beside(linked ? linked : path, ".gpuzone-XXXXXX");
    const int descriptor = mkostemp(probe, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(probe);
        close(descriptor);
    }
    free(probe);
    free(linked);
    return descriptor >= 0;
}

bool destination_open(struct destination *destination, const char *path, bool is_sent_on,
                      bool may_replace)
{
    *destination = (struct destination){0};
    if (!is_sent_on && !output_check(path, may_replace))
        return false;
    const bool is_writable = can_write_beside(path);
    if (!is_sent_on && !is_writable) {
        say("cannot write %s: %s", path, strerror(errno));
        return false;
    }
    if (is_sent_on && !(destination->private_folder = private_folder_create("gpuzone-", path)))
        return false;
    destination->path = is_sent_on ? text_format("%s/%s", destination->private_folder, path)
                                   : text_format("%s", path);
    destination->absolute = path_anchor(destination->path);
    destination->snapshots = path_anchor(is_writable ? path : destination->path);
    return true;
}

/* Whether our working folder is no longer the one that has its name. */
static bool has_moved(const struct destination *destination)
{
    char *now = path_anchor(destination->path);
    const bool differs = strcmp(now, destination->absolute) != 0;
    free(now);
    return differs;
}

void destination_restore(struct destination *destination)
{
    if (has_moved(destination)) {
        free(destination->path);
        destination->path = text_format("%s", destination->absolute);
    }
    /* A failure shows when the output is opened. */
    char *path = destination->path;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, destination->private_folder ? 0700 : 0777);
        *slash = '/';
    }
}

void destination_close(struct destination *destination)
{
    const char *folder = destination->private_folder;
    if (folder && rmdir(folder) != 0 && errno == ENOTEMPTY && access(destination->path, F_OK) != 0)
        say("the snapshots are in %s", folder);
    free(destination->path);
    free(destination->absolute);
    free(destination->snapshots);
    free(destination->private_folder);
}
