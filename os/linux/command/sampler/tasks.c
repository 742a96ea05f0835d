/* Turns the kernel's records into events. Any record may be missing, so nothing here relies on
 * having seen an earlier one. */
#include "os/linux/command/sampler/tasks.h"

#include "os/linux/command/sampler/frames.h"

#include <stdio.h>

enum { TASK_NAME_SIZE = 16 };

struct sampled_process {
    struct map_entry entry; /* by pid */
    code_mappings mappings;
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

static struct {
    const struct os_system_visitor *visitor;
    size_t woken_offset;
    struct map processes;
    struct map threads;
} tasks;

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

static struct sampled_process *process_of(uint32_t pid)
{
    return allocated(map_get(&tasks.processes, NULL, pid, sizeof(struct sampled_process)));
}

static struct sampled_thread *thread_of(uint32_t pid, uint32_t tid)
{
    struct sampled_thread *thread = allocated(map_get(&tasks.threads, NULL, tid, sizeof *thread));
    if (thread->pid != pid)
        process_of(pid)->thread_count++;
    thread->pid = pid;
    return thread;
}

static void name_process(uint32_t pid, const char *name)
{
    tasks.visitor->task_name(pid, 0, tasks.visitor->name_id(name));
}

static void switch_thread(const struct kernel_record *record, enum os_switch kind)
{
    struct sampled_thread *thread = thread_of(record->at.pid, record->at.tid);
    thread->is_on_core = kind == OS_SWITCH_IN;
    thread->was_woken = false;
    tasks.visitor->context_switch(record->at, kind);
}

static void take_switch(const struct kernel_record *record)
{
    if (!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
        switch_thread(record, OS_SWITCH_IN);
    else if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        switch_thread(record, OS_SWITCH_PREEMPTED);
    else
        switch_thread(record, OS_SWITCH_SLEEPING);
}

static void take_birth(const struct fork_body *birth)
{
    const uint32_t name = thread_of(birth->parent_pid, birth->parent_tid)->name;
    thread_of(birth->pid, birth->tid)->name = name;
    tasks.visitor->task_name(birth->pid, birth->tid, name);
    if (birth->pid == birth->parent_pid)
        return;
    tasks.visitor->task_name(birth->pid, 0, name);
    const code_mappings *inherited = &process_of(birth->parent_pid)->mappings;
    code_mappings *own = &process_of(birth->pid)->mappings;
    own->count = 0;
    for (size_t i = 0; i < inherited->count; i++)
        ARRAY_APPEND(*own, inherited->items[i]);
}

static void take_exit(const struct kernel_record *record)
{
    switch_thread(record, OS_SWITCH_EXITED);
    map_remove(&tasks.threads, thread_of(record->at.pid, record->at.tid));
    struct sampled_process *process = process_of(record->at.pid);
    if (process->thread_count-- > 1)
        return;
    free(process->mappings.items);
    map_remove(&tasks.processes, process);
}

static void take_naming(const struct kernel_record *record)
{
    const struct comm_body *naming = (const void *)record->body;
    struct sampled_thread *thread = thread_of(naming->pid, naming->tid);
    thread->name = tasks.visitor->name_id(naming->name);
    tasks.visitor->task_name(naming->pid, naming->tid, thread->name);
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    struct sampled_process *process = process_of(naming->pid);
    process->mappings.count = 0;
    snprintf(process->started_as, sizeof process->started_as, "%s", naming->name);
    name_process(naming->pid, naming->name);
    /* The program's first thread is on a core already when the events wake. */
    if (!thread->is_on_core)
        switch_thread(record, OS_SWITCH_IN);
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
    tasks.visitor->wakeup(waker, woken->pid, tid);
}

void tasks_take(const struct kernel_record *record)
{
    const uint32_t type = record->header.type;
    if (type == PERF_RECORD_SAMPLE && record->probe == PROBE_WAKEUPS)
        take_wakeup(record);
    else if (type == PERF_RECORD_SAMPLE)
        frames_deliver(record, &process_of(record->at.pid)->mappings);
    else if (type == PERF_RECORD_SWITCH)
        take_switch(record);
    else if (type == PERF_RECORD_FORK)
        take_birth((const void *)record->body);
    else if (type == PERF_RECORD_EXIT)
        take_exit(record);
    else if (type == PERF_RECORD_COMM)
        take_naming(record);
    else if (type == PERF_RECORD_MMAP2)
        take_mapping((const void *)record->body);
    else if (type == PERF_RECORD_THROTTLE)
        tasks.visitor->loss(OS_SAMPLING_THROTTLED, 1);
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
        free(process->mappings.items);
    map_clear(&tasks.processes);
    map_clear(&tasks.threads);
    frames_close();
}
