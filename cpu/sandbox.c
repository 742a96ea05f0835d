/* Which processes may have a filter, and what they do in place of the calls that it may forbid. */
#include "cpu/sandbox.h"

#include "cpu/mailbox.h"
#include "cpu/os_shared.h"
#include "cpu/pool.h"

#include <stdio.h>

/* Less time off the core than this is the two clocks' disagreement. */
#define LEAST_SLEEP_US 20

static struct {
    atomic_bool is_watched; /* the command can tell us about our filters */
    atomic_bool may_filter;
    atomic_bool has_had_event;
    bool may_change_root;
    atomic_uint inherited_filters;
} sandbox;

/* Whoever installs a filter first sets no_new_privs, by prctl() or through a library. */
void sandbox_assess(void)
{
    sandbox.is_watched = true;
    sandbox.inherited_filters = mailbox_call((struct call){.kind = CALL_DESCRIBE}).filters;
    sandbox.may_filter = sandbox.inherited_filters || os_program_imports("prctl") ||
                         os_has_library_named("seccomp") || os_has_library_named("sandbox") ||
                         os_has_library_named("jail");
    sandbox.may_change_root = os_program_imports("chroot");
}

void sandbox_disregard(void)
{
    sandbox.is_watched = false;
    sandbox.may_filter = false;
    sandbox.may_change_root = false;
    sandbox.inherited_filters = 0;
}

void sandbox_reset_in_child(void)
{
    sandbox.has_had_event = false;
}

bool sandbox_may_shut_files(void)
{
    return sandbox.may_filter || sandbox.may_change_root;
}

bool sandbox_was_inherited(void)
{
    return sandbox.inherited_filters > 0;
}

/* For what is seldom done. It also finds a filter that no import foretold. */
static bool has_at_most(uint32_t filters)
{
    if (!sandbox.is_watched)
        return true;
    const struct answer answer = mailbox_call((struct call){.kind = CALL_DESCRIBE});
    if (answer.filters)
        sandbox.may_filter = true;
    return answer.error ? !sandbox.may_filter : answer.filters <= filters;
}

/* For what is done too often to ask each time. Most programs confine themselves as they start. */
static bool may_filter(void)
{
    if (!sandbox.may_filter && !sandbox.has_had_event) {
        has_at_most(0);
        sandbox.has_had_event = true;
    }
    return sandbox.may_filter;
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
    if (!may_filter()) {
        os_thread_name(name, size);
        return;
    }
    const struct answer answer = mailbox_call((struct call){.kind = CALL_DESCRIBE});
    snprintf(name, size, "%.*s", THREAD_NAME_SIZE, answer.thread_name);
}

/* The thread's own, else a free one that it takes. NULL if there is neither. */
static struct switch_counts *counts_of(uint32_t tid, uint32_t off_core_us)
{
    struct pool_remote *remote = &pool_header()->remote;
    for (unsigned i = 0; i < SWITCH_COUNTS_CAPACITY; i++) {
        struct switch_counts *counts = &remote->switches[(tid + i) % SWITCH_COUNTS_CAPACITY];
        if (__atomic_load_n(&counts->tid, __ATOMIC_RELAXED) == tid)
            return counts;
    }
    for (unsigned i = 0; i < SWITCH_COUNTS_CAPACITY; i++) {
        struct switch_counts *counts = &remote->switches[(tid + i) % SWITCH_COUNTS_CAPACITY];
        /* Pairs with the release by which the writer frees one that it has zeroed. */
        if (__atomic_compare_exchange_n(&counts->tid, &(uint32_t){0}, tid, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            counts->last_off_core_us = off_core_us;
            os_shared_signal(&remote->wake);
            return counts;
        }
    }
    return NULL;
}

/* The writer's counts are some milliseconds old, so they miss only a short absence from the core.
 * That is taken for a sleep. */
bool sandbox_thread_usage(uint32_t tid, struct os_thread_usage *usage)
{
    if (!may_filter())
        return os_thread_usage(usage);
    const uint64_t cpu_ns = os_thread_cpu_ns();
    const uint32_t off_core_us = (uint32_t)(((uint64_t)os_monotonic_ns() - cpu_ns) / 1000);
    struct switch_counts *counts = cpu_ns ? counts_of(tid, off_core_us) : NULL;
    if (!counts)
        return false;
    const uint32_t sleeps = __atomic_load_n(&counts->sleeps, __ATOMIC_RELAXED);
    const uint32_t preemptions = __atomic_load_n(&counts->preemptions, __ATOMIC_RELAXED);
    counts->assumed_sleeps += sleeps + preemptions == counts->last_total &&
                              (int32_t)(off_core_us - counts->last_off_core_us) >= LEAST_SLEEP_US;
    counts->last_total = sleeps + preemptions;
    counts->last_off_core_us = off_core_us;
    *usage = (struct os_thread_usage){cpu_ns, sleeps + counts->assumed_sleeps, preemptions};
    return true;
}
