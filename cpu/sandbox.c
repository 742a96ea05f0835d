/* Asking the command about this process's seccomp filters. */
#include "cpu/sandbox.h"

#include "cpu/mailbox.h"
#include "os/libraries.h"
#include "os/process.h"

#include <stdio.h>

static struct {
    atomic_bool is_watched; /* by the command */
    atomic_uint inherited_filters;
    atomic_uint last_filters;
    bool may_confine_children;
} sandbox;

/* Whoever installs a filter first sets no_new_privs, by prctl() or through libseccomp. */
void sandbox_assess(void)
{
    sandbox.is_watched = true;
    sandbox.inherited_filters = mailbox_call((struct mailbox_call){.kind = CALL_DESCRIBE}).filters;
    sandbox.may_confine_children = os_program_imports("prctl") ||
                                   os_program_imports("seccomp_load") ||
                                   os_program_imports("chroot");
}

void sandbox_disregard(void)
{
    sandbox.is_watched = false;
    sandbox.inherited_filters = 0;
}

bool sandbox_is_watched(void)
{
    return sandbox.is_watched;
}

bool sandbox_may_confine_children(void)
{
    return sandbox.is_watched && sandbox.may_confine_children;
}

bool sandbox_was_inherited(void)
{
    return sandbox.inherited_filters > 0;
}

/* Whether the process has at most that many filters. Once the command is gone, its last answer
 * holds. */
static bool has_at_most(uint32_t filters)
{
    if (!sandbox.is_watched)
        return true;
    const struct mailbox_answer answer = mailbox_call((struct mailbox_call){.kind = CALL_DESCRIBE});
    if (!answer.error)
        sandbox.last_filters = answer.filters;
    return (answer.error ? sandbox.last_filters : answer.filters) <= filters;
}

bool sandbox_allows_any_call(void)
{
    return !sandbox.inherited_filters && has_at_most(0);
}

bool sandbox_allows_opening_files(void)
{
    return has_at_most(sandbox.inherited_filters);
}

void sandbox_thread_name(char *name, size_t size)
{
    if (!sandbox.is_watched) {
        os_thread_name(name, size);
        return;
    }
    const struct mailbox_answer answer = mailbox_call((struct mailbox_call){.kind = CALL_DESCRIBE});
    snprintf(name, size, "%.*s", THREAD_NAME_SIZE, answer.thread_name);
}
