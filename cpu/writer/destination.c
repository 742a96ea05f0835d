/* Naming and creating trace files, and writing to a file or a sink. */
#include "cpu/writer/destination.h"

#include "cpu/notice.h"
#include "format/pool.h"
#include "os/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define MAX_NAME_TRIES 100000u

struct path_builder {
    char text[OS_PATH_SIZE];
    size_t size; /* may pass the end of the text, which is then cut */
};

static void path_add(struct path_builder *path, const char *text, size_t size)
{
    if (path->size + size < sizeof path->text) {
        memcpy(path->text + path->size, text, size);
        path->text[path->size + size] = 0;
    }
    path->size += size;
}

static void path_add_text(struct path_builder *path, const char *text)
{
    path_add(path, text, strlen(text));
}

static void path_add_number(struct path_builder *path, const char *lead, uint32_t number)
{
    char text[32];
    snprintf(text, sizeof text, "%s%u", lead, number);
    path_add_text(path, text);
}

int pattern_anchor(const char *pattern, char anchored[OS_PATH_SIZE])
{
    struct path_builder path = {.size = 0};
    if (pattern[0] != '/') {
        int error = os_absolute_path("", anchored);
        if (error)
            return error;
        for (const char *next = anchored; *next; next++)
            path_add(&path, *next == '%' ? "%%" : next, *next == '%' ? 2 : 1);
    }
    path_add_text(&path, pattern);
    memcpy(anchored, path.text, sizeof path.text);
    return path.size < sizeof path.text ? 0 : ENAMETOOLONG;
}

static bool names_a_folder(const char *pattern)
{
    return pattern[strlen(pattern) - 1] == '/';
}

static void path_expand(struct path_builder *path, const char *pattern,
                        const struct trace_owner *owner)
{
    for (const char *next = pattern; *next; next++) {
        if (next[0] == '%' && next[1] == 'p')
            path_add_number(path, "", owner->pid);
        else
            path_add(path, next, 1);
        if (next[0] == '%' && (next[1] == 'p' || next[1] == '%'))
            next++;
    }
    if (names_a_folder(pattern)) {
        path_add_text(path, "gpuzone-");
        path_add_text(path, owner->program);
        path_add_number(path, "-", owner->pid);
        path_add_text(path, ".gpuz");
    }
}

static const char *extension_of(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    const char *extension = strrchr(name, '.');
    return extension && extension != name ? extension : name + strlen(name);
}

/* The name for the given try: a.gpuz, a-PID.gpuz, a-PID-2.gpuz and so on. */
static void path_vary(struct path_builder *path, const char *wanted, uint32_t pid, bool has_pid,
                      uint32_t tries)
{
    const char *extension = extension_of(wanted);
    path->size = 0;
    path_add(path, wanted, (size_t)(extension - wanted));
    if (tries > 0 && !has_pid)
        path_add_number(path, "-", pid);
    if (tries + has_pid > 1)
        path_add_number(path, "-", tries + has_pid);
    path_add_text(path, extension);
}

int destination_open(struct destination *destination)
{
    if (destination->sink)
        return 0;
    const char *anchored = destination->pattern;
    const struct trace_owner *owner = &destination->owner;
    struct os_file *file = &destination->file;
    struct path_builder wanted = {.size = 0};
    struct path_builder path;
    path_expand(&wanted, anchored, owner);
    bool in_folder = names_a_folder(anchored);
    int error = wanted.size < sizeof wanted.text ? EEXIST : ENAMETOOLONG;
    for (uint32_t tries = 0; error == EEXIST && tries < MAX_NAME_TRIES; tries++) {
        path_vary(&path, wanted.text, owner->pid, in_folder, tries);
        error = path.size < sizeof path.text ? os_file_create(file, path.text) : ENAMETOOLONG;
        if (!error && tries > 0 && !in_folder)
            notice("%s exists, so this trace goes to %s", wanted.text, path.text);
    }
    if (error) {
        file->size = 0;
        memcpy(file->path, wanted.text, sizeof file->path);
    }
    return error;
}

int snapshot_create(const char *anchored, const struct trace_owner *owner, const char *trace_path,
                    struct os_file *file, char final_path[OS_PATH_SIZE])
{
    struct path_builder base = {.size = 0};
    if (*anchored)
        path_expand(&base, anchored, owner);
    else
        path_add_text(&base, trace_path);
    const char *extension = extension_of(base.text);
    int error = base.size < sizeof base.text ? EEXIST : ENAMETOOLONG;
    for (uint32_t number = 1; error == EEXIST && number < MAX_NAME_TRIES; number++) {
        struct path_builder path = {.size = 0};
        path_add(&path, base.text, (size_t)(extension - base.text));
        path_add_number(&path, "-snapshot-", number);
        path_add_text(&path, extension);
        memcpy(final_path, path.text, sizeof path.text);
        path_add_text(&path, SNAPSHOT_DRAFT_SUFFIX);
        /* Whoever has the partial file has the number. */
        error = path.size < sizeof path.text ? os_file_create(file, path.text) : ENAMETOOLONG;
        if (!error && os_exists(final_path)) {
            os_remove(file->path);
            os_file_close(file);
            error = EEXIST;
        }
    }
    return error;
}

int destination_write(struct destination *destination, const void *data, size_t size)
{
    if (!destination->sink)
        return os_file_append(&destination->file, data, size);
    return destination->sink(destination->sink_context, data, size) ? ECANCELED : 0;
}

void destination_complain(const struct destination *destination, const char *what, int error)
{
    const char *name = destination->sink ? "the trace" : destination->file.path;
    if (error == ECANCELED)
        notice("%s: the program's sink refused the trace", what);
    else if (error == ENOENT && !destination->sink && destination->file.size)
        notice("%s: %s was deleted or moved", what, name);
    else
        notice("%s: cannot write %s: %s", what, name, os_error_text(error));
}
