/* Keeps a note of bounded size on each of our descendants. A process's mappings are read only when
 * the size of its code has changed, or the number of looks at it has doubled.
 *
 * Looks come often after a change and then ever less, and at once when a GPU API's loader or
 * gpuzone's library is opened. They are held to a share of one core. */
#include "cli/record/watch/watcher.h"

#include "cli/common/messages.h"
#include "cli/record/drain/server.h"
#include "cli/record/gpu_state/gpu_sampler.h"
#include "os/clocks.h"
#include "os/command/children.h"
#include "os/command/gpu_files.h"
#include "os/threads.h"

enum {
    SHORTEST_PAUSE_NS = 100 * 1000,
    CALM_PAUSE_NS = 250 * 1000 * 1000,
    /* The least time that passes per unit of this thread's CPU time: when calm, and always. */
    CALM_RATIO = 200,
    BUSY_RATIO = 20,
    SPARE_CPU_NS = 100 * 1000 * 1000, /* that may be used beyond those shares */
    /* A process with hundreds of libraries takes milliseconds to read, and far longer to start. It
     * is left alone for MAPPINGS_RATIO times what its mappings took beyond QUICK_MAPPINGS_NS. */
    QUICK_MAPPINGS_NS = 1000 * 1000,
    MAPPINGS_RATIO = 8,
};

static struct {
    const char *parts_folder;
    ARRAY(struct seen_process) running;
    unsigned look;    /* counts the looks */
    bool has_changed; /* in this look */
    bool is_last_look;
    struct seen_processes seen;
    struct os_gpu_file_watch files;
    os_thread thread;
    bool has_thread;
} watcher;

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
static void examine(struct seen_process *process)
{
    struct diagnosis found = diagnosis_make(process->pid, &process->loaded, watcher.parts_folder);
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
static bool process_update(struct seen_process *process, const char *name)
{
    struct os_thread_state state;
    if (!watcher.is_last_look && os_monotonic_ns() < process->mappings_due_ns)
        return false;
    const unsigned looks = ++process->looks;
    if (!os_thread_read(process->pid, 0, &state) ||
        (state.library_kb == process->library_kb && (looks & (looks - 1))))
        return false;
    process->library_kb = state.library_kb;
    process->own_pid = (int)state.inner_id;
    const uint64_t before_ns = os_thread_cpu_ns();
    const enum loaded_change change = read_mappings(process);
    const int64_t excess_ns = (int64_t)(os_thread_cpu_ns() - before_ns) - QUICK_MAPPINGS_NS;
    process->mappings_due_ns = os_monotonic_ns() + excess_ns * MAPPINGS_RATIO;
    /* At first sight too, since a brief process will be gone soon after it has loaded anything. */
    if (change == LOADED_MORE && (needs_examining(process) || (looks == 1 && !process->is_forked)))
        examine(process);
    snprintf(process->name, sizeof process->name, "%s", name);
    os_process_name_complete(process->pid, process->name, sizeof process->name);
    note_if_hidden(process, &state, change == LOADED_FORBIDDEN);
    return change == LOADED_MORE && (looks > 1 || needs_examining(process));
}

static struct seen_process *process_of(int pid, const struct os_process_state *identity)
{
    struct seen_process first = {.pid = pid,
                                 .is_forked = identity->is_forked,
                                 .start_time = identity->start_time,
                                 .stack_address = identity->stack_address};
    for (size_t i = 0; i < watcher.running.count; i++) {
        struct seen_process *each = &watcher.running.items[i];
        if (each->pid == pid && is_same(each, identity))
            return each;
        if (first.is_forked && each->pid == identity->parent && each->last_look == watcher.look)
            first.inherited = loaded_files_roles(&each->loaded);
    }
    ARRAY_APPEND(watcher.running, first);
    return &watcher.running.items[watcher.running.count - 1];
}

static bool visit_process(void *context, int pid, const struct os_process_state *identity)
{
    (void)context;
    if (strcmp(identity->name, POOL_SERVER_NAME) == 0 ||
        strcmp(identity->name, GPU_SAMPLER_NAME) == 0 ||
        strcmp(identity->name, OS_LISTENER_NAME) == 0)
        return false;
    if (!identity->is_exiting) {
        struct seen_process *process = process_of(pid, identity);
        process->last_look = watcher.look;
        watcher.has_changed |= process_update(process, identity->name);
    }
    return true;
}

static void process_free(struct seen_process *process)
{
    loaded_files_free(&process->loaded);
    diagnosis_free(&process->diagnosis);
    free(process->hidden_by);
}

/* Of those that the last look missed, keeps the ones that loaded anything of note, or hid it. */
static void retire_unseen(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < watcher.running.count; i++) {
        struct seen_process *each = &watcher.running.items[i];
        if (each->last_look == watcher.look)
            watcher.running.items[kept++] = *each;
        else if (loaded_files_roles(&each->loaded) & ~each->inherited &
                     ~(1u << ROLE_DYNAMIC_LINKER) ||
                 (each->hidden_by && !each->is_forked))
            ARRAY_APPEND(watcher.seen.ended, *each);
        else
            process_free(each);
    }
    watcher.running.count = kept;
}

/* Looks at every descendant. True if any has loaded something of note. */
static bool look(void)
{
    watcher.look++;
    watcher.has_changed = false;
    watcher.seen.is_blind = !os_descendants_visit(os_own_pid(), visit_process, NULL);
    retire_unseen();
    return watcher.has_changed;
}

/* Moves the running ones to `ended`. Adds what the first program's file shows, since that process
 * may have ended before it was seen. */
static void looks_end(int pid, const char *name)
{
    watcher.look++;
    retire_unseen();
    char *path = os_program_find(name);
    struct seen_process program = {.pid = pid, .own_pid = pid};
    program.hidden_by = path ? diagnose_executable(path) : NULL;
    snprintf(program.name, sizeof program.name, "%s", path_name(name));
    if (program.hidden_by)
        ARRAY_APPEND(watcher.seen.ended, program);
    free(path);
}

void watcher_open(const char *parts_folder)
{
    char *prefix = layers_prefix();
    const char *recorder = PATH_OF("%s/bin/" CLI_LIB_FROM_BIN "/" CLI_SONAME, prefix);
    watcher.parts_folder = parts_folder;
    watcher.has_thread = os_gpu_file_watch_open(&watcher.files, recorder);
    free(prefix);
}

static void *watch(void *unused)
{
    int64_t change_ns = os_monotonic_ns();
    int64_t paid_ns = 0; /* when the CPU time so far will be within its share */
    for (int64_t cpu_ns = 0;;) {
        const bool was_opened = os_gpu_file_watch_read(&watcher.files);
        const bool has_changed = look() || was_opened;
        const int64_t now_ns = os_monotonic_ns(), spent_ns = (int64_t)os_thread_cpu_ns() - cpu_ns;
        change_ns = has_changed ? now_ns : change_ns;
        cpu_ns += spent_ns;
        paid_ns = most_of(paid_ns, now_ns) + spent_ns * BUSY_RATIO;
        const int64_t owed_ns = paid_ns - now_ns - (int64_t)SPARE_CPU_NS * BUSY_RATIO;
        const int64_t pause_ns = least_of(SHORTEST_PAUSE_NS + (now_ns - change_ns) / 2,
                                          most_of(CALM_PAUSE_NS, spent_ns * CALM_RATIO));
        if ((owed_ns > 0 && !os_gpu_file_watch_wait(&watcher.files, owed_ns, false)) ||
            !os_gpu_file_watch_wait(&watcher.files, pause_ns, true))
            return unused;
    }
}

void watcher_start(void)
{
    watcher.has_thread =
        watcher.has_thread &&
        os_thread_start(&watcher.thread, OS_THREAD_PREFIX "watcher", watch, NULL) == 0;
}

const struct seen_processes *watcher_finish(int program, const char *name, bool was_alone)
{
    if (watcher.has_thread) {
        os_gpu_file_watch_stop(&watcher.files);
        os_thread_join(&watcher.thread);
    }
    os_gpu_file_watch_end(&watcher.files);
    watcher.seen.may_have_missed_some = watcher.files.may_have_opened_gpu && !was_alone;
    watcher.seen.was_recorder_opened = watcher.files.has_opened_recorder;
    watcher.is_last_look = true;
    look();
    looks_end(program, name);
    return &watcher.seen;
}
