/* Turns the kernel's records into events. Any record may be missing, so nothing here relies on
 * having seen an earlier one. */
#include "os/linux/command/sampler/tasks.h"

#include "os/linux/command/sampler/frames.h"

#include <stdio.h>

enum { TASK_NAME_SIZE = 16 };

struct sampled_process {
    struct map_entry entry; /* by pid */
    struct code_mappings mappings;
    size_t thread_count;
    char started_as[TASK_NAME_SIZE]; /* from an exec to its first mapping */
};

struct sampled_thread {
    struct map_entry entry; /* by tid */
    uint32_t pid;
    uint32_t name;
    bool is_on_core;
    bool was_woken; /* since its last switch */
};

struct tasks {
    const struct os_system_visitor *visitor;
    size_t woken_offset;
    struct map processes;
    struct map threads;
    struct images images;
    struct unwinder *unwinder;
    struct frame_namer namer;
};

/* The body of a PERF_RECORD_FORK. */
struct fork_body {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t tid;
    uint32_t parent_tid;
};

/* The body of a PERF_RECORD_COMM. */
struct comm_body {
    uint32_t pid;
    uint32_t tid;
    char name[];
};

static struct sampled_process *process_of(struct tasks *tasks, uint32_t pid)
{
    return allocated(map_get(&tasks->processes, NULL, pid, sizeof(struct sampled_process)));
}

static struct sampled_thread *thread_of(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct sampled_thread *thread = allocated(map_get(&tasks->threads, NULL, tid, sizeof *thread));
    if (thread->pid != pid)
        process_of(tasks, pid)->thread_count++;
    thread->pid = pid;
    return thread;
}

static void name_process(struct tasks *tasks, uint32_t pid, const char *name)
{
    tasks->visitor->task_name(pid, 0, tasks->visitor->name_id(name));
}

static struct os_moment moment_of(const struct kernel_record *record)
{
    return (struct os_moment){record->ns, record->core, record->pid, record->tid};
}

static void switch_thread(struct tasks *tasks, const struct kernel_record *record,
                          enum os_switch kind)
{
    struct sampled_thread *thread = thread_of(tasks, record->pid, record->tid);
    thread->is_on_core = kind == OS_SWITCH_IN;
    thread->was_woken = false;
    tasks->visitor->context_switch(moment_of(record), kind);
}

static void take_switch(struct tasks *tasks, const struct kernel_record *record)
{
    if (!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
        switch_thread(tasks, record, OS_SWITCH_IN);
    else if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        switch_thread(tasks, record, OS_SWITCH_PREEMPTED);
    else
        switch_thread(tasks, record, OS_SWITCH_SLEEPING);
}

static void take_birth(struct tasks *tasks, const struct fork_body *birth)
{
    const uint32_t name = thread_of(tasks, birth->parent_pid, birth->parent_tid)->name;
    thread_of(tasks, birth->pid, birth->tid)->name = name;
    tasks->visitor->task_name(birth->pid, birth->tid, name);
    if (birth->pid == birth->parent_pid)
        return;
    tasks->visitor->task_name(birth->pid, 0, name);
    const struct code_mappings *inherited = &process_of(tasks, birth->parent_pid)->mappings;
    struct code_mappings *own = &process_of(tasks, birth->pid)->mappings;
    own->all.count = 0;
    for (size_t i = 0; i < inherited->all.count; i++)
        ARRAY_APPEND(own->all, inherited->all.items[i]);
}

static void take_exit(struct tasks *tasks, const struct kernel_record *record)
{
    switch_thread(tasks, record, OS_SWITCH_EXITED);
    map_remove(&tasks->threads, thread_of(tasks, record->pid, record->tid));
    struct sampled_process *process = process_of(tasks, record->pid);
    if (process->thread_count-- > 1)
        return;
    free(process->mappings.all.items);
    map_remove(&tasks->processes, process);
}

static void take_naming(struct tasks *tasks, const struct kernel_record *record)
{
    const struct comm_body *naming = (const void *)record->body;
    struct sampled_thread *thread = thread_of(tasks, naming->pid, naming->tid);
    thread->name = tasks->visitor->name_id(naming->name);
    tasks->visitor->task_name(naming->pid, naming->tid, thread->name);
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    struct sampled_process *process = process_of(tasks, naming->pid);
    process->mappings.all.count = 0;
    snprintf(process->started_as, sizeof process->started_as, "%s", naming->name);
    name_process(tasks, naming->pid, naming->name);
    /* The program's first thread is on a core already when the events wake. */
    if (!thread->is_on_core)
        switch_thread(tasks, record, OS_SWITCH_IN);
}

static void take_mapping(struct tasks *tasks, const struct mapped_file *file)
{
    struct sampled_process *process = process_of(tasks, file->pid);
    code_mappings_add(&process->mappings, &tasks->images, file);
    /* The kernel cuts a name short. The first file is the program, and has the rest. */
    if (strlen(process->started_as) == TASK_NAME_SIZE - 1 &&
        strncmp(basename(file->path), process->started_as, TASK_NAME_SIZE - 1) == 0)
        name_process(tasks, file->pid, basename(file->path));
    process->started_as[0] = '\0';
}

/* The tracepoint fires for the waker and for the woken, so it may come twice, or be about a thread
 * that is not the program's. Those are none of our business. */
static void take_wakeup(struct tasks *tasks, const struct kernel_record *record)
{
    enum { FLAGS_OFFSET = 2, IN_INTERRUPT = 0x08 | 0x10 | 0x40 };
    const size_t start = sizeof(struct sample_head) + sizeof(uint32_t);
    const uint8_t *fields = (const uint8_t *)record->body + start;
    uint32_t tid;
    if (record->size < start + tasks->woken_offset + sizeof tid)
        return;
    memcpy(&tid, fields + tasks->woken_offset, sizeof tid);
    struct sampled_thread *woken = map_find(&tasks->threads, NULL, tid);
    if (!woken || woken->was_woken)
        return;
    woken->was_woken = true;
    struct os_moment waker = moment_of(record);
    if (fields[FLAGS_OFFSET] & IN_INTERRUPT || !map_find(&tasks->threads, NULL, record->tid))
        waker.pid = waker.tid = 0;
    tasks->visitor->wakeup(waker, woken->pid, tid);
}

static void name_stack(struct tasks *tasks, const struct kernel_record *record,
                       const struct code_mappings *mappings, struct os_sample *sample)
{
    const size_t fixed_size = sizeof(struct sample_head) + sizeof(struct user_state);
    if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        frames_add_label(sample, &tasks->namer, "[kernel]");
    if (record->size < fixed_size)
        return;
    const void *state = (const struct sample_head *)record->body + 1;
    struct stack_calls calls;
    unwinder_unwind(tasks->unwinder, mappings, state, record->size - fixed_size, &calls);
    for (size_t i = 0; i < calls.count; i++)
        frames_add_call(sample, &tasks->namer, calls.items[i]);
    if (sample->frame_count == OS_STACK_MAX_DEPTH)
        sample->frame_count--;
    else if (calls.is_whole)
        return;
    frames_add_label(sample, &tasks->namer, "[callers unknown]");
}

static void take_sample(struct tasks *tasks, const struct kernel_record *record)
{
    const struct sample_head *head = (const void *)record->body;
    const struct code_mappings *mappings = &process_of(tasks, record->pid)->mappings;
    const bool has_stack = record->probe == PROBE_STACKS;
    struct os_sample sample; /* not zeroed, since it is large */
    sample.kind = probe_name(record->probe);
    sample.unit = has_stack ? "ns" : NULL;
    sample.weight = record->probe == PROBE_PAGE_FAULTS ? PAGE_FAULTS_PER_SAMPLE : head->period;
    sample.address = has_stack ? 0 : head->address;
    sample.frame_count = 0;
    if (has_stack) {
        name_stack(tasks, record, mappings, &sample);
    } else {
        frames_add_call(&sample, &tasks->namer,
                        (struct stack_call){mapping_at(mappings, head->address), head->address});
        sample.frame_count = 1;
    }
    tasks->visitor->sample(moment_of(record), &sample);
}

void tasks_take(struct tasks *tasks, const struct kernel_record *record)
{
    const uint32_t type = record->header.type;
    if (type == PERF_RECORD_SAMPLE && record->probe == PROBE_WAKEUPS)
        take_wakeup(tasks, record);
    else if (type == PERF_RECORD_SAMPLE)
        take_sample(tasks, record);
    else if (type == PERF_RECORD_SWITCH)
        take_switch(tasks, record);
    else if (type == PERF_RECORD_FORK)
        take_birth(tasks, (const void *)record->body);
    else if (type == PERF_RECORD_EXIT)
        take_exit(tasks, record);
    else if (type == PERF_RECORD_COMM)
        take_naming(tasks, record);
    else if (type == PERF_RECORD_MMAP2)
        take_mapping(tasks, (const void *)record->body);
    else if (type == PERF_RECORD_THROTTLE)
        tasks->visitor->loss(OS_SAMPLING_THROTTLED, 1);
}

struct tasks *tasks_open(const struct os_system_visitor *visitor, size_t woken_offset,
                         const char **failure)
{
    struct tasks *tasks = allocated(malloc(sizeof *tasks));
    *tasks =
        (struct tasks){.visitor = visitor, .woken_offset = woken_offset, .namer.visitor = visitor};
    images_open(&tasks->images);
    tasks->unwinder = unwinder_open(&tasks->images, failure);
    return tasks;
}

void tasks_close(struct tasks *tasks)
{
    for (MAP_EACH(sampled_process, process, &tasks->processes))
        free(process->mappings.all.items);
    map_clear(&tasks->processes);
    map_clear(&tasks->threads);
    map_clear(&tasks->namer.known);
    images_close(&tasks->images);
    unwinder_close(tasks->unwinder);
    free(tasks);
}
