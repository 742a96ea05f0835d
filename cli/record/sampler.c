/* Writes the sampler's events as a trace of their own, whose ticks are ns of the monotonic clock.
 * It speaks for the program's process, so that the sampler is no process in the joined trace.
 *
 * Each event tells its own time in a field, so the events' stream stays at the start. Thus it ends
 * before any stream of the program's main thread begins, and the two share a track. */
#include "cli/record/sampler.h"

#include "cli/common/messages.h"
#include "format/block_builder.h"
#include "format/codec.h"
#include "format/losses.h"
#include "os/clocks.h"
#include "os/command/files.h"
#include "os/command/processes.h"
#include "os/command/sampler.h"
#include "os/process.h"

#include <errno.h>

enum { BLOCK_SIZE = BLOCK_BUFFER_SIZE(65536), MAX_NAMES = 1 << 20 };
_Static_assert(OS_STACK_MAX_DEPTH <= STACK_MAX_DEPTH, "a sample's frames fit its record");

/* What may still be written once the limit is seen: both blocks, and one that ends the trace. */
#define CLOSING_SIZE ((uint64_t)3 * BLOCK_SIZE)

static struct {
    FILE *file;
    int error; /* the first */
    uint64_t size, max_size;
    uint64_t start_ns;             /* 0: the sampler is not open */
    struct process_record process; /* written last, when it is known which program it became */
    struct map names;              /* by the hash of their text; an id is the index plus 1 */
    uint64_t losses[LOSS_CAUSE_LIMIT];
    struct block_builder definitions, events;
    uint8_t definitions_buffer[BLOCK_SIZE], events_buffer[BLOCK_SIZE];
    /* Of the record at hand. */
    uint8_t
        fields[sample_record_max_size + STACK_MAX_DEPTH * sample_frame_max_size + NAME_MAX_SIZE];
} out;

/* Encodes a record's fields into out.fields, and gives their end. */
#define FIELDS(layout, ...) layout##_put(out.fields, &(struct layout){__VA_ARGS__})

/* `earlier` is NULL, or a builder whose records must precede these in the file. */
static int write_bytes(void *earlier, const void *bytes, size_t size)
{
    if (earlier)
        block_builder_finish(earlier);
    if (!out.error && fwrite(bytes, 1, size, out.file) != size)
        out.error = errno;
    out.size += size;
    return out.error;
}

static void append(struct block_builder *stream, enum record_type type, uint64_t ticks,
                   const uint8_t *end)
{
    block_builder_add_typed(stream, type, ticks, out.fields, (size_t)(end - out.fields));
}

static bool is_full(void)
{
    return out.size + CLOSING_SIZE > out.max_size;
}

/* Adds the record at hand to its stream, unless the trace is at its limit. */
static void add(enum record_type type, const uint8_t *end)
{
    const bool is_event = record_has_trait(type, TRAIT_OBSERVED);
    if (is_full())
        out.losses[LOSS_MAX_SIZE] += is_event;
    else
        append(is_event ? &out.events : &out.definitions, type, out.start_ns, end);
}

static uint32_t name_id(const char *text)
{
    if (!text)
        return 0;
    size_t size = strlen(text);
    const uint64_t hash = hash_bytes(0, text, size);
    struct map_entry *name = map_find(&out.names, NULL, hash);
    if (name)
        return name->index + 1;
    if (map_count(&out.names) == MAX_NAMES) {
        out.losses[LOSS_TOO_MANY_NAMES]++;
        return 0;
    }
    if (size > NAME_MAX_SIZE) {
        out.losses[LOSS_NAME_TRUNCATED]++;
        size = NAME_MAX_SIZE;
    }
    name = allocated(map_get(&out.names, NULL, hash, sizeof *name));
    add(RECORD_NAME, FIELDS(name_record, name->index + 1, fields_of(text, size)));
    return name->index + 1;
}

static void add_task_name(uint32_t pid, uint32_t tid, uint32_t name)
{
    if (!name)
        return;
    add(RECORD_TASK_NAME, FIELDS(task_name_record, (uint64_t)pid << 32 | tid, name));
    if (pid == out.process.pid && !tid && !is_full())
        out.process.name = name;
}

static void add_core(uint32_t core, uint64_t package, uint64_t die, uint64_t physical_core)
{
    add(RECORD_CORE, FIELDS(core_record, core, package, die, physical_core));
}

static void add_sample(struct os_moment at, const struct os_sample *sample)
{
    const uint32_t kind = name_id(sample->kind), unit = name_id(sample->unit);
    uint8_t *end = FIELDS(sample_record, at.ns, at.pid, at.tid, at.core, kind, unit, sample->weight,
                          sample->frame_count);
    for (size_t i = 0; i < sample->frame_count; i++) {
        const struct os_stack_frame *frame = &sample->frames[i];
        end = sample_frame_put(end,
                               &(struct sample_frame){frame->function, frame->module, frame->file,
                                                      frame->line, sample->address});
    }
    add(RECORD_SAMPLE, end);
}

static void add_switch(struct os_moment at, enum os_switch kind)
{
    static const enum task_state states[] = {[OS_SWITCH_PREEMPTED] = TASK_RUNNABLE,
                                             [OS_SWITCH_SLEEPING] = TASK_SLEEPING,
                                             [OS_SWITCH_EXITED] = TASK_EXITED};
    if (kind == OS_SWITCH_IN)
        add(RECORD_SWITCH,
            FIELDS(switch_record, at.ns, at.core, 0, 0, TASK_UNKNOWN, at.pid, at.tid));
    else
        add(RECORD_SWITCH,
            FIELDS(switch_record, at.ns, at.core, at.pid, at.tid, states[kind], 0, 0));
}

static void add_wakeup(struct os_moment waker, uint32_t pid, uint32_t tid)
{
    add(RECORD_WAKEUP, FIELDS(wakeup_record, waker.ns, waker.core, waker.pid, waker.tid, pid, tid));
}

static void add_reading(const struct os_meter_reading *reading)
{
    const uint32_t domain = name_id(reading->domain);
    if (reading->domain)
        add(RECORD_POWER, FIELDS(power_record, reading->ns, domain, reading->value));
    else
        add(RECORD_LOAD, FIELDS(load_record, reading->ns, reading->core, reading->value));
}

static void add_loss(enum os_sampler_loss loss, uint64_t count)
{
    static const enum loss_cause causes[] = {[OS_LOST_SAMPLES] = LOSS_SAMPLES_DROPPED,
                                             [OS_LOST_OTHER_EVENTS] = LOSS_SYSTEM_EVENTS_DROPPED,
                                             [OS_SAMPLING_THROTTLED] = LOSS_SAMPLING_THROTTLED};
    out.losses[causes[loss]] += count;
}

static void define_clock(uint64_t ns)
{
    append(&out.definitions, RECORD_HOST_CLOCK, ns, FIELDS(host_clock_record, ns, 0));
}

static void trace_begin(int program, const char *name)
{
    const uint64_t source = os_random();
    out.process.pid = (uint32_t)program;
    out.definitions = (struct block_builder){.header.source = source,
                                             .buffer = {out.definitions_buffer, BLOCK_SIZE},
                                             .write = write_bytes};
    out.events = (struct block_builder){
        .header = {.source = source, .stream = 1, .tid = out.process.pid, .kind = STREAM_THREAD},
        .buffer = {out.events_buffer, BLOCK_SIZE},
        .write = write_bytes,
        .context = &out.definitions};
    write_bytes(NULL, &(struct file_header)FILE_HEADER_INIT, sizeof(struct file_header));
    define_clock(out.start_ns);
    define_clock((uint64_t)os_monotonic_ns());

    char text[256];
    os_host_name(text, sizeof text);
    out.process.host = name_id(text);
    os_boot_id(text, sizeof text);
    out.process.boot_id = name_id(text);
    out.process.session = name_id(getenv("GPUZONE_NAME"));
    out.process.name = is_full() ? 0 : name_id(name);
    out.process.instance = os_child_instance(program);
}

static void trace_end(uint64_t end_ns)
{
    append(&out.events, RECORD_STREAM_END, out.start_ns, out.fields);
    block_builder_finish(&out.events);
    out.process.realtime_offset_ns = os_realtime_ns() - os_monotonic_ns();
    out.process.boottime_offset_ns = os_boottime_ns() - os_monotonic_ns();
    append(&out.definitions, RECORD_PROCESS, out.start_ns,
           process_record_put(out.fields, &out.process));
    define_clock(end_ns);
    for (size_t cause = 0; cause < COUNT_OF(out.losses); cause++) {
        if (out.losses[cause])
            append(&out.definitions, RECORD_LOSS, end_ns,
                   FIELDS(loss_record, cause, out.losses[cause]));
    }
    append(&out.definitions, RECORD_STREAM_END, end_ns, out.fields);
    block_builder_finish(&out.definitions);
    map_clear(&out.names);
}

static void say_refusals(struct text_list *refusals)
{
    for (size_t i = 0; i < refusals->count; i++)
        say("no %s", refusals->items[i]);
    text_list_free(refusals);
}

bool sampler_try(unsigned hz)
{
    struct text_list refusals = {0};
    const bool has_stacks = os_sampler_try(hz, &refusals);
    say_refusals(&refusals);
    return has_stacks;
}

void sampler_open(unsigned hz)
{
    struct text_list refusals = {0};
    out.start_ns = os_sampler_open(hz, &refusals);
    say_refusals(&refusals);
}

void sampler_start(const char *folder, int program, const char *name, uint64_t max_size)
{
    static const struct os_system_visitor visitor = {name_id,     add_task_name, add_core,
                                                     add_sample,  add_switch,    add_wakeup,
                                                     add_reading, add_loss};
    if (!out.start_ns)
        return;
    const char *path = PATH_OF("%s/samples.gpuz", folder);
    if (!(out.file = os_open(path, "wx"))) {
        say("warning: no samples: cannot write %s: %s", path, strerror(errno));
        return;
    }
    out.max_size = max_size;
    trace_begin(program, name);
    const char *failure = os_sampler_start(&visitor);
    if (failure)
        say("warning: call stacks will have one frame only: %s", failure);
}

bool sampler_close(void)
{
    if (!out.start_ns)
        return true;
    const uint64_t end_ns = os_sampler_close();
    if (!out.file)
        return false;
    trace_end(end_ns);
    const int error = fclose(out.file) != 0 && !out.error ? errno : out.error;
    if (error)
        say("warning: the samples end early, as they could not be written: %s", strerror(error));
    return !error;
}
