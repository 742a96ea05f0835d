/* A note is one line of numbers, and then the output's path. Notes are found by listing the places
 * where the folders lie: no other user can take a random name first, as they could a known one. */
#include "cli/record/parts_folder.h"

#include "cli/common/messages.h"
#include "format/mailbox.h"
#include "os/command/folders.h"
#include "os/command/processes.h"
#include "os/command/shared_files.h"
#include "os/command/text.h"

#include <inttypes.h>

/* It is hidden, so that a shell's * in the folder gives only parts. */
#define NOTE_PATH(folder) PATH_OF("%s/.output", folder)

static int compare_paths(const void *one, const void *other)
{
    return os_natural_compare(*(char *const *)one, *(char *const *)other);
}

bool parts_folder_list(const char *folder, struct text_list *parts)
{
    const bool is_listed = os_folder_list(folder, "*.gpuz", parts);
    array_sort(parts, compare_paths);
    return is_listed;
}

bool parts_folder_is_empty(const char *folder)
{
    struct text_list parts = {0};
    parts_folder_list(folder, &parts);
    const bool is_empty = !parts.count;
    text_list_free(&parts);
    return is_empty;
}

FILE *parts_note_hold(const char *folder)
{
    FILE *note = os_open_without_waiting(NOTE_PATH(folder));
    if (note)
        os_hold(note);
    return note;
}

static const char *links_folder(void)
{
    return os_memory_folder(&(uint64_t){0});
}

void parts_note_remove(const char *folder)
{
    const char *link = PATH_OF("%s/%s", links_folder(), path_name(folder));
    remove(NOTE_PATH(folder));
    if (strcmp(link, folder) != 0)
        remove(link);
}

bool parts_note_read(const char *folder, struct parts_note *note)
{
    FILE *file = os_open_without_waiting(NOTE_PATH(folder));
    if (!file)
        return false;
    char text[PATH_TEXT_SIZE + 128] = "", *rest = text;
    os_read_at(file, 0, text, sizeof text - 1);
    *note = (struct parts_note){.written_ns = os_stream_status(file).modified_ns,
                                .is_running = os_is_held(file)};
    fclose(file);
    note->pid = (int)strtol(rest, &rest, 10);
    note->replaced.inode = strtoull(rest, &rest, 10);
    note->replaced.modified_ns = strtoll(rest, &rest, 10);
    if (*rest != '\n' || !(note->folder = os_real_path(folder)))
        return false;
    note->output = text_format("%s", rest + 1);
    return true;
}

void parts_note_free(struct parts_note *note)
{
    free(note->folder);
    free(note->output);
    *note = (struct parts_note){0};
}

bool parts_note_is_superseded(const struct parts_note *note)
{
    const struct os_status now = os_path_status(note->output);
    return now.kind &&
           (now.inode != note->replaced.inode || now.modified_ns != note->replaced.modified_ns);
}

/* Takes the note, unless there is one of that folder. */
static void notes_add(parts_notes *notes, const char *folder)
{
    struct parts_note note;
    if (!parts_note_read(folder, &note))
        return;
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->items[i].folder, note.folder) == 0) {
            parts_note_free(&note);
            return;
        }
    }
    ARRAY_APPEND(*notes, note);
}

static parts_notes notes_list(void)
{
    struct text_list folders = {0};
    const char *parent;
    for (size_t i = 0; (parent = os_large_temporary_folder(i)); i++)
        os_folder_list(parent, PARTS_FOLDER_PREFIX "*", &folders);
    os_folder_list(links_folder(), PARTS_FOLDER_PREFIX "*", &folders);
    parts_notes notes = {0};
    for (size_t i = 0; i < folders.count; i++) {
        if (os_folder_is_private(folders.items[i]))
            notes_add(&notes, folders.items[i]);
        else
            os_link_remove_if_dangling(folders.items[i]);
    }
    text_list_free(&folders);
    return notes;
}

static struct os_status parent_status(const char *path)
{
    return os_path_status(PATH_OF("%.*s.", (int)(path_name(path) - path), path));
}

/* `path` is resolved. A folder that is mounted twice has two such paths. */
static bool is_for(const struct parts_note *note, const char *path)
{
    return path && strcmp(path_name(note->output), path_name(path)) == 0 &&
           (strcmp(note->output, path) == 0 ||
            os_is_same_file(parent_status(note->output), parent_status(path)));
}

bool parts_note_find(const char *path, struct parts_note *note)
{
    parts_notes notes = notes_list();
    char *resolved = notes.count ? os_resolved_path(path) : NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < notes.count; i++) {
        const struct parts_note *each = &notes.items[i];
        if (is_for(each, resolved) && !parts_note_is_superseded(each) &&
            (each->is_running || !parts_folder_is_empty(each->folder)) &&
            (best == SIZE_MAX || each->written_ns > notes.items[best].written_ns))
            best = i;
    }
    *note = best < notes.count ? notes.items[best] : (struct parts_note){0};
    for (size_t i = 0; i < notes.count; i++)
        if (i != best)
            parts_note_free(&notes.items[i]);
    free(resolved);
    free(notes.items);
    return note->folder;
}

/* The parts of a `record` that was killed stay, but their name now means the new recording. */
static void notes_disown(const char *output)
{
    parts_notes notes = notes_list();
    for (size_t i = 0; i < notes.count; i++) {
        const struct parts_note *note = &notes.items[i];
        if (!note->is_running && is_for(note, output)) {
            if (!parts_folder_is_empty(note->folder))
                say("an earlier record did not finish %s; its parts stay in %s", output,
                    note->folder);
            parts_note_remove(note->folder);
        }
        parts_note_free(&notes.items[i]);
    }
    free(notes.items);
}

FILE *parts_note_write(const char *folder, const char *output)
{
    char *resolved = output ? os_resolved_path(output) : NULL;
    notes_disown(resolved);
    const struct os_status replaced = os_path_status(resolved ? resolved : "");
    FILE *file = os_open(NOTE_PATH(folder), "wx");
    /* It is held before it can be read, so that it never seems to be of a dead command. */
    FILE *held = file ? parts_note_hold(folder) : NULL;
    if (file) {
        fprintf(file, "%d %" PRIu64 " %" PRId64 "\n%s", os_own_pid(), replaced.inode,
                replaced.modified_ns, resolved ? resolved : "");
        fclose(file);
    }
    free(resolved);
    /* Whoever looks for it may have another TMPDIR. */
    if (!os_is_usual_temporary_folder(
            PATH_OF("%.*s", (int)(path_name(folder) - folder - 1), folder)))
        os_link_create(folder, PATH_OF("%s/%s", links_folder(), path_name(folder)));
    return held;
}

/* A process's variables lead to its recording also when `record` is gone, or another user's. */
static bool add_by_variables(void *notes, int pid, const struct os_process_state *state)
{
    (void)state;
    static const char name[] = "GPUZONE_OUTPUT=";
    size_t size = 0;
    char *variables = os_process_variables(pid, &size);
    for (char *entry = variables; entry && entry < variables + size; entry += strlen(entry) + 1)
        if (strncmp(entry, name, sizeof name - 1) == 0 && strstr(entry, "/" PARTS_FOLDER_PREFIX))
            notes_add(notes, entry + sizeof name - 1);
    free(variables);
    return true;
}

/* Keeps the running ones for which `is_related` holds; it may be NULL. */
static void notes_keep(parts_notes *notes, int pid, bool (*is_related)(int pid, int command))
{
    size_t kept = 0;
    for (size_t i = 0; i < notes->count; i++) {
        if (notes->items[i].is_running && (!is_related || is_related(pid, notes->items[i].pid)))
            notes->items[kept++] = notes->items[i];
        else
            parts_note_free(&notes->items[i]);
    }
    notes->count = kept;
}

static bool is_kin(int pid, int command)
{
    return pid == command || os_process_descends_from(pid, command) ||
           os_process_descends_from(command, pid);
}

parts_notes parts_notes_of_process(int pid)
{
    parts_notes notes = notes_list();
    notes_keep(&notes, pid, is_kin);
    if (!notes.count) {
        add_by_variables(&notes, pid, NULL);
        os_descendants_visit(pid, add_by_variables, &notes);
        notes_keep(&notes, pid, NULL);
    }
    return notes;
}
