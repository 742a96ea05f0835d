/* Counts each thread's waits and submits by queue, and compares the threads of a process. */
#include "analysis/model/thread_roles.h"

struct thread_role {
    uint32_t queue;
    uint64_t submits;
    int64_t first_submit_ns, last_submit_ns;
};

/* A wait or a submit. By thread and queue: `at.ns` is the queue, and `at.end_ns` a submit's time.
 */
struct queue_use_row {
    struct row_key at;
    bool is_wait;
};

static struct row_store list_queue_uses(struct thread_time *time, struct gpu_time *gpu)
{
    struct row_store uses = {0};
    struct awaited_row wait;
    struct arrow_row source;
    for (EACH_ROW(wait, rows_all(&time->awaited)))
        if (thread_time_selects(time, wait.at.ns) && arrow_start(gpu, wait.arrow, &source) &&
            source.at.end_ns > time->from_ns)
            row_store_add(&uses, &(struct queue_use_row){{wait.at.group, source.queue, 0}, true});
    struct work_row work;
    for (EACH_ROW(work, rows_all(&gpu->works))) {
        const thread_key thread = work.at.group << 32 | work.submit_tid;
        if (thread_time_selects(time, work.at.ns))
            row_store_add(&uses, &(struct queue_use_row){{thread, work.queue, work.at.ns}, false});
    }
    row_store_sort(&uses);
    return uses;
}

static struct thread_role role_of(const struct thread_facts *facts, struct row_cursor uses,
                                  const struct gpu_time *gpu, uint64_t least_waits)
{
    struct thread_role role = {.queue = NO_QUEUE};
    uint64_t most_waits = 0, most_submits = 0;
    struct queue_use_row use;
    for (bool has_more = row_next(&uses, &use); has_more;) {
        const uint32_t queue = (uint32_t)use.at.ns;
        uint64_t waits = 0, submits = 0;
        for (; has_more && use.at.ns == queue; has_more = row_next(&uses, &use)) {
            ++*(use.is_wait ? &waits : &submits);
            if (use.is_wait)
                continue;
            if (!role.submits++ || use.at.end_ns < role.first_submit_ns)
                role.first_submit_ns = use.at.end_ns;
            role.last_submit_ns = most_of(role.last_submit_ns, use.at.end_ns);
        }
        /* Beneath OpenGL there may be a queue of Vulkan's, which the program does not know. */
        const struct trace_queue *candidate = gpu->queues.items[queue].queue;
        if (queue_is_opengl(candidate) &&
            (facts->swaps || strncmp(candidate->device, "zink", 4) == 0))
            waits = UINT64_MAX;
        waits = waits < least_waits ? 0 : waits;
        int order = role.queue == NO_QUEUE ? 1 : COMPARE(waits, most_waits);
        order = order ? order : COMPARE(submits, most_submits);
        order = order ? order : strcmp(gpu->queues.items[role.queue].queue->name, candidate->name);
        if (order > 0) {
            role.queue = queue;
            most_waits = waits;
            most_submits = submits;
        }
    }
    return role;
}

/* When the thread first submitted, if it went on doing so for a good part of `longest_ns`, or until
 * its queue hung; else INT64_MAX. */
static int64_t regular_since_ns(const struct thread_roles *roles, const struct gpu_time *gpu,
                                size_t thread, int64_t longest_ns)
{
    const struct thread_role *role = &roles->threads.items[thread];
    if (!role->submits)
        return INT64_MAX;
    const struct queue_facts *queue = &gpu->queues.items[role->queue];
    const bool has_hung = queue->unfinished && queue->unfinished_ns < roles->time->to_ns &&
                          queue->unfinished_tid == (uint32_t)roles->time->threads.items[thread].key;
    const bool went_on = role->last_submit_ns - role->first_submit_ns >= longest_ns / 3;
    return has_hung || went_on ? role->first_submit_ns : INT64_MAX;
}

static struct leader find_leader(const struct thread_roles *roles, const struct gpu_time *gpu,
                                 uint32_t process)
{
    const struct thread_facts *facts = roles->time->threads.items;
    const struct thread_role *role = roles->threads.items;
    const size_t end = thread_first_of_process(roles->time, process + 1);
    size_t best = thread_first_of_process(roles->time, process);
    if (best == end)
        return (struct leader){NO_THREAD, NO_QUEUE, false};
    int64_t longest_ns = 0;
    for (size_t i = best; i < end; i++)
        longest_ns = most_of(longest_ns, role[i].last_submit_ns - role[i].first_submit_ns);
    for (size_t i = best + 1; i < end; i++) {
        int order = COMPARE(facts[i].swaps, facts[best].swaps);
        order = order ? order : COMPARE(facts[i].presents, facts[best].presents);
        order = order ? order
                      : COMPARE(regular_since_ns(roles, gpu, best, longest_ns),
                                regular_since_ns(roles, gpu, i, longest_ns));
        order = order ? order : COMPARE(facts[i].traced_ns, facts[best].traced_ns);
        best = order > 0 ? i : best;
    }
    return (struct leader){facts[best].key, role[best].queue,
                           facts[best].swaps || facts[best].presents || role[best].submits};
}

void thread_roles_find(struct thread_roles *roles, struct thread_time *time, struct gpu_time *gpu)
{
    /* Over a whole run, one or two waits are its start and its end, and say nothing of its frames.
     */
    const uint64_t least_waits = time->from_ns == INT64_MIN || time->to_ns == INT64_MAX ? 3 : 1;
    struct row_store uses = list_queue_uses(time, gpu);
    uint32_t process_count = 0;
    roles->time = time;
    for (ARRAY_EACH(facts, time->threads)) {
        ARRAY_APPEND(roles->threads, role_of(facts, rows_of(&uses, facts->key), gpu, least_waits));
        process_count = thread_key_process(facts->key) + 1;
    }
    row_store_free(&uses);
    for (uint32_t process = 0; process < process_count; process++)
        ARRAY_APPEND(roles->leaders, find_leader(roles, gpu, process));
}

void thread_roles_free(struct thread_roles *roles)
{
    free(roles->threads.items);
    free(roles->leaders.items);
}

uint32_t thread_roles_queue(const struct thread_roles *roles, thread_key thread, uint32_t otherwise)
{
    const struct thread_facts *facts = thread_facts_of(roles->time, thread);
    const uint32_t queue =
        facts ? roles->threads.items[facts - roles->time->threads.items].queue : NO_QUEUE;
    return queue == NO_QUEUE ? otherwise : queue;
}

struct leader thread_roles_leader(const struct thread_roles *roles, uint32_t process)
{
    return process < roles->leaders.count ? roles->leaders.items[process]
                                          : (struct leader){NO_THREAD, NO_QUEUE, false};
}
