/* Decides when seeking pays, and widens a window until it holds all that it depends on. */
#include "trace/window/seeker.h"

#include "trace/window/view.h"

#define LEAST_FILE_SIZE ((uint64_t)128 * 1024)

bool trace_seeker_open(struct trace_seeker *seeker, const struct trace_parts *parts,
                       trace_warning_fn *warn, void *warn_context)
{
    struct trace_error error;
    *seeker = (struct trace_seeker){0};
    if (trace_parts_size(parts) >= LEAST_FILE_SIZE)
        seeker->tree = index_tree_create(parts, warn, warn_context);
    if (seeker->tree && index_tree_extend(seeker->tree, &error) &&
        index_tree_is_summarized(seeker->tree))
        index_tree_open(seeker->tree, INT64_MIN, &seeker->index, &error);
    return index_is_worth_seeking(&seeker->index);
}

bool index_is_worth_seeking(const struct trace_index *index)
{
    return index->trace && index->trace->whole_size >= LEAST_FILE_SIZE && view_can_seek(index);
}

void trace_seeker_close(struct trace_seeker *seeker)
{
    view_index_close(&seeker->index);
    index_tree_destroy(seeker->tree);
}

static struct trace *open_choice(struct trace_index *index, const struct choice *choice)
{
    return pieces_choose(index, choice) ? view_open(index, choice, &(struct trace_error){0}) : NULL;
}

struct trace *index_outline(struct trace_index *index, int64_t from_ns, int64_t to_ns)
{
    struct choice choice = view_choice(index, from_ns, to_ns);
    choice.is_outline = true;
    return open_choice(index, &choice);
}

static void choose_from(piece_list *pieces, int64_t from_ns)
{
    for (size_t i = 0; i < pieces->count; i++)
        pieces->items[i].is_chosen |= piece_last_ns(&pieces->items[i]) >= from_ns;
}

struct trace *index_frames(struct trace_index *index, int64_t from_ns)
{
    const struct choice choice = {INT64_MIN, INT64_MIN, .is_outline = true,
                                  .most_bytes = UINT64_MAX};
    if (!pieces_choose(index, &choice))
        return NULL;
    do {
        for (MAP_EACH(indexed_stream, stream, &index->streams))
            if (stream->kind == STREAM_SHARED)
                choose_from(&stream->pieces, from_ns);
    } while (index_split(index) && !index->trace->errors.failed);
    return view_open(index, &choice, &(struct trace_error){0});
}

/* With this, the first try mostly serves for a stretch of many frames. */
static void add_margin(const struct trace_index *index, struct choice *choice)
{
    enum { LENGTH_PER_MARGIN = 16 };
    int64_t first_ns = MAX_NS, last_ns = 0;
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        const piece_list *pieces = &stream->pieces;
        if (pieces->count && piece_first_ns(pieces->items) < first_ns)
            first_ns = piece_first_ns(pieces->items);
        if (pieces->count)
            last_ns = later(last_ns, piece_last_ns(&pieces->items[pieces->count - 1]));
    }
    const int64_t length_ns =
        (choice->to_ns < last_ns ? choice->to_ns : last_ns) - later(choice->from_ns, first_ns);
    choice->from_ns -= later(0, length_ns) / LENGTH_PER_MARGIN;
    choice->to_ns += later(0, length_ns) / LENGTH_PER_MARGIN;
}

/* An event that crosses an edge is whole, but what lies within it may not be. So the first try
 * finds the frames, the second what crosses their edges, and the third holds that. */
struct trace *index_window(struct trace_index *index, int64_t from_ns, int64_t to_ns, uint32_t pid)
{
    enum { MOST_TRIES = 3 };
    struct choice choice = view_choice(index, clamp_offset_ns(from_ns), clamp_offset_ns(to_ns));
    add_margin(index, &choice);
    for (int tries = 1;; tries++) {
        struct trace *trace = open_choice(index, &choice);
        if (!trace || tries == MOST_TRIES)
            return trace;
        struct cut_needs needs = {trace, pid, from_ns, .to_ns = to_ns};
        needs_widen(&needs);
        needs_free(&needs);
        if (needs.from_ns >= choice.from_ns && needs.to_ns <= choice.to_ns)
            return trace;
        trace_close(trace);
        choice.from_ns = needs.from_ns < choice.from_ns ? needs.from_ns : choice.from_ns;
        choice.to_ns = later(needs.to_ns, choice.to_ns);
    }
}
