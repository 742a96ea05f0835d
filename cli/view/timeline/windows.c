/* Unlike the commands' windows, these are not widened to the frames that they reach into: a bar
 * needs only its own two ends. */
#include "cli/view/timeline/windows.h"

#include "trace/window/overview.h"
#include "trace/window/view.h"

/* Each choice needs a fresh one. */
static struct trace_index *seekable_index(struct recording *recording)
{
    struct trace_index *index = recording_index(recording);
    return index && view_can_seek(index) ? index : NULL;
}

bool window_can_seek(struct recording *recording)
{
    return seekable_index(recording);
}

static struct input *open_choice(struct recording *recording, struct trace_index *index,
                                 const struct choice *choice)
{
    struct trace *copy =
        pieces_choose(index, choice) ? view_open(index, choice, &(struct trace_error){0}) : NULL;
    return copy ? recording_input_of(recording, copy, choice->from_ns, choice->to_ns) : NULL;
}

static bool has_paired_records(const struct trace_index *index)
{
    const uint64_t types = summary_type_bit(RECORD_MEMORY) | summary_type_bit(RECORD_LOCK) |
                           summary_type_bit(RECORD_SLICE_BEGIN);
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        if (stream->types & types)
            return true;
    return false;
}

struct input *window_open(struct recording *recording, struct time_range range, uint64_t most_bytes,
                          enum window_form *form)
{
    for (*form = WINDOW_WHOLE;; *form = WINDOW_LEAN) {
        struct trace_index *index = seekable_index(recording);
        if (!index)
            return NULL;
        struct choice choice = view_choice(index, range.from_ns, range.to_ns);
        choice.most_bytes = UINT64_MAX;
        choice.most_record_bytes = most_bytes;
        choice.is_lean = *form == WINDOW_LEAN || !has_paired_records(index);
        struct input *input = open_choice(recording, index, &choice);
        if (input || choice.is_lean)
            return input;
    }
}

struct input *window_open_rough(struct recording *recording, struct time_range range,
                                int64_t resolution_ns)
{
    struct trace_index *index = seekable_index(recording);
    if (!index)
        return NULL;
    const struct choice choice = overview_choice(index, range.from_ns, range.to_ns, resolution_ns);
    return open_choice(recording, index, &choice);
}
