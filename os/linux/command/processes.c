/* os/command/processes.h on Linux, from /proc. */
#include "os/command/processes.h"

#include "os/command/binary.h"
#include "os/command/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

bool os_process_read(int pid, struct os_process_state *state)
{
    /* Fields as proc(5) numbers them, and the kernel's PF_ flags. */
    enum { PARENT = 4, FLAGS = 9, CHILD_FAULTS = 11, THREADS = 20, START = 22, STACK = 28 };
    enum { PENDING_SIGNALS = 31, IGNORED_SIGNALS = 33, FIELD_COUNT };
    enum { EXITING = 0x4, FORKED_WITHOUT_EXEC = 0x40, SIGNALED = 0x400 };
    char text[1024];
    os_text_read(text, sizeof text, PATH_OF("/proc/%d/stat", pid));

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
    const struct os_status space = os_path_status(PATH_OF("/proc/%d/ns/pid", pid));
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

static struct os_pid_list threads_of(int pid)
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

static bool children_visit(int pid, bool has_one_thread, os_process_visitor *visit, void *context)
{
    struct os_pid_list children = {0}, threads = {0};
    bool is_listed = has_one_thread && children_add(&children, pid, pid);
    if (!has_one_thread)
        threads = threads_of(pid);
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

bool os_descendants_visit(int root, os_process_visitor *visit, void *context)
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

enum { STATUS_SIZE = 64 * 1024 }; /* a user may be in thousands of groups */

/* The columns of the lines Uid and Gid. */
enum { ID_REAL, ID_EFFECTIVE, ID_SAVED, ID_FOR_FILES, LAST_COLUMN = 64 };

static bool status_read(char status[STATUS_SIZE], int pid, int tid)
{
    const char *path =
        tid ? PATH_OF("/proc/%d/task/%d/status", pid, tid) : PATH_OF("/proc/%d/status", pid);
    return os_text_read(status, STATUS_SIZE, path) && *status;
}

/* What follows a label such as "\nUid:"; empty if there is no such line. */
static const char *status_line(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? line + strlen(label) : "";
}

/* The number in that column of the line, or in its last; 0 if there is none. */
static uint32_t status_number(const char *status, const char *label, unsigned column)
{
    const char *line = status_line(status, label);
    uint32_t number = 0;
    char *next;
    for (unsigned i = 0; i <= column && *line == '\t'; i++, line = next)
        number = (uint32_t)strtoul(line, &next, 10);
    return number;
}

static uint64_t status_bits(const char *status, const char *label)
{
    return strtoull(status_line(status, label), NULL, 16);
}

static const char *privilege_of(const char *status)
{
    const uint32_t user = status_number(status, "\nUid:", ID_REAL);
    if (user != status_number(status, "\nUid:", ID_SAVED))
        return "is set-uid";
    if (status_number(status, "\nGid:", ID_REAL) != status_number(status, "\nGid:", ID_SAVED))
        return "is set-gid";
    const bool gains = user && status_bits(status, "\nCapPrm:") & ~status_bits(status, "\nCapAmb:");
    return gains ? "has file capabilities" : NULL;
}

static void switches_parse(const char *status, struct os_thread_state *state)
{
    const char *lines = strstr(status, "\nvoluntary_ctxt_switches:");
    state->sleeps = lines ? status_number(lines, "_switches:", 0) : 0;
    state->preemptions = lines ? status_number(lines, "\nnonvoluntary_ctxt_switches:", 0) : 0;
}

FILE *os_thread_switches_open(int pid, int tid)
{
    return os_open(PATH_OF("/proc/%d/task/%d/status", pid, tid), "r");
}

bool os_thread_switches_read(FILE *switches, struct os_thread_state *state)
{
    char status[STATUS_SIZE];
    const ssize_t size = pread(fileno(switches), status, sizeof status - 1, 0);
    status[size > 0 ? size : 0] = '\0';
    switches_parse(status, state);
    return size > 0;
}

bool os_thread_read(int pid, int tid, struct os_thread_state *state)
{
    char status[STATUS_SIZE];
    if (!status_read(status, pid, tid))
        return false;
    *state = (struct os_thread_state){
        .inner_id = status_number(status, "\nNSpid:", LAST_COLUMN),
        .user = status_number(status, "\nUid:", ID_EFFECTIVE),
        .file_user = status_number(status, "\nUid:", ID_FOR_FILES),
        .privilege = privilege_of(status),
        .filter_count = status_number(status, "\nSeccomp_filters:", 0),
        .library_kb = status_number(status, "\nVmLib:", 0),
        .has_ended = strstr(status, "\nState:\tZ") && status_number(status, "\nThreads:", 0) <= 1};
    switches_parse(status, state);
    /* Some kernels have no namespaces, and before Linux 5.9 the filters were not counted. */
    if (!state->inner_id)
        state->inner_id = (uint32_t)(tid ? tid : pid);
    if (!state->filter_count)
        state->filter_count = status_number(status, "\nSeccomp:", 0) != 0;
    sscanf(status, "Name:%*c%15[^\n]", state->name);
    return true;
}

int os_thread_find(int pid, uint32_t inner_id, int guess, struct os_thread_state *state)
{
    if (os_thread_read(pid, guess, state) && state->inner_id == inner_id)
        return guess;
    /* Outside a namespace of its own, a thread has no other id to be found by. */
    if (!os_thread_read(pid, pid, state) || state->inner_id == (uint32_t)pid)
        return 0;
    /* A list that is read while threads end can lack others. */
    int found = 0;
    for (int tries = 0; !found && tries < 4; tries++) {
        const struct os_pid_list threads = threads_of(pid);
        for (size_t i = 0; !found && i < threads.count; i++) {
            if (os_thread_read(pid, threads.items[i], state) && state->inner_id == inner_id)
                found = threads.items[i];
        }
        free(threads.items);
    }
    return found;
}

uint32_t os_own_user(void)
{
    return geteuid();
}

bool os_process_is_secure(int pid)
{
    const size_t word = os_binary_identify(os_process_executable(pid).text).bits == 32 ? 4 : 8;
    FILE *vector = os_open(PATH_OF("/proc/%d/auxv", pid), "r");
    uint64_t key = 0, value = 0;
    while (vector && key != AT_SECURE && fread(&key, word, 1, vector) &&
           fread(&value, word, 1, vector))
        continue;
    if (vector)
        fclose(vector);
    return key == AT_SECURE && value;
}

char *os_process_variables(int pid, size_t *size)
{
    FILE *file = os_open(PATH_OF("/proc/%d/environ", pid), "r");
    if (!file)
        return NULL;
    char *entries = NULL;
    FILE *copy = allocated(open_memstream(&entries, size));
    os_stream_copy(file, copy);
    fclose(copy);
    fclose(file);
    /* A program that sets its title, as Chromium does, has written over them. */
    if (!*size || (strchr(allocated(entries), '=') && !memmem(entries, *size, "\0\0\0", 3)))
        return entries;
    free(entries);
    return NULL;
}

struct os_mappings os_mappings_open(int pid)
{
    FILE *file = os_open(PATH_OF("/proc/%d/maps", pid), "r");
    return (struct os_mappings){.error = file ? 0 : errno, .file = file};
}

bool os_mappings_next(struct os_mappings *mappings)
{
    if (!mappings->file)
        return false;
    if (getline(&mappings->line, &mappings->capacity, mappings->file) <= 0) {
        fclose(mappings->file);
        free(mappings->line);
        return false;
    }
    /* "START-END rwxp OFFSET DEVICE INODE PATH" */
    char *line = mappings->line;
    line[strcspn(line, "\n")] = '\0';
    const char *rights = line + strcspn(line, " ") + 1;
    mappings->path = strchr(line, '/');
    mappings->start = strtoull(line, NULL, 16);
    mappings->offset = strtoull(rights + strlen("rwxp"), NULL, 16);
    mappings->is_executable = rights[2] == 'x';
    mappings->is_shared_and_writable = strncmp(rights, "rw-s", 4) == 0;
    return true;
}

struct os_inner_path os_process_executable(int pid)
{
    struct os_inner_path inner;
    snprintf(inner.text, sizeof inner.text, "/proc/%d/exe", pid);
    return inner;
}

struct os_inner_path os_process_path(int pid, const char *path)
{
    struct os_inner_path inner;
    snprintf(inner.text, sizeof inner.text, "/proc/%d/root%s", pid, path);
    return inner;
}

void os_process_name_complete(int pid, char *name, size_t size)
{
    enum { CUT_SIZE = 15 };
    char path[OS_PATH_SIZE] = "";
    if (strlen(name) == CUT_SIZE &&
        readlink(os_process_executable(pid).text, path, sizeof path - 1) > 0 &&
        strncmp(basename(path), name, CUT_SIZE) == 0)
        snprintf(name, size, "%s", basename(path));
}

static bool is_in_group(const char *status, unsigned long group)
{
    const char *list = status_line(status, "\nGroups:");
    for (char *next; *(list += strspn(list, " \t")) >= '0' && *list <= '9'; list = next)
        if (strtoul(list, &next, 10) == group)
            return true;
    return status_number(status, "\nGid:", ID_FOR_FILES) == group;
}

static bool mode_allows(const char *status, const struct stat *file, unsigned others_bit)
{
    const unsigned shift = file->st_uid == status_number(status, "\nUid:", ID_FOR_FILES) ? 6
                           : is_in_group(status, file->st_gid)                           ? 3
                                                                                         : 0;
    return file->st_mode >> shift & others_bit ||
           status_bits(status, "\nCapEff:") & (1u << CAP_DAC_OVERRIDE | 1u << CAP_DAC_READ_SEARCH);
}

enum os_access os_process_access(int pid, const char *path, size_t *denied_size)
{
    char status[STATUS_SIZE];
    if (strlen(path) >= OS_PATH_SIZE || !status_read(status, pid, pid))
        return OS_ACCESS_GIVEN;
    struct os_inner_path inner = os_process_path(pid, path);
    char *own = inner.text + strlen(inner.text) - strlen(path);
    for (size_t size = 0; path[size]; own[size] = path[size]) {
        struct stat file;
        size += 1 + strcspn(path + size + 1, "/");
        own[size] = '\0';
        *denied_size = size;
        if (stat(inner.text, &file) != 0)
            return errno == ENOENT ? OS_ACCESS_HIDDEN : OS_ACCESS_GIVEN;
        if (!mode_allows(status, &file, path[size] ? S_IXOTH : S_IROTH))
            return OS_ACCESS_DENIED;
    }
    return OS_ACCESS_GIVEN;
}

bool os_is_on_read_only_mount(const char *path)
{
    struct statvfs mount;
    return statvfs(path, &mount) == 0 && mount.f_flag & ST_RDONLY;
}

bool os_process_file_open(struct os_file *file, int pid, int descriptor, uint32_t inode)
{
    /* Holding it this way opens nothing, whatever it is. */
    const int held = open(PATH_OF("/proc/%d/fd/%d", pid, descriptor), O_PATH | O_CLOEXEC);
    if (held < 0)
        return false;
    struct os_thread_state owner;
    struct stat status;
    const bool is_open = fstat(held, &status) == 0 && S_ISREG(status.st_mode) &&
                         status.st_size == 0 && (uint32_t)status.st_ino == inode &&
                         os_thread_read(pid, pid, &owner) && owner.file_user == status.st_uid &&
                         os_file_open(file, PATH_OF("/proc/self/fd/%d", held), false) == 0;
    close(held);
    return is_open;
}
