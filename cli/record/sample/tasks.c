/* Follows the sampled processes and threads through the kernel's records, and writes their events.
 * Any record may be missing, so nothing here relies on having seen an earlier one. */
#include "cli/record/sample/tasks.h"

#include "cli/record/sample/frames.h"

#include <stdlib.h>

enum { TASK_NAME_SIZE = 16 };

struct process {
    struct map_entry entry; /* by pid */
    struct mappings mappings;
    size_t thread_count;
    char started_as[TASK_NAME_SIZE]; /* from an exec to its first mapping */
};

struct thread {
    struct map_entry entry; /* by tid */
    uint32_t pid;
    uint32_t name;
    bool is_on_core;
    bool was_woken; /* since its last switch */
};

struct tasks {
    struct part *part;
    uint32_t program;
    size_t woken_offset;
    struct map processes;
    struct map threads;
    struct images images;
    struct unwinder *unwinder;
    struct frame_namer namer;
};

/* The body of a PERF_RECORD_FORK. */
struct birth {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t tid;
    uint32_t parent_tid;
};

/* The body of a PERF_RECORD_COMM. */
struct naming {
    uint32_t pid;
    uint32_t tid;
    char name[];
};

static struct process *process_of(struct tasks *tasks, uint32_t pid)
{
    return map_at(&tasks->processes, pid, sizeof(struct process));
}

static struct thread *thread_of(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct thread *thread = map_at(&tasks->threads, tid, sizeof *thread);
    if (thread->pid != pid)
        process_of(tasks, pid)->thread_count++;
    thread->pid = pid;
    return thread;
}

/* A tid of 0 names the process. */
static void write_name(struct tasks *tasks, uint32_t pid, uint32_t tid, uint32_t name)
{
    if (name)
        PART_ADD(tasks->part, RECORD_TASK_NAME, (uint64_t)pid << 32 | tid, name);
}

static void name_process(struct tasks *tasks, uint32_t pid, const char *name)
{
    write_name(tasks, pid, 0, part_name(tasks->part, name));
    if (pid == tasks->program)
        part_name_process(tasks->part, name);
}

static void switch_in(struct tasks *tasks, const struct kernel_record *record)
{
    struct thread *thread = thread_of(tasks, record->pid, record->tid);
    thread->is_on_core = true;
    thread->was_woken = false;
    PART_ADD(tasks->part, RECORD_SWITCH, record->ns, CORE_FIELD(record->core), 0, 0, TASK_UNKNOWN,
             record->pid, record->tid);
}

static void switch_out(struct tasks *tasks, const struct kernel_record *record,
                       enum task_state state)
{
    struct thread *thread = thread_of(tasks, record->pid, record->tid);
    thread->is_on_core = thread->was_woken = false;
    PART_ADD(tasks->part, RECORD_SWITCH, record->ns, CORE_FIELD(record->core), record->pid,
             record->tid, state, 0, 0);
}

static void take_switch(struct tasks *tasks, const struct kernel_record *record)
{
    if (!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
        switch_in(tasks, record);
    else if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        switch_out(tasks, record, TASK_RUNNABLE);
    else
        switch_out(tasks, record, TASK_SLEEPING);
}

static void take_birth(struct tasks *tasks, const struct birth *birth)
{
    const uint32_t name = thread_of(tasks, birth->parent_pid, birth->parent_tid)->name;
    thread_of(tasks, birth->pid, birth->tid)->name = name;
    write_name(tasks, birth->pid, birth->tid, name);
    if (birth->pid == birth->parent_pid)
        return;
    write_name(tasks, birth->pid, 0, name);
    const struct mappings *inherited = &process_of(tasks, birth->parent_pid)->mappings;
    struct mappings *own = &process_of(tasks, birth->pid)->mappings;
    own->all.count = 0;
    for (size_t i = 0; i < inherited->all.count; i++)
        ARRAY_APPEND(own->all, inherited->all.items[i]);
}

static void take_exit(struct tasks *tasks, const struct kernel_record *record)
{
    switch_out(tasks, record, TASK_EXITED);
    map_remove(&tasks->threads, thread_of(tasks, record->pid, record->tid));
    struct process *process = process_of(tasks, record->pid);
    if (process->thread_count-- > 1)
        return;
    free(process->mappings.all.items);
    map_remove(&tasks->processes, process);
}

static void take_naming(struct tasks *tasks, const struct kernel_record *record)
{
    const struct naming *naming = (const void *)record->body;
    struct thread *thread = thread_of(tasks, naming->pid, naming->tid);
    thread->name = part_name(tasks->part, naming->name);
    write_name(tasks, naming->pid, naming->tid, thread->name);
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    struct process *process = process_of(tasks, naming->pid);
    process->mappings.all.count = 0;
    snprintf(process->started_as, sizeof process->started_as, "%s", naming->name);
    name_process(tasks, naming->pid, naming->name);
    /* The program's first thread is on a core already when the events wake. */
    if (!thread->is_on_core)
        switch_in(tasks, record);
}

static void take_mapping(struct tasks *tasks, const struct mapped_file *file)
{
    struct process *process = process_of(tasks, file->pid);
    mappings_add(&process->mappings, &tasks->images, file);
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
    struct thread *woken = map_find(&tasks->threads, NULL, tid);
    if (!woken || woken->was_woken)
        return;
    woken->was_woken = true;
    const bool has_waker =
        !(fields[FLAGS_OFFSET] & IN_INTERRUPT) && map_find(&tasks->threads, NULL, record->tid);
    PART_ADD(tasks->part, RECORD_WAKEUP, record->ns, CORE_FIELD(record->core),
             has_waker ? record->pid : 0, has_waker ? record->tid : 0, woken->pid, tid);
}

static void name_stack(struct tasks *tasks, const struct kernel_record *record,
                       const struct mappings *mappings, struct frames *frames)
{
    const size_t fixed_size = sizeof(struct sample_head) + sizeof(struct user_state);
    if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        frames_add_label(frames, &tasks->namer, "[kernel]");
    if (record->size < fixed_size)
        return;
    const void *state = (const struct sample_head *)record->body + 1;
    struct calls calls;
    unwind(tasks->unwinder, mappings, state, record->size - fixed_size, &calls);
    for (size_t i = 0; i < calls.count; i++)
        frames_add_call(frames, &tasks->namer, calls.items[i]);
    if (frames->count == STACK_MAX_DEPTH)
        frames->count--;
    else if (calls.is_whole)
        return;
    frames_add_label(frames, &tasks->namer, "[callers unknown]");
}

static void take_sample(struct tasks *tasks, const struct kernel_record *record)
{
    const struct sample_head *head = (const void *)record->body;
    const struct mappings *mappings = &process_of(tasks, record->pid)->mappings;
    const bool has_stack = record->probe == PROBE_STACKS;
    struct frames frames;
    frames.count = 0;
    if (has_stack) {
        name_stack(tasks, record, mappings, &frames);
    } else {
        frames_add_call(&frames, &tasks->namer,
                        (struct call){mapping_at(mappings, head->address), head->address});
        frames.count = 1;
    }

    uint8_t fields[(8 + 5 * STACK_MAX_DEPTH) * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(put_uint(fields, record->ns), record->pid), record->tid);
    end = put_uint(put_int(end, record->core), part_name(tasks->part, probe_name(record->probe)));
    end = put_uint(end, part_name(tasks->part, has_stack ? "ns" : NULL));
    end = put_uint(end, record->probe == PROBE_PAGE_FAULTS ? PAGE_FAULTS_PER_SAMPLE : head->period);
    end = put_uint(end, frames.count);
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        end = put_uint(put_uint(put_uint(end, frame->function), frame->module), frame->file);
        end = put_uint(put_uint(end, frame->line), has_stack ? 0 : head->address);
    }
    part_add(tasks->part, RECORD_SAMPLE, fields, end);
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
        part_lose(tasks->part, LOSS_SAMPLING_THROTTLED, 1);
}

struct tasks *tasks_open(struct part *part, uint32_t program, size_t woken_offset)
{
    struct tasks *tasks = allocated(malloc(sizeof *tasks));
    *tasks = (struct tasks){
        .part = part, .program = program, .woken_offset = woken_offset, .namer.part = part};
    images_open(&tasks->images);
    tasks->unwinder = unwinder_open(&tasks->images);
    return tasks;
}

void tasks_close(struct tasks *tasks)
{
    for (MAP_EACH(process, process, &tasks->processes))
        free(process->mappings.all.items);
    map_clear(&tasks->processes);
    map_clear(&tasks->threads);
    map_clear(&tasks->namer.known);
    images_close(&tasks->images);
    unwinder_close(tasks->unwinder);
    free(tasks);
}
