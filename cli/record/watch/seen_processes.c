/* Keeps a note of bounded size on each of our descendants. A process's mappings are read only when
 * the size of its code has changed, or the number of looks at it has doubled. */
#include "cli/record/watch/seen_processes.h"

#include "cli/record/drain/server.h"
#include "os/command/process_tree.h"

static bool is_same(const struct seen_process *process, const struct os_process_state *identity)
{
    return process->start_time == identity->start_time &&
           process->stack_address == identity->stack_address &&
           process->is_forked == identity->is_forked;
}

static bool is_still_there(const struct seen_process *process)
{
    struct os_process_state now;
    return os_process_read(process->pid, &now) && is_same(process, &now) && !now.is_exiting;
}

static bool needs_examining(const struct seen_process *process)
{
    bool needs = process->loaded.paths[ROLE_RECORDER];
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++)
        needs |= loaded_files_driver(&process->loaded, api) != NULL;
    return needs;
}

/* What is read of a process that ends or execs meanwhile is false, and so is dropped. */
static void examine(struct seen_process *process, const char *parts_folder)
{
    struct diagnosis found = diagnosis_make(process->pid, &process->loaded, parts_folder);
    if (is_still_there(process)) {
        diagnosis_free(&process->diagnosis);
        process->diagnosis = found;
    } else {
        diagnosis_free(&found);
        process->diagnosis.is_examined = false;
    }
}

static void note_if_hidden(struct seen_process *process, const struct os_thread_state *state,
                           bool is_forbidden)
{
    if (process->hidden_by || (!is_forbidden && process->loaded.paths[ROLE_DYNAMIC_LINKER]))
        return;
    char *reason = is_forbidden ? diagnose_rights(state)
                                : diagnose_executable(os_process_executable(process->pid).text);
    const bool has_other_rights = is_forbidden && reason;
    if (is_forbidden && !reason)
        reason = text_format("it lets no other process see what it loads");
    if (!is_still_there(process)) {
        free(reason);
        return;
    }
    process->hidden_by = reason;
    process->has_other_rights = has_other_rights;
}

/* Takes nothing from a later program, if the process has run exec since it was identified. */
static enum loaded_change read_mappings(struct seen_process *process)
{
    const struct loaded_files before = process->loaded;
    const enum loaded_change change = loaded_files_update(&process->loaded, process->pid);
    struct os_process_state now;
    if (change != LOADED_MORE || !os_process_read(process->pid, &now) || now.is_exiting ||
        !now.stack_address || is_same(process, &now))
        return change;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (!before.paths[role])
            free(process->loaded.paths[role]);
    process->loaded = before;
    return LOADED_SAME;
}

/* True if the process has loaded something of note. */
static bool process_update(struct seen_process *process, const char *name, const char *parts_folder)
{
    struct os_thread_state state;
    const unsigned looks = ++process->looks;
    if (!os_thread_read(process->pid, 0, &state) ||
        (state.library_kb == process->library_kb && (looks & (looks - 1))))
        return false;
    process->library_kb = state.library_kb;
    process->own_pid = (int)state.inner_id;
    const enum loaded_change change = read_mappings(process);
    /* At first sight too, since a brief process will be gone soon after it has loaded anything. */
    if (change == LOADED_MORE && (needs_examining(process) || (looks == 1 && !process->is_forked)))
        examine(process, parts_folder);
    snprintf(process->name, sizeof process->name, "%s", name);
    os_process_name_complete(process->pid, process->name, sizeof process->name);
    note_if_hidden(process, &state, change == LOADED_FORBIDDEN);
    return change == LOADED_MORE && (looks > 1 || needs_examining(process));
}

static struct seen_process *process_of(struct seen_processes *seen, int pid,
                                       const struct os_process_state *identity)
{
    struct seen_process first = {.pid = pid,
                                 .is_forked = identity->is_forked,
                                 .start_time = identity->start_time,
                                 .stack_address = identity->stack_address};
    for (size_t i = 0; i < seen->running.count; i++) {
        struct seen_process *each = &seen->running.items[i];
        if (each->pid == pid && is_same(each, identity))
            return each;
        if (first.is_forked && each->pid == identity->parent && each->last_look == seen->look)
            first.inherited = loaded_files_roles(&each->loaded);
    }
    ARRAY_APPEND(seen->running, first);
    return &seen->running.items[seen->running.count - 1];
}

static bool visit_process(void *context, int pid, const struct os_process_state *identity)
{
    struct seen_processes *seen = context;
    if (strcmp(identity->name, POOL_SERVER_NAME) == 0)
        return false;
    if (!identity->is_exiting) {
        struct seen_process *process = process_of(seen, pid, identity);
        process->last_look = seen->look;
        seen->has_changed |= process_update(process, identity->name, seen->parts_folder);
    }
    return true;
}

static void process_free(struct seen_process *process)
{
    loaded_files_free(&process->loaded);
    diagnosis_free(&process->diagnosis);
    free(process->hidden_by);
}

/* Of those that the last look did not find, keeps the ones that loaded anything of note, or hid it.
 */
static void retire_unseen(struct seen_processes *seen)
{
    size_t kept = 0;
    for (size_t i = 0; i < seen->running.count; i++) {
        struct seen_process *each = &seen->running.items[i];
        if (each->last_look == seen->look)
            seen->running.items[kept++] = *each;
        else if (loaded_files_roles(&each->loaded) & ~each->inherited &
                     ~(1u << ROLE_DYNAMIC_LINKER) ||
                 (each->hidden_by && !each->is_forked))
            ARRAY_APPEND(seen->ended, *each);
        else
            process_free(each);
    }
    seen->running.count = kept;
}

bool seen_processes_update(struct seen_processes *seen)
{
    seen->look++;
    seen->has_changed = false;
    seen->is_blind = !os_descendants_visit(os_own_pid(), visit_process, seen);
    retire_unseen(seen);
    return seen->has_changed;
}

void seen_processes_end(struct seen_processes *seen, int pid, const char *name)
{
    seen->look++;
    retire_unseen(seen);
    char *path = os_program_find(name);
    struct seen_process program = {.pid = pid, .own_pid = pid};
    program.hidden_by = path ? diagnose_executable(path) : NULL;
    snprintf(program.name, sizeof program.name, "%s", path_name(name));
    if (program.hidden_by)
        ARRAY_APPEND(seen->ended, program);
    free(path);
}

void seen_processes_free(struct seen_processes *seen)
{
    for (size_t i = 0; i < seen->ended.count; i++)
        process_free(&seen->ended.items[i]);
    free(seen->ended.items);
    free(seen->running.items);
}
