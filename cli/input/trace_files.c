/* `record` publishes its output, then removes its note, and then the parts. So parts that were open
 * while the note was still there are all that there are. */
#include "cli/input/trace_files.h"

#include "cli/common/messages.h"
#include "cli/common/pipes.h"
#include "cli/input/jsonl/lines.h"
#include "cli/record/recorders.h"
#include "format/settings.h"
#include "os/clocks.h"
#include "os/command/shared_files.h"
#include "os/wait.h"

/* Reading a process's mappings can hold up its own calls of mmap(), so it is done seldom. */
#define SEARCH_INTERVAL_NS NS_PER_S

/* `record ... & gpuzone view $!` asks before there is anything to find. */
#define START_PATIENCE_NS NS_PER_S

#define COARSEST_FILE_TIME_NS NS_PER_S

static struct trace_files *files_create(const char *name)
{
    struct trace_files *files = allocated(calloc(1, sizeof *files));
    files->name = text_format("%s", name);
    return files;
}

void trace_files_close(struct trace_files *files)
{
    if (!files || files->kept_as)
        return;
    trace_parts_close(&files->parts);
    parts_note_free(&files->note);
    map_clear(&files->paths);
    free(files->lines_path);
    free(files->name);
    free(files);
}

/* False if the file is gone, or may yet become a trace. */
static bool add_if_new(struct trace_files *files, const char *path)
{
    if (map_find_named(&files->paths, 0, path))
        return true;
    const bool was_begun =
        files->note.folder && os_path_status(path).size >= sizeof(struct file_header);
    struct trace_error error;
    if (!trace_parts_add(&files->parts, path, files->note.is_running, &error)) {
        if (!was_begun || !os_path_status(path).kind)
            return false;
        say("warning: %s is left out: %s", path, error.message);
    }
    return allocated(map_get_named(&files->paths, 0, path, sizeof(struct map_entry)));
}

/* A folder may hold thousands of parts, so it is listed only if it has changed. Its time has coarse
 * steps, and shows that only once it has stood still for a while. */
static void add_from_folder(struct trace_files *files)
{
    const int64_t modified_ns = os_path_status(files->note.folder).modified_ns;
    const int64_t now_ns = os_monotonic_ns();
    if (modified_ns != files->folder_modified_ns)
        files->searched_ns = now_ns;
    else if (files->has_whole_folder)
        return;
    files->folder_modified_ns = modified_ns;
    files->has_whole_folder = now_ns - files->searched_ns > COARSEST_FILE_TIME_NS;
    struct text_list paths = {0};
    parts_folder_list(files->note.folder, &paths);
    for (size_t i = 0; i < paths.count; i++)
        files->has_whole_folder &= add_if_new(files, paths.items[i]);
    text_list_free(&paths);
}

/* 0, or why the process cannot be looked at. */
static int add_from_processes(struct trace_files *files)
{
    struct recorders recorders = {.is_quiet = true};
    const int error = recorders_find(&recorders, files->pid);
    for (size_t i = 0; i < recorders.all.count; i++) {
        char *pool = os_pool_file_name(recorders.all.items[i].pool_path);
        if (ends_with(pool, POOL_SUFFIX))
            add_if_new(files, PATH_OF("%.*s", (int)(strlen(pool) - strlen(POOL_SUFFIX)), pool));
        free(pool);
    }
    recorders_free(&recorders);
    files->searched_ns = os_monotonic_ns();
    return error;
}

/* A pipe has no name to go by, and all that is no trace is then blamed on its lines. */
static bool holds_lines(const char *file, bool is_copy)
{
    FILE *copy = is_copy ? os_open(file, "r") : NULL;
    if (!copy)
        return json_lines_detect(file);
    const int first = getc(copy);
    fclose(copy);
    return first != (uint8_t)FILE_MAGIC[0];
}

static struct trace_files *open_file(const char *name, const char *file, bool is_lines)
{
    struct trace_files *files = files_create(name);
    struct trace_error error;
    if (is_lines)
        files->lines_path = text_format("%s", file);
    if (is_lines || trace_parts_add(&files->parts, file, false, &error))
        return files;
    say("%s: %s", name, error.message);
    trace_files_close(files);
    return NULL;
}

/* Takes the note. */
static struct trace_files *open_folder(const char *name, struct parts_note note)
{
    struct trace_files *files = files_create(name);
    files->note = note;
    add_from_folder(files);
    if (!parts_note_is_superseded(&note))
        return files;
    struct trace_files *joined = open_file(name, note.output, false);
    trace_files_close(files);
    return joined;
}

static void warn_if_killed(const struct trace_files *files)
{
    if (files && files->note.folder && !files->note.is_running)
        say("warning: %s: record did not finish it; this is what its parts hold, in %s%s",
            files->name, files->note.folder,
            os_path_status(files->note.output).kind
                ? "; to read the older file of that name, rename it"
                : "");
}

static struct trace_files *open_name(const char *name, bool takes_lines)
{
    const struct readable readable = readable_of(name);
    const bool is_copy = readable.file != name;
    struct parts_note note;
    if (!readable.file)
        return NULL;
    if (is_copy || !parts_note_find(name, &note))
        return open_file(readable.name, readable.file,
                         takes_lines && holds_lines(readable.file, is_copy));
    struct trace_files *files = open_folder(name, note);
    warn_if_killed(files);
    return files;
}

struct trace_files *trace_files_of(const char *name, bool takes_lines)
{
    static ARRAY(struct trace_files *) kept;
    for (size_t i = 0; i < kept.count; i++)
        if (strcmp(kept.items[i]->kept_as, name) == 0)
            return kept.items[i];
    struct trace_files *files = open_name(name, takes_lines);
    if (files && (files->note.folder || trace_files_may_grow(files))) {
        files->kept_as = name;
        ARRAY_APPEND(kept, files);
    }
    return files;
}

static void explain_several(int pid, const parts_notes *notes)
{
    char *list = NULL;
    for (size_t i = 0; i < notes->count; i++)
        text_append(&list, ", ", "%d (%s)", notes->items[i].pid,
                    *notes->items[i].output ? notes->items[i].output : "a stream");
    say("process %d has started several recordings; choose one of %s", pid, list);
    free(list);
}

static struct trace_files *open_process(int pid)
{
    const int64_t give_up_ns = os_monotonic_ns() + START_PATIENCE_NS;
    for (;; os_sleep_ns(10 * NS_PER_MS)) {
        parts_notes notes = parts_notes_of_process(pid);
        struct trace_files *files = NULL;
        if (notes.count == 1)
            files = open_folder(*notes.items[0].output ? notes.items[0].output
                                                       : PATH_OF("process %d", pid),
                                notes.items[0]);
        if (notes.count > 1)
            explain_several(pid, &notes);
        for (size_t i = 0; notes.count > 1 && i < notes.count; i++)
            parts_note_free(&notes.items[i]);
        free(notes.items);
        if (notes.count)
            return files;

        files = files_create("");
        files->pid = pid;
        const int error = add_from_processes(files);
        if (files->parts.all.count) {
            free(files->name);
            files->name = text_format("%s", files->parts.all.items[0].path);
            return files;
        }
        trace_files_close(files);
        if (error || os_monotonic_ns() >= give_up_ns) {
            recorders_explain_none(pid, error);
            return NULL;
        }
    }
}

static bool is_known(const char *name)
{
    struct parts_note note = {0};
    const bool is_there =
        strcmp(name, "-") == 0 || os_path_status(name).kind || parts_note_find(name, &note);
    parts_note_free(&note);
    return is_there;
}

struct trace_files *trace_files_follow(const char *name)
{
    uint64_t pid;
    const bool is_pid = count_parse(name, &pid) && pid <= INT32_MAX && !is_known(name);
    const int64_t give_up_ns = os_monotonic_ns() + START_PATIENCE_NS / 4;
    while (!is_pid && !is_known(name) && os_monotonic_ns() < give_up_ns)
        os_sleep_ns(10 * NS_PER_MS);
    struct trace_files *files = is_pid ? open_process((int)pid) : open_name(name, true);
    if (files)
        files->parts.is_followed = true;
    return files;
}

bool trace_files_may_grow(const struct trace_files *files)
{
    for (size_t i = 0; i < files->parts.all.count; i++)
        if (files->parts.all.items[i].is_growing)
            return true;
    return files->note.is_running;
}

struct trace_files *trace_files_open_again(const struct trace_files *files)
{
    struct trace_files *again = files_create(files->name);
    again->pid = files->pid;
    again->parts.is_followed = true;
    if (files->note.folder && parts_note_read(files->note.folder, &again->note))
        add_from_folder(again);
    for (size_t i = 0; !files->note.folder && i < files->parts.all.count; i++)
        add_if_new(again, files->parts.all.items[i].path);
    if (again->parts.all.count >= (files->note.folder ? files->parts.all.count : 1))
        return again;
    trace_files_close(again);
    return NULL;
}

struct trace_files *trace_files_refresh(struct trace_files *files)
{
    struct trace_files *successor = NULL;
    if (files->note.is_running) {
        struct parts_note now = {0};
        const bool has_note = parts_note_read(files->note.folder, &now);
        files->note.is_running = has_note && now.is_running;
        parts_note_free(&now);
        add_from_folder(files);
        if (!has_note && parts_note_is_superseded(&files->note))
            successor = open_file(files->name, files->note.output, false);
    } else if (files->pid && trace_files_may_grow(files) &&
               os_monotonic_ns() - files->searched_ns >= SEARCH_INTERVAL_NS) {
        add_from_processes(files);
    }
    bool is_replaced = false;
    for (size_t i = 0; !successor && i < files->parts.all.count; i++) {
        struct trace_part *part = &files->parts.all.items[i];
        is_replaced |= part->is_growing && trace_part_look(part, files->note.is_running);
    }
    successor = is_replaced ? trace_files_open_again(files) : successor;
    if (successor)
        successor->parts.is_followed = true;
    return successor;
}
