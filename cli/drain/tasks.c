/* Reading a task's status, and searching by it. */
#include "cli/drain/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool text_read(const char *path, char *text, size_t capacity)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    if (descriptor >= 0)
        close(descriptor);
    text[size > 0 ? size : 0] = 0;
    return size > 0;
}

/* Of the line that starts with the label; 0 if there is none. */
static uint32_t last_number(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    const char *end = line ? strchrnul(line + 1, '\n') : NULL;
    const char *tab = line ? memrchr(line, '\t', (size_t)(end - line)) : NULL;
    return tab ? (uint32_t)strtoul(tab, NULL, 10) : 0;
}

bool task_facts_read(pid_t pid, pid_t tid, struct task_facts *facts)
{
    static char status[64 * 1024]; /* a user may be in thousands of groups */
    snprintf(status, sizeof status, "/proc/%d/task/%d/status", pid, tid);
    if (!text_read(status, status, sizeof status))
        return false;
    *facts =
        (struct task_facts){.parent = (pid_t)last_number(status, "\nPPid:"),
                            .file_user = last_number(status, "\nUid:"),
                            .inner_id = last_number(status, "\nNSpid:"),
                            .filters = last_number(status, "\nSeccomp_filters:"),
                            .sleeps = last_number(status, "\nvoluntary_ctxt_switches:"),
                            .preemptions = last_number(status, "\nnonvoluntary_ctxt_switches:")};
    /* Some kernels have no namespaces, and before Linux 5.9 the filters were not counted. */
    if (!facts->inner_id)
        facts->inner_id = (uint32_t)tid;
    if (!facts->filters)
        facts->filters = last_number(status, "\nSeccomp:") != 0;
    sscanf(status, "Name:%*c%15[^\n]", facts->name);
    return true;
}

/* The numbers in a folder of /proc, one at a time; 0 after the last. Accepts NULL. */
static pid_t next_id(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const long id = strtol(entry->d_name, NULL, 10);
        if (id > 0)
            return (pid_t)id;
    }
    return 0;
}

pid_t task_find_thread(pid_t pid, uint32_t inner_id, pid_t guess, struct task_facts *facts)
{
    if (task_facts_read(pid, guess, facts) && facts->inner_id == inner_id)
        return guess;
    /* Outside a namespace of its own, a thread has no other id to be found by. */
    if (!task_facts_read(pid, pid, facts) || facts->inner_id == (uint32_t)pid)
        return 0;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    pid_t tid;
    while ((tid = next_id(threads)) &&
           !(task_facts_read(pid, tid, facts) && facts->inner_id == inner_id))
        continue;
    if (threads)
        closedir(threads);
    return tid;
}

static bool descends_from(struct task_facts facts, pid_t root)
{
    while (facts.parent != root) {
        if (!task_facts_read(facts.parent, facts.parent, &facts))
            return false;
    }
    return true;
}

/* An instance has the inode of the pid namespace in its high half. That tells apart the processes
 * which have the same id in two sandboxes. */
static bool may_be_instance(pid_t pid, uint64_t instance)
{
    char path[64];
    struct stat name_space;
    snprintf(path, sizeof path, "/proc/%d/ns/pid", pid);
    return !instance || stat(path, &name_space) != 0 ||
           (uint32_t)name_space.st_ino == instance >> 32;
}

static bool has_mapped(pid_t pid, const char *path_start)
{
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "re");
    bool is_found = false;
    while (maps && !is_found && fgets(line, sizeof line, maps))
        is_found = strstr(line, path_start);
    if (maps)
        fclose(maps);
    return is_found;
}

static bool is_caller(pid_t pid, const struct call *call, pid_t root, const char *folder,
                      struct task_facts *facts)
{
    if (!task_facts_read(pid, pid, facts) || facts->inner_id != call->pid ||
        !may_be_instance(pid, call->instance))
        return false;
    /* A service manager or a portal may have started it, with the program's environment. */
    return descends_from(*facts, root) ||
           (facts->file_user == geteuid() && has_mapped(pid, folder));
}

pid_t task_find_caller(const struct call *call, pid_t root, const char *folder,
                       struct task_facts *facts)
{
    pid_t found = (pid_t)(call->outer_pid ? call->outer_pid : call->pid);
    if (is_caller(found, call, root, folder, facts))
        return found;
    /* The last that fits is the youngest, and a process's first call comes soon after its birth. */
    found = 0;
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_id(processes));)
        found = is_caller(pid, call, root, folder, facts) ? pid : found;
    if (processes)
        closedir(processes);
    return found && task_facts_read(found, found, facts) ? found : 0;
}
