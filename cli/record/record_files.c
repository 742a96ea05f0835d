/* Chooses places that nothing the program does to its own folders can harm, joins the parts into
 * one trace, and sends that on. */
#include "cli/record/record_files.h"

#include "cli/common/messages.h"
#include "cli/common/output.h"
#include "cli/record/parts_folder.h"
#include "format/mailbox.h"
#include "format/pool.h"
#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/output_files.h"
#include "trace/join.h"

#include <errno.h>

/* The absolute path, to be freed. It stays relative if the working folder is gone. */
static char *path_anchor(const char *path)
{
    char *working = path[0] == '/' ? NULL : os_working_folder();
    char *anchored =
        working ? text_format("%s/%s", working[1] ? working : "", path) : text_format("%s", path);
    free(working);
    return anchored;
}

/* A working folder of "/", where containers and services start, is taken to hold nothing. */
static bool is_in_working_folder(const char *path)
{
    char *working = os_working_folder(), *real = os_real_path(path);
    const size_t size = working && real ? strlen(working) : 0;
    const bool is_inside =
        size > 1 && strncmp(real, working, size) == 0 && (real[size] == '/' || real[size] == '\0');
    free(real);
    free(working);
    return is_inside;
}

/* In a temporary place, or if none will do, beside `last_resort`. To be freed, or NULL. */
static char *private_folder_create(const char *stem, const char *last_resort)
{
    char *folder = NULL;
    const char *parent;
    for (size_t i = 0; !folder && (parent = os_large_temporary_folder(i)); i++)
        folder = is_in_working_folder(parent) ? NULL : os_private_folder_create(parent, stem);
    const char *beside = PATH_OF("%.*s.", (int)(path_name(last_resort) - last_resort), last_resort);
    if (!folder && !(folder = os_private_folder_create(beside, stem)))
        say("cannot make a temporary folder: %s; TMPDIR chooses a place for it", strerror(errno));
    return folder;
}

bool record_files_open_stream(struct record_files *files, const char *path)
{
    const bool is_dash = strcmp(path, "-") == 0;
    const char *name = is_dash ? "standard output" : path;
    files->stream = os_output_stream_open(is_dash ? NULL : path);
    if (!files->stream) {
        say("cannot write to %s: %s", name, strerror(errno));
        return false;
    }
    if (os_is_terminal(files->stream)) {
        say("a trace is not text, and %s is a terminal", name);
        return false;
    }
    if (is_dash || output_is_same_file("-", path))
        os_stdout_send_to_stderr();
    return true;
}

bool record_files_open(struct record_files *files, const char *path, bool may_replace)
{
    const bool is_sent_on = files->stream;
    if (!is_sent_on && !output_check(path, may_replace))
        return false;
    const bool is_writable = os_draft_is_possible(path);
    if (!is_sent_on && !is_writable) {
        say("cannot write %s: %s", path, strerror(errno));
        return false;
    }
    if (is_sent_on && !(files->private_folder = private_folder_create("gpuzone-", path)))
        return false;
    files->path =
        is_sent_on ? text_format("%s/%s", files->private_folder, path) : text_format("%s", path);
    files->absolute = path_anchor(files->path);
    files->snapshots = path_anchor(is_writable ? path : files->path);
    files->parts_folder = private_folder_create(PARTS_FOLDER_PREFIX, files->path);
    if (files->parts_folder)
        files->note = parts_note_write(files->parts_folder, is_sent_on ? NULL : files->path);
    return files->parts_folder;
}

/* Makes the output's folder again, if the program has removed it. */
static void output_folder_restore(struct record_files *files)
{
    /* They differ if the working folder is no longer the one that has its name. */
    char *now = path_anchor(files->path);
    if (strcmp(now, files->absolute) != 0) {
        free(files->path);
        files->path = text_format("%s", files->absolute);
    }
    free(now);
    /* A failure shows when the output is opened. */
    os_parent_folders_create(files->path, files->private_folder);
}

/* False if the output failed. A part that cannot be read spoils only itself, and is replaced by
 * NULL in the list. */
static bool write_output(struct text_list *parts, const char *output_path, bool may_replace)
{
    struct output output;
    struct trace_error error = {{0}};
    if (!output_open(&output, output_path, may_replace))
        return false;
    const bool is_begun = trace_join_begin(output.file, &error);
    for (size_t i = 0; is_begun && i < parts->count && !ferror(output.file); i++) {
        char *path = parts->items[i];
        /* Damage is carried into the output, and reported when that is read. */
        if (!trace_join_append(output.file, path, NULL, NULL, &error) && !ferror(output.file)) {
            say("warning: %s is left out: %s", path, error.message);
            free(path);
            parts->items[i] = NULL;
        }
    }
    if (is_begun && !ferror(output.file))
        return output_commit(&output);
    say("%s: %s", output_path, error.message);
    output_discard(&output);
    return false;
}

static void remove_part(const char *part)
{
    static const char *const suffixes[] = {"", POOL_SUFFIX, SUCCESSOR_SUFFIX, EXCERPT_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        remove(PATH_OF("%s%s", part, suffixes[i]));
}

enum parts_result record_files_join(struct record_files *files, bool may_replace)
{
    output_folder_restore(files);
    const char *folder = files->parts_folder;
    struct text_list parts = {0};
    if (!parts_folder_list(folder, &parts)) {
        say("cannot read the recordings in %s: %s", folder, strerror(errno));
        parts_note_remove(folder);
        return PARTS_NOT_WRITTEN;
    }
    const bool written = write_output(&parts, files->path, may_replace);
    /* The note goes first: a reader that still finds it has seen every part. */
    if (written || !parts.count)
        parts_note_remove(folder);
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

bool record_files_send(const struct record_files *files)
{
    FILE *trace = os_open(files->path, "r");
    const bool is_sent = trace && os_stream_copy(trace, files->stream);
    if (!is_sent)
        say("cannot send the trace: %s; it is kept in %s", strerror(errno), files->path);
    if (trace)
        fclose(trace);
    if (is_sent)
        remove(files->path);
    return is_sent;
}

void record_files_close(struct record_files *files)
{
    const char *folder = files->private_folder;
    if (files->note)
        fclose(files->note);
    if (files->parts_folder && parts_folder_is_empty(files->parts_folder)) {
        parts_note_remove(files->parts_folder);
        os_folder_remove(files->parts_folder);
    }
    if (files->stream)
        fclose(files->stream);
    if (folder && !os_folder_remove(folder) && errno == ENOTEMPTY &&
        !os_path_status(files->path).kind)
        say("the snapshots are in %s", folder);
    free(files->private_folder);
    free(files->path);
    free(files->absolute);
    free(files->snapshots);
    free(files->parts_folder);
}
