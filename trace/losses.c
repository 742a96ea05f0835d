/* Adds up losses by process and cause. */
#include "trace/losses.h"

#include "trace/cuts.h"
#include "trace/scan.h"

#include <stdio.h>

struct loss {
    struct map_entry entry; /* by source (totals) or process (a reading's), and cause */
    uint64_t count;
};

static const struct {
    const char *name;
    const char *meaning;
} causes[LOSS_CAUSE_LIMIT] = {
#define LOSS_TEXT(number, constant, name, meaning) [number] = {name, meaning},
    LOSS_CAUSES(LOSS_TEXT)
#undef LOSS_TEXT
};

void loss_total_define(struct trace *trace, const struct source *source, struct fields *in)
{
    uint64_t cause = get_uint(in);
    uint64_t total = get_uint(in);
    in->overrun |= loss_cause_of(cause) != cause;
    if (in->overrun)
        return;
    struct loss *loss = map_get(&trace->loss_totals, source, cause, sizeof *loss, &trace->report);
    if (loss && total > loss->count)
        loss->count = total;
}

static void add_losses(struct reading *reading, const struct trace_process *process, uint64_t cause,
                       uint64_t count)
{
    if (count == 0)
        return;
    struct loss *loss = map_get(&reading->losses, process, cause, sizeof *loss, reading->report);
    if (loss)
        loss->count = add_saturating(loss->count, count);
}

void loss_count(struct reading *reading, const struct source *source, uint8_t cause)
{
    add_losses(reading, source->process, cause, 1);
}

void loss_count_unmatched(struct reading *reading, const struct source *source, uint8_t cause)
{
    if (source->is_snapshot)
        return;
    /* The size limit cuts each thread off at a time of its own, and another's begin with it. */
    const bool is_cut_off = map_find(&reading->trace->loss_totals, source, LOSS_MAX_SIZE);
    loss_count(reading, source, is_cut_off ? LOSS_MAX_SIZE : cause);
}

void warn_of_malformed(struct reading *reading, const struct stream *stream)
{
    if (!stream->source->warned_of_malformed)
        warn_of_damage(reading->trace, stream, "malformed");
    stream->source->warned_of_malformed = true;
}

void loss_count_malformed(struct reading *reading, const struct stream *stream)
{
    warn_of_malformed(reading, stream);
    loss_count(reading, stream->source, LOSS_DAMAGED);
}

/* The name of a cause from a newer recorder, kept for as long as the trace. */
struct cause_name {
    struct map_entry entry; /* by cause */
    char text[16];
};

static void deliver_loss(struct reading *reading, const struct trace_process *process,
                         unsigned cause, uint64_t count)
{
    struct trace_loss loss = {process, causes[cause].name, causes[cause].meaning, count};
    if (!loss.cause) {
        struct cause_name *name =
            map_get(&reading->trace->cause_names, NULL, cause, sizeof *name, reading->report);
        if (!name)
            return;
        snprintf(name->text, sizeof name->text, "cause_%u", cause);
        loss.cause = name->text;
        loss.meaning = "a cause that only a newer version of gpuzone knows";
    }
    DELIVER(reading, loss, &loss);
}

static void deliver_process_losses(struct reading *reading, const struct trace_process *process)
{
    for (unsigned cause = 1; cause < LOSS_CAUSE_LIMIT; cause++) {
        const struct loss *loss = map_find(&reading->losses, process, cause);
        const uint64_t count =
            cut_loss_count(reading->trace, process, cause, loss ? loss->count : 0);
        if (count)
            deliver_loss(reading, process, cause, count);
    }
}

void losses_deliver(struct reading *reading)
{
    const struct trace *trace = reading->trace;
    for (MAP_EACH(loss, total, &trace->loss_totals)) {
        const struct source *source = total->entry.key.owner;
        add_losses(reading, source->process, total->entry.key.number, total->count);
    }
    for (MAP_EACH(source, source, &trace->sources)) {
        add_losses(reading, source->process, LOSS_DAMAGED, source->damage);
        add_losses(reading, source->process, LOSS_INVALID_TEXT, source->invalid_names);
    }
    add_losses(reading, NULL, LOSS_DAMAGED, add_saturating(trace->damage, trace->noted_damage));

    for (size_t i = 0; i < trace->recording_processes; i++)
        deliver_process_losses(reading, &trace->processes.items[i]->track);
    deliver_process_losses(reading, NULL);
}
