/* Which of a trace's processes --pid means. */
#include "cli/input/processes.h"

#include "cli/common/messages.h"
#include "format/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool process_is_listed(const struct trace_process *process, const char *list)
{
    /* A name may hold commas itself. */
    const size_t name_size = strlen(process->name);
    for (const char *item = list;; item++) {
        const char *rest = item;
        const bool is_pid = whole_number_parse(&rest) == process->pid && rest != item;
        if (is_pid && (*rest == ',' || !*rest))
            return true;
        if (name_size && strncmp(item, process->name, name_size) == 0 &&
            (item[name_size] == ',' || !item[name_size]))
            return true;
        item = strchr(item, ',');
        if (!item)
            return false;
    }
}

/* As in "7 (game), 8 (helper)". The caller frees it. */
static char *describe(const struct trace_process *const *processes, size_t count)
{
    enum { MOST_SHOWN = 12 };
    char *text = text_format("%s", count ? "" : "none");
    for (size_t i = 0; i < count && i <= MOST_SHOWN; i++) {
        const char *name = processes[i]->name;
        char *longer = i == MOST_SHOWN ? text_format("%s and %zu more", text, count - i)
                                       : text_format("%s%s%" PRIu32 "%s%s%s", text, i ? ", " : "",
                                                     processes[i]->pid, name[0] ? " (" : "", name,
                                                     name[0] ? ")" : "");
        free(text);
        text = longer;
    }
    return text;
}

const struct trace_process *process_listed(const struct trace_process *const *processes,
                                           size_t count, const char *list, const char *path)
{
    ARRAY(const struct trace_process *) listed = {0};
    for (int observed = 0; observed <= 1 && !listed.count; observed++)
        for (size_t i = 0; i < count; i++)
            if (processes[i]->is_observed == observed && process_is_listed(processes[i], list))
                ARRAY_APPEND(listed, processes[i]);
    const struct trace_process *only = listed.count == 1 ? listed.items[0] : NULL;
    char *text = listed.count ? describe(listed.items, listed.count) : describe(processes, count);
    if (listed.count > 1)
        say("--pid %s fits several processes of %s; choose one of %s", list, path, text);
    else if (!only)
        say("%s has no process %s; it has %s", path, list, text);
    free(text);
    free(listed.items);
    return only;
}
