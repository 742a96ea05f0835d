/* What the recorder does in place of the calls that a filter may forbid. */
#include "cpu/sandbox.h"

#include "cpu/mailbox.h"
#include "cpu/pool.h"
#include "os/shared.h"

#include <stdio.h>

/* Less time off the core than this is the two clocks' disagreement. */
#define LEAST_SLEEP_US 20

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
    sandbox.inherited_filters = mailbox_call((struct call){.kind = CALL_DESCRIBE}).filters;
    sandbox.may_confine_children = os_program_imports("prctl") ||
                                   os_program_imports("seccomp_load") ||
                                   os_program_imports("chroot");
}

void sandbox_disregard(void)
{
    sandbox.is_watched = false;
    sandbox.inherited_filters = 0;
}

bool sandbox_may_confine_children(void)
{
    return sandbox.is_watched && sandbox.may_confine_children;
}

bool sandbox_was_inherited(void)
{
    return sandbox.inherited_filters > 0;
}

/* Once the command is gone, its last answer has to do. */
static bool has_at_most(uint32_t filters)
{
    if (!sandbox.is_watched)
        return true;
    const struct answer answer = mailbox_call((struct call){.kind = CALL_DESCRIBE});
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

/* The writer's counts are some milliseconds old, so they can miss a short absence from the core.
 * That is taken for a sleep, unless the thread has lately been preempted again and again with none.
 */
bool sandbox_thread_usage(uint32_t tid, struct os_thread_usage *usage)
{
    if (!sandbox.is_watched)
        return os_thread_usage(usage);
    const uint64_t cpu_ns = os_thread_cpu_ns();
    const uint32_t off_core_us = (uint32_t)(((uint64_t)os_monotonic_ns() - cpu_ns) / 1000);
    struct switch_counts *counts = cpu_ns ? counts_of(tid, off_core_us) : NULL;
    if (!counts)
        return false;
    const uint32_t sleeps = __atomic_load_n(&counts->sleeps, __ATOMIC_RELAXED);
    const uint32_t preemptions = __atomic_load_n(&counts->preemptions, __ATOMIC_RELAXED);
    const bool has_slept = sleeps != counts->last_sleeps;
    if (has_slept)
        counts->preemptions_at_sleep = preemptions;
    counts->assumed_sleeps += !has_slept && preemptions - counts->preemptions_at_sleep < 2 &&
                              (int32_t)(off_core_us - counts->last_off_core_us) >= LEAST_SLEEP_US;
    counts->last_sleeps = sleeps;
    __atomic_store_n(&counts->reading_count, counts->reading_count + 1, __ATOMIC_RELAXED);
    counts->last_off_core_us = off_core_us;
    *usage = (struct os_thread_usage){cpu_ns, sleeps + counts->assumed_sleeps, preemptions};
    return true;
}
