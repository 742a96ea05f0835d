/* Joins the parts into one trace, and removes them. */
#include "cli/record/parts.h"

#include "cli/common/base.h"
#include "cli/common/output.h"
#include "format/pool.h"
#include "os/command/folders.h"
#include "os/command/text.h"
#include "trace/join.h"

#include <errno.h>

/* False if the output failed. A part that cannot be read spoils only itself, and is replaced by
 * NULL in the list. */
static bool append_parts(struct text_list *parts, struct output *output, struct trace_error *error)
{
    if (!trace_join_begin(output->file, error))
        return false;
    for (size_t i = 0; i < parts->count && !ferror(output->file); i++) {
        char *path = parts->items[i];
        /* Damage is carried into the output, and reported when that is read. */
        if (!trace_join_append(output->file, path, NULL, NULL, error) && !ferror(output->file)) {
            say("warning: %s is left out: %s", path, error->message);
            free(path);
            parts->items[i] = NULL;
        }
    }
    return !ferror(output->file);
}

static bool write_output(struct text_list *parts, const char *output_path, bool may_replace)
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

static void remove_part(const char *part)
{
    static const char *const suffixes[] = {"", POOL_SUFFIX, SUCCESSOR_SUFFIX, EXCERPT_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *path = text_format("%s%s", part, suffixes[i]);
        remove(path);
        free(path);
    }
}

static int compare_paths(const void *one, const void *other)
{
    return os_natural_compare(*(char *const *)one, *(char *const *)other);
}

enum parts_result parts_join(const char *folder, const char *output_path, bool may_replace)
{
    struct text_list parts = {0};
    if (!os_folder_list(folder, "*.gpuz", &parts)) {
        say("cannot read the recordings in %s: %s", folder, strerror(errno));
        return PARTS_NOT_WRITTEN;
    }
    if (parts.count)
        qsort(parts.items, parts.count, sizeof *parts.items, compare_paths);
    const bool written = write_output(&parts, output_path, may_replace);
    for (size_t i = 0; written && i < parts.count; i++) {
        if (parts.items[i])
            remove_part(parts.items[i]);
    }
    text_list_free(&parts);

    const bool emptied = os_folder_remove(folder);
    if (!emptied)
        say("what could not be joined is kept in %s", folder);
    return !written ? PARTS_NOT_WRITTEN : emptied ? PARTS_JOINED : PARTS_PARTLY_JOINED;
}
