/* Tells processes with one id apart by their namespace, and by where they map the mailbox. */
#include "cli/record/drain/callers.h"

#include "os/command/process_tree.h"

#include <stdlib.h>

enum mailbox_evidence { MAILBOX_UNKNOWN, MAILBOX_THERE, MAILBOX_NOT_THERE };

/* This serves also where the caller has no /proc to find its instance in. */
static enum mailbox_evidence mailbox_seek(int pid, uint32_t page)
{
    bool can_look = false, is_there = false;
    for (struct os_mappings each = os_mappings_open(pid); os_mappings_next(&each); can_look = true)
        is_there |= (uint32_t)(each.start / MAILBOX_PAGE_SIZE) == page && each.path &&
                    strstr(each.path, "/" POOLS_FOLDER_PREFIX);
    return is_there ? MAILBOX_THERE : can_look ? MAILBOX_NOT_THERE : MAILBOX_UNKNOWN;
}

static bool is_caller(int pid, const struct call *call, int root, struct os_thread_state *state)
{
    if (!os_thread_read(pid, pid, state) || state->inner_id != call->pid ||
        !os_may_be_instance(pid, call->instance))
        return false;
    const bool descends = os_process_descends_from(pid, root);
    if (descends && call->outer_pid == (uint32_t)pid)
        return true;
    /* A service manager or a portal may have started it, with the program's environment. */
    const enum mailbox_evidence evidence = mailbox_seek(pid, call->mailbox_page);
    return descends ? evidence != MAILBOX_NOT_THERE
                    : evidence == MAILBOX_THERE && state->file_user == os_own_user();
}

int caller_find(const struct call *call, int root, struct os_thread_state *state)
{
    const int named = (int)(call->outer_pid ? call->outer_pid : call->pid);
    if (is_caller(named, call, root, state))
        return named;
    /* The youngest comes first, since a process's first call comes soon after its birth. */
    const struct os_pid_list all = os_processes_list();
    int found = 0;
    for (size_t i = all.count; !found && i-- > 0;)
        found = is_caller(all.items[i], call, root, state) ? all.items[i] : 0;
    free(all.items);
    return found;
}
