/* One pass over the records, which follows each thread's state. */
#include "cli/record/samples/stretch.h"

#include "base/map.h"
#include "cli/common/messages.h"

#include <errno.h>

/* A thread, or a process with a tid of 0. */
struct copied_task {
    struct map_entry entry; /* by pid << 32 | tid */
    uint64_t name;
    bool has_threads; /* of a process: some thread of it is in the copy */
    bool has_state;   /* the last switch still holds */
    bool is_gone;     /* it ended before the stretch */
    struct switch_record last;
};

struct stretch {
    struct sample_file *to;
    uint64_t end_ns;
    bool has_states; /* those of its start are written */
    uint64_t names_size;
    struct map tasks;
    uint8_t fields[SAMPLE_FIELDS_SIZE];
    uint8_t payload[SAMPLE_BLOCK_SIZE];
};

static struct copied_task *task_of(struct stretch *stretch, uint64_t key)
{
    return allocated(map_get(&stretch->tasks, NULL, key, sizeof(struct copied_task)));
}

static void add_switch(struct stretch *stretch, struct switch_record change)
{
    sample_file_add(stretch->to, RECORD_SWITCH, change.when, stretch->fields,
                    switch_record_put(stretch->fields, &change));
}

/* A thread that is off its core is given no core, since another may be on that. */
static void add_first_states(struct stretch *stretch)
{
    if (stretch->has_states)
        return;
    stretch->has_states = true;
    for (MAP_EACH(copied_task, task, &stretch->tasks)) {
        struct switch_record first = task->last;
        first.when = stretch->to->start_ns;
        first.core = first.to_tid ? first.core : -1;
        if (task->has_state)
            add_switch(stretch, first);
    }
}

static void add_last_states(struct stretch *stretch)
{
    for (MAP_EACH(copied_task, task, &stretch->tasks)) {
        if (task->has_state)
            add_switch(stretch, (struct switch_record){
                                    stretch->end_ns, task->last.to_tid ? task->last.core : -1,
                                    (uint32_t)(task->entry.number >> 32),
                                    (uint32_t)task->entry.number, TASK_UNOBSERVED, 0, 0});
    }
}

/* The sampler's switches each tell of one thread. */
static void take_switch(struct stretch *stretch, struct fields fields)
{
    struct switch_record change;
    switch_record_get(&fields, &change);
    const uint64_t start_ns = stretch->to->start_ns;
    if (change.when >= start_ns)
        add_first_states(stretch);
    struct copied_task *task = task_of(stretch, (uint64_t)(change.from_pid | change.to_pid) << 32 |
                                                    change.from_tid | change.to_tid);
    task->last = change;
    task->has_state = change.state != TASK_EXITED && change.state != TASK_UNOBSERVED;
    change.when = change.when > start_ns ? change.when : start_ns;
    task->is_gone = !stretch->has_states && change.state == TASK_EXITED;
    if (stretch->has_states)
        add_switch(stretch, change);
}

static void take_wait(struct stretch *stretch, struct fields fields)
{
    struct sample_record wait;
    sample_record_get(&fields, &wait);
    uint64_t end_ns = wait.when + wait.weight;
    end_ns = end_ns < stretch->end_ns ? end_ns : stretch->end_ns;
    wait.when = wait.when > stretch->to->start_ns ? wait.when : stretch->to->start_ns;
    wait.weight = end_ns - wait.when;
    const size_t frames_size = fields_left(&fields);
    if (end_ns <= wait.when || frames_size > sizeof stretch->fields - sample_record_max_size)
        return;
    add_first_states(stretch);
    uint8_t *frames = memcpy(sample_record_put(stretch->fields, &wait), fields.next, frames_size);
    sample_file_add(stretch->to, RECORD_BLOCKED_SAMPLE, end_ns, stretch->fields,
                    frames + frames_size);
}

static void take_record(struct stretch *stretch, struct record record)
{
    const uint64_t first_field = record_first_field(record.fields);
    struct task_name_record naming;
    if (record.type == RECORD_NAME || record.type == RECORD_CORE) {
        stretch->names_size += fields_left(&record.fields);
        sample_file_add(stretch->to, record.type, 0, record.fields.next, record.fields.end);
    } else if (record.type == RECORD_TASK_NAME && task_name_record_get(&record.fields, &naming)) {
        task_of(stretch, naming.task)->name = naming.name;
    } else if (!record_has_trait(record.type, TRAIT_OBSERVED) || first_field > stretch->end_ns) {
        return;
    } else if (record.type == RECORD_SWITCH) {
        take_switch(stretch, record.fields);
    } else if (record.type == RECORD_BLOCKED_SAMPLE) {
        take_wait(stretch, record.fields);
    } else if (first_field >= stretch->to->start_ns) {
        add_first_states(stretch);
        sample_file_add(stretch->to, record.type, first_field, record.fields.next,
                        record.fields.end);
    }
}

/* A wait is written at its end, so the rest of the file is read too. */
static int take_blocks(struct stretch *stretch, struct os_file *from)
{
    struct block_header header;
    for (uint64_t offset = sizeof(struct file_header); offset < from->size; offset += header.size) {
        int error = os_file_read(from, offset, &header, sizeof header);
        offset += sizeof header;
        if (!error)
            error = header.size > sizeof stretch->payload
                        ? EIO
                        : os_file_read(from, offset, stretch->payload, header.size);
        if (error)
            return error;
        struct fields in = block_contents(&header, stretch->payload);
        uint64_t ticks = 0;
        for (struct record record = {0}; get_record(&in, &ticks, &record);)
            take_record(stretch, record);
    }
    return 0;
}

/* Leaves out the threads that are gone, and the processes that have no other. */
static void add_task_names(struct stretch *stretch)
{
    for (MAP_EACH(copied_task, task, &stretch->tasks))
        if ((uint32_t)task->entry.number && !task->is_gone)
            task_of(stretch, task->entry.number >> 32 << 32)->has_threads = true;
    for (MAP_EACH(copied_task, task, &stretch->tasks)) {
        FIELDS_ENCODE(naming, task_name_record, task->entry.number, task->name);
        if (task->name && ((uint32_t)task->entry.number ? !task->is_gone : task->has_threads))
            sample_file_add(stretch->to, RECORD_TASK_NAME, 0, naming.bytes,
                            naming.bytes + naming.size);
    }
}

uint64_t stretch_copy(struct sample_file *from, struct sample_file *to, uint64_t end_ns)
{
    struct stretch *stretch = allocated(calloc(1, sizeof *stretch));
    stretch->to = to;
    stretch->end_ns = end_ns;
    const int error = take_blocks(stretch, &from->file);
    to->error = to->error ? to->error : error;
    add_first_states(stretch);
    if (end_ns != UINT64_MAX)
        add_last_states(stretch);
    add_task_names(stretch);
    const uint64_t names_size = stretch->names_size;
    map_clear(&stretch->tasks);
    free(stretch);
    return names_size;
}
