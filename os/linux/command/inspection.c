/* os/command/inspection.h on Linux, from /proc. */
#include "os/command/inspection.h"

#include "base/allocate.h"
#include "os/command/binary.h"
#include "os/command/files.h"
#include "os/command/process_tree.h"
#include "os/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { STATUS_SIZE = 64 * 1024 }; /* a user may be in thousands of groups */

/* The columns of the lines Uid and Gid. */
enum { ID_REAL, ID_EFFECTIVE, ID_SAVED, ID_FOR_FILES, LAST_COLUMN = 64 };

static bool status_read(char status[STATUS_SIZE], int pid, int tid)
{
    return (tid ? os_text_read(status, STATUS_SIZE, "/proc/%d/task/%d/status", pid, tid)
                : os_text_read(status, STATUS_SIZE, "/proc/%d/status", pid)) &&
           *status;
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
        .sleeps = status_number(status, "\nvoluntary_ctxt_switches:", 0),
        .preemptions = status_number(status, "\nnonvoluntary_ctxt_switches:", 0),
        .library_kb = status_number(status, "\nVmLib:", 0),
        .has_ended = strstr(status, "\nState:\tZ") && status_number(status, "\nThreads:", 0) <= 1};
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
        const struct os_pid_list threads = os_threads_list(pid);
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

static FILE *proc_open(int pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return os_open(path, "r");
}

bool os_process_is_secure(int pid)
{
    const size_t word = os_binary_identify(os_process_executable(pid).text).bits == 32 ? 4 : 8;
    FILE *vector = proc_open(pid, "auxv");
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
    FILE *file = proc_open(pid, "environ");
    if (!file)
        return NULL;
    char *entries = NULL, piece[4096];
    FILE *copy = allocated(open_memstream(&entries, size));
    for (size_t got; (got = fread(piece, 1, sizeof piece, file)) > 0;)
        fwrite(piece, 1, got, copy);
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
    FILE *file = proc_open(pid, "maps");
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
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, descriptor);
    /* Holding it this way opens nothing, whatever it is. */
    const int held = open(path, O_PATH | O_CLOEXEC);
    if (held < 0)
        return false;
    snprintf(path, sizeof path, "/proc/self/fd/%d", held);
    struct os_thread_state owner;
    struct stat status;
    const bool is_open = fstat(held, &status) == 0 && S_ISREG(status.st_mode) &&
                         status.st_size == 0 && (uint32_t)status.st_ino == inode &&
                         os_thread_read(pid, pid, &owner) && owner.file_user == status.st_uid &&
                         os_file_open(file, path, false) == 0;
    close(held);
    return is_open;
}
