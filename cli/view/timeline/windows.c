/* Unlike the commands' windows, these are not widened to the frames that they reach into: a bar
 * needs only its own two ends. */
#include "cli/view/timeline/windows.h"

#include "trace/window/overview.h"
#include "trace/window/view.h"

/* Each choice needs a fresh one. */
static struct trace_index *seekable_index(struct open_recording *recording, int64_t from_ns)
{
    struct trace_index *index = recording_index(recording, from_ns);
    return index && view_can_seek(index) ? index : NULL;
}

uint64_t window_seekable_bytes(struct open_recording *recording)
{
    const struct trace_index *index = seekable_index(recording, INT64_MAX);
    return index ? (uint64_t)most_of((int64_t)index->trace->whole_size, 1) : 0;
}

static struct input *open_choice(struct open_recording *recording, struct trace_index *index,
                                 const struct choice *choice)
{
    struct trace *copy =
        pieces_choose(index, choice) ? view_open(index, choice, &(struct trace_error){0}) : NULL;
    return copy ? recording_input_of(recording, copy, choice->from_ns, choice->to_ns) : NULL;
}

static bool has_records(const struct trace_index *index, uint64_t types)
{
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        if (stream->types & types)
            return true;
    return false;
}

struct input *window_open(struct open_recording *recording, struct time_range range,
                          uint64_t most_bytes, enum window_form *form)
{
    *form = WINDOW_WHOLE;
    for (struct trace_index *index; (index = seekable_index(recording, range.from_ns));) {
        const bool has_memory =
            *form == WINDOW_WHOLE && has_records(index, summary_type_bit(RECORD_MEMORY));
        const bool has_pairs =
            *form != WINDOW_LEAN && has_records(index, summary_type_bit(RECORD_LOCK) |
                                                           summary_type_bit(RECORD_SLICE_BEGIN));
        struct choice choice = view_choice(index, range.from_ns, range.to_ns);
        choice.most_bytes = UINT64_MAX;
        choice.most_record_bytes = most_bytes;
        choice.is_lean = !has_memory && !has_pairs;
        index->omits_allocations = *form != WINDOW_WHOLE;
        struct input *input = open_choice(recording, index, &choice);
        if (input || choice.is_lean)
            return input;
        *form = has_memory ? WINDOW_WITHOUT_MEMORY : WINDOW_LEAN;
    }
    return NULL;
}

struct input *window_open_rough(struct open_recording *recording, struct time_range range,
                                int64_t resolution_ns)
{
    struct trace_index *index = seekable_index(recording, range.from_ns);
    if (!index)
        return NULL;
    const struct choice choice = overview_choice(index, range.from_ns, range.to_ns, resolution_ns);
    return open_choice(recording, index, &choice);
}
