/* os/command/process_tree.h on Linux, from /proc. */
#include "os/command/process_tree.h"

#include "base/allocate.h"
#include "os/command/files.h"

#include <dirent.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool os_process_read(int pid, struct os_process_state *state)
{
    /* Fields as proc(5) numbers them, and the kernel's PF_ flags. */
    enum { PARENT = 4, FLAGS = 9, CHILD_FAULTS = 11, THREADS = 20, START = 22, STACK = 28 };
    enum { PENDING_SIGNALS = 31, IGNORED_SIGNALS = 33, FIELD_COUNT };
    enum { EXITING = 0x4, FORKED_WITHOUT_EXEC = 0x40, SIGNALED = 0x400 };
    char text[1024];
    os_text_read(text, sizeof text, "/proc/%d/stat", pid);

    /* "PID (NAME) STATE PARENT ...", where NAME may hold anything. */
    char *before = strchr(text, '('), *after = strrchr(text, ')');
    if (!before || !after || strlen(after) < sizeof ") S ")
        return false;
    uint64_t fields[FIELD_COUNT];
    char *next = after + strlen(") S");
    for (size_t i = PARENT; i < FIELD_COUNT; i++)
        fields[i] = strtoull(next, &next, 10);
    const bool has_kill_pending = fields[PENDING_SIGNALS] >> (SIGKILL - 1) & 1;
    *state = (struct os_process_state){
        .parent = (int)fields[PARENT],
        .thread_count = fields[THREADS],
        .start_time = fields[START],
        .stack_address = fields[STACK],
        .is_forked = fields[FLAGS] & FORKED_WITHOUT_EXEC,
        .is_stopped = after[2] == 'T' || after[2] == 't',
        .is_exiting = fields[FLAGS] & EXITING,
        .is_dying = after[2] != 'Z' && (has_kill_pending || fields[FLAGS] & (EXITING | SIGNALED)),
        .is_zombie = after[2] == 'Z',
        /* Each child that it waited for added page faults; ignoring SIGCHLD spares it the wait. */
        .may_have_reaped = fields[CHILD_FAULTS] || fields[IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1};
    snprintf(state->name, sizeof state->name, "%.*s", (int)(after - before - 1), before + 1);
    return true;
}

int os_own_pid(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 ? (int)strtol(link, NULL, 10) : 0;
}

/* An instance has the inode of the pid namespace in its high half, if its process could see that,
 * and the start time in its low half. */
uint64_t os_child_instance(int pid)
{
    struct os_process_state state;
    const struct os_status space = os_path_status("/proc/self/ns/pid");
    return space.kind && os_process_read(pid, &state) ? space.inode << 32 ^ state.start_time : 0;
}

bool os_may_be_instance(int pid, uint64_t instance)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", pid);
    const struct os_status space = os_path_status(path);
    return !(instance >> 32) || !space.kind || (uint32_t)space.inode == instance >> 32;
}

static struct os_pid_list ids_in(const char *path)
{
    struct os_pid_list ids = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const int id = (int)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            ARRAY_APPEND(ids, id);
    }
    if (folder)
        closedir(folder);
    return ids;
}

struct os_pid_list os_processes_list(void)
{
    return ids_in("/proc");
}

struct os_pid_list os_threads_list(int pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return ids_in(path);
}

bool os_process_descends_from(int pid, int ancestor)
{
    for (struct os_process_state state; os_process_read(pid, &state); pid = state.parent) {
        if (state.parent == ancestor)
            return true;
    }
    return false;
}

/* False if /proc has no such list. */
static bool children_add(struct os_pid_list *children, int pid, int tid)
{
    char path[64], *word = NULL;
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, tid);
    FILE *list = os_open(path, "r");
    for (size_t capacity = 0; list && getdelim(&word, &capacity, ' ', list) > 0;)
        ARRAY_APPEND(*children, (int)strtol(word, NULL, 10));
    free(word);
    return list && fclose(list) == 0;
}

static bool children_visit(int pid, bool has_one_thread,
                           bool (*visit)(void *, int, const struct os_process_state *),
                           void *context)
{
    struct os_pid_list children = {0}, threads = {0};
    bool is_listed = has_one_thread && children_add(&children, pid, pid);
    if (!has_one_thread)
        threads = os_threads_list(pid);
    for (size_t i = 0; i < threads.count; i++)
        is_listed |= children_add(&children, pid, threads.items[i]);
    for (size_t i = 0; i < children.count; i++) {
        struct os_process_state state;
        if (os_process_read(children.items[i], &state) && visit(context, children.items[i], &state))
            children_visit(children.items[i], state.thread_count == 1, visit, context);
    }
    free(threads.items);
    free(children.items);
    return is_listed;
}

bool os_descendants_visit(int root, bool (*visit)(void *, int, const struct os_process_state *),
                          void *context)
{
    return children_visit(root, false, visit, context);
}

struct os_ending os_ending_of(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return (struct os_ending){WEXITSTATUS(wait_status), 0, NULL};
    const int number = WTERMSIG(wait_status);
    return (struct os_ending){128 + number, number, strsignal(number)};
}
