/* Walks our descendants in /proc, and keeps a note of bounded size on each. A process's mappings
 * are read only when the size of its code has changed, or its age has doubled. */
#include "cli/record/sightings.h"

#include "cli/doctor/checks.h"
#include "cli/record/helper.h"
#include "cli/record/recorders.h"
#include "cli/record/sample/common.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHORT_NAME_SIZE = 15 };

static bool is_same(const struct sighting *sighting, const struct process_status *identity)
{
    return sighting->start_ticks == identity->start_ticks &&
           sighting->stack_address == identity->stack_address &&
           sighting->is_forked == !!(identity->flags & FLAG_FORKED_WITHOUT_EXEC);
}

static bool is_still_there(const struct sighting *sighting)
{
    struct process_status now;
    return process_status_read(sighting->pid, &now) && is_same(sighting, &now) &&
           !(now.flags & FLAG_EXITING);
}

/* The kernel cuts a name short, so it is completed from the executable's. */
static void take_name(struct sighting *sighting, const char *name, const char *exe)
{
    char path[PATH_MAX] = "";
    const bool is_cut = strlen(name) == SHORT_NAME_SIZE &&
                        readlink(exe, path, sizeof path - 1) > 0 &&
                        strncmp(basename(path), name, SHORT_NAME_SIZE) == 0;
    snprintf(sighting->name, sizeof sighting->name, "%.63s", is_cut ? basename(path) : name);
}

static pid_t own_pid_of(pid_t pid, const char *status)
{
    char *next;
    for (const char *list = status_field(status, "NSpid"); *list == '\t'; list = next)
        pid = (pid_t)strtol(list, &next, 10);
    return pid;
}

static bool needs_examining(const struct sighting *sighting)
{
    bool needs = sighting->mapped.paths[ROLE_RECORDER];
    for (enum gpu_api api = 0; api < (enum gpu_api)LAYER_COUNT; api++)
        needs |= mapped_driver(&sighting->mapped, api) != NULL;
    return needs;
}

/* What is read of a process that ends or execs meanwhile is false, and so is dropped. */
static void examine(struct sighting *sighting, const char *parts_folder)
{
    /* After the mappings: it may have changed its user just before it loaded a driver. */
    char status[8192];
    kernel_text(status, sizeof status, "/proc/%1$d/task/%1$d/status", sighting->pid);
    struct obstacles found = obstacles_find(sighting->pid, status, &sighting->mapped, parts_folder);
    if (is_still_there(sighting)) {
        obstacles_free(&sighting->obstacles);
        sighting->obstacles = found;
    } else {
        obstacles_free(&found);
        sighting->obstacles.is_examined = false;
    }
}

static void note_if_hidden(struct sighting *sighting, const char *status, const char *exe,
                           bool is_forbidden)
{
    if (sighting->hidden_by || (!is_forbidden && sighting->mapped.paths[ROLE_DYNAMIC_LINKER]))
        return;
    char *reason = is_forbidden ? obstacle_of_rights(status) : obstacle_of_file(exe);
    const bool has_other_rights = is_forbidden && reason;
    if (is_forbidden && !reason)
        reason = text_format("it lets no other process see what it loads");
    if (!is_still_there(sighting)) {
        free(reason);
        return;
    }
    sighting->hidden_by = reason;
    sighting->has_other_rights = has_other_rights;
}

/* Takes nothing from a later program, if the process has run exec since it was identified. */
static enum mapped_news read_mappings(struct sighting *sighting)
{
    const struct mapped before = sighting->mapped;
    const enum mapped_news news = mapped_update(&sighting->mapped, sighting->pid);
    struct process_status now;
    if (news != MAPPED_MORE || !process_status_read(sighting->pid, &now) ||
        now.flags & FLAG_EXITING || !now.stack_address || is_same(sighting, &now))
        return news;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (!before.paths[role])
            free(sighting->mapped.paths[role]);
    sighting->mapped = before;
    return MAPPED_SAME;
}

/* True if there was news. */
static bool sighting_update(struct sighting *sighting, const char *name, const char *parts_folder)
{
    char status[8192];
    kernel_text(status, sizeof status, "/proc/%d/status", sighting->pid);
    const uint64_t code_size = strtoull(status_field(status, "VmLib"), NULL, 10);
    const unsigned looks = ++sighting->looks;
    if (!*status || (code_size == sighting->code_size && (looks & (looks - 1))))
        return false;
    sighting->code_size = code_size;
    sighting->own_pid = own_pid_of(sighting->pid, status);
    const enum mapped_news news = read_mappings(sighting);
    /* At first sight too, since a brief process will be gone soon after it has loaded anything. */
    if (news == MAPPED_MORE && (needs_examining(sighting) || (looks == 1 && !sighting->is_forked)))
        examine(sighting, parts_folder);
    char exe[32];
    snprintf(exe, sizeof exe, "/proc/%d/exe", sighting->pid);
    take_name(sighting, name, exe);
    note_if_hidden(sighting, status, exe, news == MAPPED_FORBIDDEN);
    return news == MAPPED_MORE && (looks > 1 || needs_examining(sighting));
}

static struct sighting *sighting_of(struct sightings *sightings, pid_t pid,
                                    const struct process_status *identity, unsigned parents_roles)
{
    for (size_t i = 0; i < sightings->running.count; i++)
        if (sightings->running.items[i].pid == pid &&
            is_same(&sightings->running.items[i], identity))
            return &sightings->running.items[i];
    const bool is_forked = identity->flags & FLAG_FORKED_WITHOUT_EXEC;
    const struct sighting first = {.pid = pid,
                                   .is_forked = is_forked,
                                   .inherited = is_forked ? parents_roles : 0,
                                   .start_ticks = identity->start_ticks,
                                   .stack_address = identity->stack_address};
    ARRAY_APPEND(sightings->running, first);
    return &sightings->running.items[sightings->running.count - 1];
}

struct visit {
    pid_t pid;
    unsigned parents_roles;
};

struct visits {
    ARRAY(struct visit) all;
};

/* False if /proc has no such list. */
static bool add_children_of_thread(struct visits *visits, const char *process, const char *thread,
                                   unsigned roles)
{
    char *word = text_format("/proc/%s/task/%s/children", process, thread);
    size_t capacity = strlen(word);
    FILE *list = fopen(word, "re");
    while (list && getdelim(&word, &capacity, ' ', list) > 0)
        ARRAY_APPEND(visits->all, ((struct visit){(pid_t)strtol(word, NULL, 10), roles}));
    free(word);
    return list && fclose(list) == 0;
}

static bool add_children(struct visits *visits, const char *process, unsigned roles)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/task", process);
    DIR *threads = opendir(path);
    bool is_listed = false;
    for (const struct dirent *entry; threads && (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            is_listed |= add_children_of_thread(visits, process, entry->d_name, roles);
    if (threads)
        closedir(threads);
    return is_listed;
}

static bool visit_process(struct sightings *sightings, struct visits *visits, struct visit visit)
{
    struct process_status identity;
    if (!process_status_read(visit.pid, &identity) || strcmp(identity.name, POOL_SERVER_NAME) == 0)
        return false;
    bool has_news = false;
    unsigned roles = 0;
    if (!(identity.flags & FLAG_EXITING)) {
        struct sighting *sighting =
            sighting_of(sightings, visit.pid, &identity, visit.parents_roles);
        sighting->last_look = sightings->look;
        has_news = sighting_update(sighting, identity.name, sightings->parts_folder);
        roles = mapped_roles(&sighting->mapped);
    }
    char process[16];
    snprintf(process, sizeof process, "%d", visit.pid);
    if (identity.threads == 1)
        add_children_of_thread(visits, process, process, roles);
    else
        add_children(visits, process, roles);
    return has_news;
}

static void sighting_free(struct sighting *sighting)
{
    mapped_free(&sighting->mapped);
    obstacles_free(&sighting->obstacles);
    free(sighting->hidden_by);
}

static void retire_unseen(struct sightings *sightings)
{
    size_t kept = 0;
    for (size_t i = 0; i < sightings->running.count; i++) {
        struct sighting *each = &sightings->running.items[i];
        if (each->last_look == sightings->look)
            sightings->running.items[kept++] = *each;
        else if (mapped_roles(&each->mapped) & ~each->inherited & ~(1u << ROLE_DYNAMIC_LINKER) ||
                 (each->hidden_by && !each->is_forked))
            ARRAY_APPEND(sightings->ended, *each);
        else
            sighting_free(each);
    }
    sightings->running.count = kept;
}

bool sightings_update(struct sightings *sightings)
{
    struct visits visits = {0};
    bool has_news = false;
    sightings->look++;
    sightings->is_blind = !add_children(&visits, "self", 0);
    for (size_t i = 0; i < visits.all.count; i++)
        has_news |= visit_process(sightings, &visits, visits.all.items[i]);
    free(visits.all.items);
    retire_unseen(sightings);
    return has_news;
}

void sightings_add_program(struct sightings *sightings, pid_t pid, const char *name)
{
    char *path = program_find(name);
    struct sighting program = {.pid = pid, .own_pid = pid};
    program.hidden_by = path ? obstacle_of_file(path) : NULL;
    snprintf(program.name, sizeof program.name, "%s", basename(name));
    if (program.hidden_by)
        ARRAY_APPEND(sightings->ended, program);
    free(path);
}

void sightings_end(struct sightings *sightings)
{
    sightings->look++;
    retire_unseen(sightings);
}

void sightings_free(struct sightings *sightings)
{
    for (size_t i = 0; i < sightings->ended.count; i++)
        sighting_free(&sightings->ended.items[i]);
    free(sightings->ended.items);
    free(sightings->running.items);
}
