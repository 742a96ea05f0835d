/* Turns what the sampler sees into records. */
#include "cli/record/sampler.h"

#include "cli/common/messages.h"
#include "cli/record/capture.h"
#include "cli/record/samples/part.h"
#include "cli/record/samples/snapshot_queue.h"
#include "os/command/sampler.h"

_Static_assert(OS_STACK_MAX_DEPTH <= STACK_MAX_DEPTH, "a sample's frames fit its record");

static struct {
    uint64_t start_ns; /* 0: the sampler is not open */
    uint64_t end_ns;
    uint8_t fields[SAMPLE_FIELDS_SIZE]; /* of the record at hand */
} sampler;

/* Encodes a record's fields into sampler.fields, and gives their end. */
#define FIELDS(layout, ...) layout##_put(sampler.fields, &(struct layout){__VA_ARGS__})

static void add(enum record_type type, uint64_t ns, const uint8_t *end)
{
    part_add(type, ns, sampler.fields, end);
}

static void add_core(uint32_t core, uint64_t package, uint64_t die, uint64_t physical_core)
{
    add(RECORD_CORE, 0, FIELDS(core_record, core, package, die, physical_core));
}

static void add_sample(struct os_moment at, const struct os_sample *sample)
{
    const uint32_t kind = part_name_id(sample->kind), unit = part_name_id(sample->unit);
    uint8_t *end = FIELDS(sample_record, at.ns, at.pid, at.tid, at.core, kind, unit, sample->weight,
                          sample->frame_count);
    for (size_t i = 0; i < sample->frame_count; i++) {
        const struct os_stack_frame *frame = &sample->frames[i];
        end = sample_frame_put(end,
                               &(struct sample_frame){frame->function, frame->module, frame->file,
                                                      frame->line, sample->address});
    }
    if (strcmp(sample->kind, "blocked") == 0)
        add(RECORD_BLOCKED_SAMPLE, at.ns + sample->weight, end);
    else
        add(RECORD_SAMPLE, at.ns, end);
}

static void add_switch(struct os_moment at, enum os_switch kind)
{
    static const enum task_state states[] = {[OS_SWITCH_PREEMPTED] = TASK_RUNNABLE,
                                             [OS_SWITCH_SLEEPING] = TASK_SLEEPING,
                                             [OS_SWITCH_EXITED] = TASK_EXITED,
                                             [OS_SWITCH_UNOBSERVED] = TASK_UNOBSERVED};
    if (kind == OS_SWITCH_IN)
        add(RECORD_SWITCH, at.ns,
            FIELDS(switch_record, at.ns, at.core, 0, 0, TASK_UNKNOWN, at.pid, at.tid));
    else
        add(RECORD_SWITCH, at.ns,
            FIELDS(switch_record, at.ns, at.core, at.pid, at.tid, states[kind], 0, 0));
}

static void add_wakeup(struct os_moment waker, uint32_t pid, uint32_t tid)
{
    add(RECORD_WAKEUP, waker.ns,
        FIELDS(wakeup_record, waker.ns, waker.core, waker.pid, waker.tid, pid, tid));
}

static void add_reading(const struct os_meter_reading *reading)
{
    const uint32_t domain = part_name_id(reading->domain);
    if (reading->domain)
        add(RECORD_POWER, reading->ns, FIELDS(power_record, reading->ns, domain, reading->value));
    else
        add(RECORD_LOAD, reading->ns,
            FIELDS(load_record, reading->ns, reading->core, reading->value));
}

static void add_loss(enum os_sampler_loss loss, uint64_t count)
{
    static const enum loss_cause causes[] = {[OS_LOST_SAMPLES] = LOSS_SAMPLES_DROPPED,
                                             [OS_LOST_OTHER_EVENTS] = LOSS_SYSTEM_EVENTS_DROPPED,
                                             [OS_SAMPLING_THROTTLED] = LOSS_SAMPLING_THROTTLED};
    part_count_loss(causes[loss], count);
}

static void advance(uint64_t ns, bool is_paused)
{
    part_advance(ns, is_paused, os_sampler_deliver_waits);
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

void sampler_prepare(void)
{
    snapshot_queue_open();
}

void sampler_open(unsigned hz)
{
    struct text_list refusals = {0};
    sampler.start_ns = os_sampler_open(hz, &refusals);
    say_refusals(&refusals);
}

void sampler_start(const char *folder, int program, const char *name)
{
    static const struct os_system_visitor visitor = {
        part_name_id, part_name_task, add_core, add_sample, add_switch,
        add_wakeup,   add_reading,    add_loss, advance,    capture_of_record_is_paused};
    if (!sampler.start_ns || !part_open(folder, program, name, sampler.start_ns))
        return;
    const char *failure = os_sampler_start(&visitor);
    if (failure)
        say("warning: call stacks will have one frame only: %s", failure);
}

void sampler_stop(void)
{
    struct text_list refusals = {0};
    if (sampler.start_ns)
        sampler.end_ns = os_sampler_close(&refusals);
    say_refusals(&refusals);
}

bool sampler_close(void)
{
    return !sampler.start_ns || part_close(sampler.end_ns);
}
