/* The folder of a process tree's traces, and the joining of them into one. */
#include "cli/record/parts.h"

#include "cli/common/base.h"
#include "cli/common/output.h"
#include "cli/record/places.h"
#include "format/mailbox.h"
#include "trace/join.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *parts_create_folder(const char *output_path)
{
    return private_folder_create(PARTS_FOLDER_PREFIX, output_path);
}

struct parts {
    const char *folder;
    struct dirent **entries; /* a part that was not joined is taken out, leaving NULL */
    int count;
};

static int is_part(const struct dirent *entry)
{
    return ends_with(entry->d_name, ".gpuz");
}

/* False if the output failed. A part that cannot be read spoils only itself. */
static bool append_parts(struct parts *parts, struct output *output, struct trace_error *error)
{
    if (!trace_join_begin(output->file, error))
        return false;
    for (int i = 0; i < parts->count && !ferror(output->file); i++) {
        char *path = text_format("%s/%s", parts->folder, parts->entries[i]->d_name);
        /* Damage is carried into the output, and reported when that is read. */
        if (!trace_join_append(output->file, path, NULL, NULL, error) && !ferror(output->file)) {
            say("warning: %s is left out: %s", path, error->message);
            free(parts->entries[i]);
            parts->entries[i] = NULL;
        }
        free(path);
    }
    return !ferror(output->file);
}

static bool write_output(struct parts *parts, const char *output_path, bool may_replace)
{
    struct output output;
    struct trace_error error = {{0}};
    if (!output_open(&output, output_path, may_replace))
        return false;
    if (append_parts(parts, &output, &error))
        return output_commit(&output);
    say("%s: %s", output_path, error.message);
    output_discard(&output);
    return false;
}

static void remove_part(const char *folder, const char *name)
{
    static const char *const suffixes[] = {"", POOL_SUFFIX, SUCCESSOR_SUFFIX, EXCERPT_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *path = text_format("%s/%s%s", folder, name, suffixes[i]);
        unlink(path);
        free(path);
    }
}

enum parts_result parts_join(const char *folder, const char *output_path, bool may_replace)
{
    struct parts parts = {.folder = folder};
    parts.count = scandir(folder, &parts.entries, is_part, versionsort);
    if (parts.count < 0) {
        say("cannot read the recordings in %s: %s", folder, strerror(errno));
        return PARTS_NOT_WRITTEN;
    }
    bool written = write_output(&parts, output_path, may_replace);
    for (int i = 0; i < parts.count; i++) {
        if (written && parts.entries[i])
            remove_part(folder, parts.entries[i]->d_name);
        free(parts.entries[i]);
    }
    free(parts.entries);

    bool emptied = rmdir(folder) == 0;
    if (!emptied)
        say("what could not be joined is kept in %s", folder);
    return !written ? PARTS_NOT_WRITTEN : emptied ? PARTS_JOINED : PARTS_PARTLY_JOINED;
}
