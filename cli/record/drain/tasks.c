/* Reading a task's status, and searching by it. */
#include "cli/record/drain/tasks.h"

#include "cli/record/sample/common.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the line that starts with the label; 0 if there is none. */
static uint32_t last_number(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    const char *end = line ? strchrnul(line + 1, '\n') : NULL;
    const char *tab = line ? memrchr(line, '\t', (size_t)(end - line)) : NULL;
    return tab ? (uint32_t)strtoul(tab, NULL, 10) : 0;
}

pid_t task_own_id(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 ? (pid_t)strtol(link, NULL, 10) : 0;
}

bool task_facts_read(pid_t pid, pid_t tid, struct task_facts *facts)
{
    static char status[64 * 1024]; /* a user may be in thousands of groups */
    kernel_text(status, sizeof status, "/proc/%d/task/%d/status", pid, tid);
    if (!*status)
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
    facts->has_ended = strstr(status, "\nState:\tZ") && last_number(status, "\nThreads:") <= 1;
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

static pid_t threads_search(pid_t pid, uint32_t inner_id, struct task_facts *facts)
{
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

pid_t task_find_thread(pid_t pid, uint32_t inner_id, pid_t guess, struct task_facts *facts)
{
    if (task_facts_read(pid, guess, facts) && facts->inner_id == inner_id)
        return guess;
    /* Outside a namespace of its own, a thread has no other id to be found by. */
    if (!task_facts_read(pid, pid, facts) || facts->inner_id == (uint32_t)pid)
        return 0;
    /* A list that is read while threads end can lack others. */
    pid_t tid = 0;
    for (int tries = 0; !tid && tries < 4; tries++)
        tid = threads_search(pid, inner_id, facts);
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

/* An instance has the inode of the pid namespace in its high half, if its process could see that.
 * It tells apart the processes which have the same id in two sandboxes. */
static bool may_be_instance(pid_t pid, uint64_t instance)
{
    char path[64];
    struct stat name_space;
    snprintf(path, sizeof path, "/proc/%d/ns/pid", pid);
    return !(instance >> 32) || stat(path, &name_space) != 0 ||
           (uint32_t)name_space.st_ino == instance >> 32;
}

enum evidence { UNKNOWN, FOR, AGAINST };

/* That tells them apart too, also where the caller has no /proc to find its instance in. */
static enum evidence has_mailbox_at(pid_t pid, uint32_t page)
{
    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "re");
    enum evidence found = UNKNOWN;
    while (maps && found != FOR && fgets(line, sizeof line, maps))
        found = (uint32_t)(strtoull(line, NULL, 16) / MAILBOX_PAGE_SIZE) == page &&
                        strstr(line, "/" POOLS_FOLDER_PREFIX)
                    ? FOR
                    : AGAINST;
    if (maps)
        fclose(maps);
    return found;
}

static bool is_caller(pid_t pid, const struct call *call, pid_t root, struct task_facts *facts)
{
    if (!task_facts_read(pid, pid, facts) || facts->inner_id != call->pid ||
        !may_be_instance(pid, call->instance))
        return false;
    const bool descends = descends_from(*facts, root);
    if (descends && call->outer_pid == (uint32_t)pid)
        return true;
    /* A service manager or a portal may have started it, with the program's environment. */
    const enum evidence evidence = has_mailbox_at(pid, call->mailbox_page);
    return descends ? evidence != AGAINST : evidence == FOR && facts->file_user == geteuid();
}

pid_t task_find_caller(const struct call *call, pid_t root, struct task_facts *facts)
{
    pid_t found = (pid_t)(call->outer_pid ? call->outer_pid : call->pid);
    if (is_caller(found, call, root, facts))
        return found;
    /* The last that fits is the youngest, and a process's first call comes soon after its birth. */
    found = 0;
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_id(processes));)
        found = is_caller(pid, call, root, facts) ? pid : found;
    if (processes)
        closedir(processes);
    return found && task_facts_read(found, found, facts) ? found : 0;
}
