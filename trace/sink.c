/* Announcements, series and the counts of losses. */
#include "trace/sink.h"

#include "trace/catalog/names.h"

#include <stdio.h>

struct loss_tally {
    struct map_entry entry; /* by process and cause */
    uint64_t count;
};

void sink_start(struct sink *sink, const struct trace_visitor *visitor, void *context)
{
    sink->visitor = visitor;
    sink->context = context;
    sink->read_number++;
    sink->arrows = 0;
    map_clear(&sink->losses);
}

void sink_free(struct sink *sink)
{
    map_clear(&sink->losses);
    map_clear(&sink->texts);
}

bool sink_must_announce(const struct sink *sink, uint64_t *announced_in, uint32_t *index,
                        uint32_t *count)
{
    if (*announced_in == sink->read_number)
        return false;
    if (*announced_in == 0)
        *index = (*count)++;
    *announced_in = sink->read_number;
    return true;
}

void sink_announce_process(struct sink *sink, struct process_entry *process)
{
    if (sink_must_announce(sink, &process->announced_in, &process->info.index, &sink->processes))
        DELIVER(sink, process, &process->info);
}

void sink_announce_thread(struct sink *sink, struct thread_entry *thread)
{
    if (sink_must_announce(sink, &thread->announced_in, &thread->info.index, &sink->threads))
        DELIVER(sink, thread, &thread->info);
}

void sink_announce_queue(struct sink *sink, struct queue_entry *queue)
{
    if (sink_must_announce(sink, &queue->announced_in, &queue->info.index, &sink->queues))
        DELIVER(sink, queue, &queue->info);
}

const char *sink_keep_text(struct sink *sink, const char *text)
{
    const struct map_entry *kept = map_get_named(&sink->texts, 0, text, sizeof *kept);
    return check_memory(sink->errors, kept) ? kept->name : "";
}

struct event_series *series_get(struct sink *sink, struct map *map, const struct source *source,
                                const char *name, unsigned kind)
{
    return map_get_or_fail(map, source->process, hash_word(text_hash(name), kind),
                           sizeof(struct event_series), sink->errors);
}

void losses_add(struct sink *sink, const struct trace_process *process, uint64_t cause,
                uint64_t count)
{
    struct loss_tally *tally =
        count ? map_get_or_fail(&sink->losses, process, cause, sizeof *tally, sink->errors) : NULL;
    if (tally)
        tally->count = add_saturating(tally->count, count);
}

uint64_t losses_so_far(const struct sink *sink, const struct trace_process *process, unsigned cause)
{
    const struct loss_tally *tally = map_find(&sink->losses, process, cause);
    return tally ? tally->count : 0;
}

void loss_deliver(struct sink *sink, const struct trace_process *process, unsigned cause,
                  uint64_t count)
{
    static const struct {
        const char *name, *meaning;
    } causes[LOSS_CAUSE_LIMIT] = {
#define LOSS_TEXT(number, constant, name, meaning) [number] = {name, meaning},
        LOSS_CAUSES(LOSS_TEXT)
#undef LOSS_TEXT
    };
    struct trace_loss loss = {process, causes[cause].name, causes[cause].meaning, count};
    if (!loss.cause) {
        char name[sizeof "cause_4294967295"];
        snprintf(name, sizeof name, "cause_%u", cause);
        loss.cause = sink_keep_text(sink, name);
        loss.meaning = "a cause that only a newer version of gpuzone knows";
    }
    DELIVER(sink, loss, &loss);
}

void loss_count(struct sink *sink, const struct source *source, uint8_t cause)
{
    /* GPU work that hangs at the end of a growing trace may yet finish. */
    if (!source->live || cause != LOSS_NEVER_FINISHED)
        losses_add(sink, source->process, cause, 1);
}

void loss_count_unmatched(struct sink *sink, const struct source *source, uint8_t cause)
{
    /* The size limit stops each thread at a time of its own, so the begin may be lost to it. */
    if (!source->is_snapshot && !source->live && !source->pauses.count)
        loss_count(sink, source,
                   map_find(&source->loss_totals, NULL, LOSS_MAX_SIZE) ? LOSS_MAX_SIZE : cause);
}

void loss_count_malformed(struct sink *sink, const struct stream *stream)
{
    stream_warn_of_malformed(stream, sink->errors);
    loss_count(sink, stream->source, LOSS_DAMAGED);
}
