/* Turns the kernel's records into events. Any record may be missing, so nothing here relies on
 * having seen an earlier one. */
#include "os/linux/command/sampler/tasks.h"

#include "os/linux/command/sampler/frames.h"
#include "os/linux/command/sampler/sleepers.h"

#include <stdio.h>

enum { TASK_NAME_SIZE = 16 };

/* A wait is delivered in pieces of this length, so that a hang shows while it lasts. */
#define WAIT_PIECE_NS NS_PER_S

struct sampled_process {
    struct map_entry entry; /* by pid */
    code_mappings mappings;
    size_t thread_count;
    char *untold_name;               /* that it got in a pause; or NULL */
    char started_as[TASK_NAME_SIZE]; /* from an exec to its first mapping */
};

struct sampled_thread {
    struct map_entry entry; /* by tid */
    char name[TASK_NAME_SIZE];
    bool is_name_untold;
    bool was_woken; /* since its last switch */
    bool is_observed;
    enum os_switch last_switch; /* if it is observed */
    struct os_moment switched_at;

    /* While it is asleep. */
    uint64_t delivered_ns;
    ARRAY(struct os_stack_frame) stack; /* empty until that has been copied */
};

static struct {
    const struct os_system_visitor *visitor;
    size_t woken_offset;
    struct map processes;
    struct map threads;
    bool is_paused;
    uint64_t resumed_ns;
    struct os_sample sample; /* the one at hand */
} tasks;

/* The body of a PERF_RECORD_COMM. */
struct comm_body {
    uint32_t pid;
    uint32_t tid;
    char name[];
};

static struct sampled_process *process_of(uint32_t pid)
{
    return allocated(map_get(&tasks.processes, NULL, pid, sizeof(struct sampled_process)));
}

static struct sampled_thread *thread_of(uint32_t pid, uint32_t tid)
{
    struct sampled_thread *thread = allocated(map_get(&tasks.threads, NULL, tid, sizeof *thread));
    if (thread->switched_at.pid != pid)
        process_of(pid)->thread_count++;
    thread->switched_at.pid = pid;
    thread->switched_at.tid = tid;
    return thread;
}

static void tell_name(uint32_t pid, uint32_t tid, const char *name)
{
    if (name[0])
        tasks.visitor->task_name(pid, tid, tasks.visitor->name_id(name));
}

static void name_process(uint32_t pid, const char *name)
{
    struct sampled_process *process = process_of(pid);
    free(process->untold_name);
    process->untold_name = tasks.is_paused ? text_format("%s", name) : NULL;
    if (!tasks.is_paused)
        tell_name(pid, 0, name);
}

static void name_thread(struct sampled_thread *thread, const char *name)
{
    snprintf(thread->name, sizeof thread->name, "%s", name);
    thread->is_name_untold = tasks.is_paused;
    if (!tasks.is_paused)
        tell_name(thread->switched_at.pid, thread->switched_at.tid, name);
}

static bool is_in_state(const struct sampled_thread *thread, enum os_switch last_switch)
{
    return thread->is_observed && thread->last_switch == last_switch;
}

/* Delivers the wait, if there is one, up to `ns`. A long one without a stack says so. */
static void deliver_wait(struct sampled_thread *thread, uint64_t ns)
{
    struct os_moment at = thread->switched_at;
    if (!is_in_state(thread, OS_SWITCH_SLEEPING) || ns <= thread->delivered_ns ||
        (!thread->stack.count && ns - at.ns < SURE_WAIT_NS))
        return;
    struct os_sample *sample = &tasks.sample;
    at.ns = thread->delivered_ns;
    sample->kind = "blocked";
    sample->unit = "ns";
    sample->weight = ns - at.ns;
    sample->address = 0;
    sample->frame_count = thread->stack.count;
    if (thread->stack.count)
        memcpy(sample->frames, thread->stack.items, thread->stack.count * sizeof *sample->frames);
    else
        sample->frames[sample->frame_count++] =
            (struct os_stack_frame){.function = tasks.visitor->name_id("[stack not taken]")};
    thread->delivered_ns = ns;
    tasks.visitor->sample(at, sample);
}

static void switch_thread(struct os_moment at, enum os_switch kind)
{
    struct sampled_thread *thread = thread_of(at.pid, at.tid);
    if (tasks.is_paused)
        return;
    /* Any other switch of a sleeper shows that its waking was lost. */
    if (kind == OS_SWITCH_IN || kind == OS_SWITCH_UNOBSERVED)
        deliver_wait(thread, at.ns);
    thread->is_observed = kind != OS_SWITCH_UNOBSERVED;
    thread->last_switch = kind;
    thread->switched_at = at;
    thread->delivered_ns = at.ns;
    thread->stack.count = 0;
    thread->was_woken = false;
    tasks.visitor->context_switch(at, kind);
}

/* The copy is good only if the thread has had no switch since before it was begun. */
static void take_sleeper(const struct kernel_record *record)
{
    const uint64_t begun_ns = ((const struct sample_head *)record->body)->ns;
    struct sampled_thread *thread = map_find(&tasks.threads, NULL, record->at.tid);
    if (!thread || begun_ns < tasks.resumed_ns)
        return;
    if (!thread->is_observed && thread->switched_at.ns < tasks.resumed_ns)
        switch_thread((struct os_moment){tasks.resumed_ns, -1, record->at.pid, record->at.tid},
                      OS_SWITCH_SLEEPING);
    if (!is_in_state(thread, OS_SWITCH_SLEEPING) || thread->switched_at.ns > begun_ns ||
        thread->stack.count)
        return;
    frames_find(record, &process_of(record->at.pid)->mappings, &tasks.sample);
    for (size_t i = 0; i < tasks.sample.frame_count; i++)
        ARRAY_APPEND(thread->stack, tasks.sample.frames[i]);
}

static void take_sample(const struct kernel_record *record)
{
    const struct sample_head *head = (const void *)record->body;
    const bool has_stack = record->probe == PROBE_STACKS;
    struct os_sample *sample = &tasks.sample;
    sample->kind = probe_name(record->probe);
    sample->unit = has_stack ? "ns" : NULL;
    sample->weight = record->probe == PROBE_PAGE_FAULTS ? PAGE_FAULTS_PER_SAMPLE : head->period;
    sample->address = has_stack ? 0 : head->address;
    frames_find(record, &process_of(record->at.pid)->mappings, sample);
    tasks.visitor->sample(record->at, sample);
}

static void take_pause(uint64_t ns)
{
    for (MAP_EACH(sampled_thread, thread, &tasks.threads)) {
        struct os_moment at = thread->switched_at;
        at.ns = ns;
        at.core = is_in_state(thread, OS_SWITCH_IN) ? at.core : -1;
        if (thread->is_observed)
            switch_thread(at, OS_SWITCH_UNOBSERVED);
    }
    tasks.is_paused = true;
}

static void take_resuming(uint64_t ns)
{
    tasks.visitor->progress(ns, true);
    tasks.is_paused = false;
    tasks.resumed_ns = ns;
    for (MAP_EACH(sampled_process, process, &tasks.processes)) {
        if (process->untold_name)
            tell_name((uint32_t)process->entry.number, 0, process->untold_name);
        free(process->untold_name);
        process->untold_name = NULL;
    }
    for (MAP_EACH(sampled_thread, thread, &tasks.threads)) {
        if (thread->is_name_untold)
            tell_name(thread->switched_at.pid, thread->switched_at.tid, thread->name);
        thread->is_name_untold = false;
    }
}

static void take_birth(const struct kernel_record *record)
{
    const struct fork_body *birth = (const void *)record->body;
    struct sampled_thread *thread = thread_of(birth->pid, birth->tid);
    const struct sampled_thread *parent = thread_of(birth->parent_pid, birth->parent_tid);
    thread->switched_at.ns = record->at.ns;
    name_thread(thread, parent->name);
    if (birth->pid == birth->parent_pid)
        return;
    name_process(birth->pid, parent->name);
    const code_mappings *inherited = &process_of(birth->parent_pid)->mappings;
    code_mappings *own = &process_of(birth->pid)->mappings;
    own->count = 0;
    for (size_t i = 0; i < inherited->count; i++)
        ARRAY_APPEND(*own, inherited->items[i]);
}

static void process_free(struct sampled_process *process)
{
    free(process->mappings.items);
    free(process->untold_name);
}

static void take_exit(const struct kernel_record *record)
{
    switch_thread(record->at, OS_SWITCH_EXITED);
    struct sampled_thread *thread = thread_of(record->at.pid, record->at.tid);
    free(thread->stack.items);
    map_remove(&tasks.threads, thread);
    struct sampled_process *process = process_of(record->at.pid);
    if (process->thread_count-- > 1)
        return;
    process_free(process);
    map_remove(&tasks.processes, process);
}

static void take_naming(const struct kernel_record *record)
{
    const struct comm_body *naming = (const void *)record->body;
    struct sampled_thread *thread = thread_of(naming->pid, naming->tid);
    name_thread(thread, naming->name);
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    struct sampled_process *process = process_of(naming->pid);
    process->mappings.count = 0;
    snprintf(process->started_as, sizeof process->started_as, "%s", naming->name);
    name_process(naming->pid, naming->name);
    /* The program's first thread is on a core already when the events wake. */
    if (!is_in_state(thread, OS_SWITCH_IN))
        switch_thread(record->at, OS_SWITCH_IN);
}

static void take_mapping(const struct mapped_file *file)
{
    struct sampled_process *process = process_of(file->pid);
    code_mappings_add(&process->mappings, file);
    /* The kernel cuts a name short. The first file is the program, and has the rest. */
    if (strlen(process->started_as) == TASK_NAME_SIZE - 1 &&
        strncmp(basename(file->path), process->started_as, TASK_NAME_SIZE - 1) == 0)
        name_process(file->pid, basename(file->path));
    process->started_as[0] = '\0';
}

/* The tracepoint fires for the waker and for the woken, so it may come twice, or be about a thread
 * that is not the program's. Those are none of our business. */
static void take_wakeup(const struct kernel_record *record)
{
    enum { FLAGS_OFFSET = 2, IN_INTERRUPT = 0x08 | 0x10 | 0x40 };
    const size_t start = sizeof(struct sample_head) + sizeof(uint32_t);
    const uint8_t *fields = (const uint8_t *)record->body + start;
    uint32_t tid;
    if (record->size < start + tasks.woken_offset + sizeof tid)
        return;
    memcpy(&tid, fields + tasks.woken_offset, sizeof tid);
    struct sampled_thread *woken = map_find(&tasks.threads, NULL, tid);
    if (!woken || woken->was_woken)
        return;
    woken->was_woken = true;
    struct os_moment waker = record->at;
    if (fields[FLAGS_OFFSET] & IN_INTERRUPT || !map_find(&tasks.threads, NULL, record->at.tid))
        waker.pid = waker.tid = 0;
    tasks.visitor->wakeup(waker, woken->switched_at.pid, tid);
}

/* Resuming also turns on the probes that the command's own children have inherited. */
static bool is_of_stranger(const struct kernel_record *record)
{
    return tasks.resumed_ns && record->probe != PROBE_TASKS && record->probe != PROBE_WAKEUPS &&
           !map_find(&tasks.processes, NULL, record->at.pid);
}

void tasks_take(const struct kernel_record *record)
{
    const uint32_t type = record->header.type;
    if (type == PERF_RECORD_FORK)
        take_birth(record);
    else if (type == PERF_RECORD_EXIT)
        take_exit(record);
    else if (type == PERF_RECORD_COMM)
        take_naming(record);
    else if (type == PERF_RECORD_MMAP2)
        take_mapping((const void *)record->body);
    else if (type == RECORD_OF_RESUMING)
        take_resuming(record->at.ns);
    else if (tasks.is_paused || is_of_stranger(record))
        return;
    else if (type == RECORD_OF_PAUSE)
        take_pause(record->at.ns);
    else if (type == RECORD_OF_SLEEPER)
        take_sleeper(record);
    else if (type == PERF_RECORD_SAMPLE && record->probe == PROBE_WAKEUPS)
        take_wakeup(record);
    else if (type == PERF_RECORD_SAMPLE)
        take_sample(record);
    else if (type == PERF_RECORD_SWITCH)
        switch_thread(record->at, switch_kind(record));
    else if (type == PERF_RECORD_THROTTLE)
        tasks.visitor->loss(OS_SAMPLING_THROTTLED, 1);
}

void tasks_advance(uint64_t ns)
{
    for (MAP_EACH(sampled_thread, thread, &tasks.threads))
        if (thread->delivered_ns + WAIT_PIECE_NS <= ns)
            deliver_wait(thread, ns);
    tasks.visitor->progress(ns, tasks.is_paused);
}

void tasks_deliver_waits(uint64_t ns)
{
    for (MAP_EACH(sampled_thread, thread, &tasks.threads))
        deliver_wait(thread, ns);
}

const char *tasks_open(const struct os_system_visitor *visitor, size_t woken_offset)
{
    tasks.visitor = visitor;
    tasks.woken_offset = woken_offset;
    return frames_open(visitor);
}

void tasks_close(void)
{
    for (MAP_EACH(sampled_process, process, &tasks.processes))
        process_free(process);
    for (MAP_EACH(sampled_thread, thread, &tasks.threads))
        free(thread->stack.items);
    map_clear(&tasks.processes);
    map_clear(&tasks.threads);
    frames_close();
}
