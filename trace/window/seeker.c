/* Decides when seeking pays, and widens a window until it holds all that it depends on. */
#include "trace/window/seeker.h"

#include "os/command/files.h"
#include "trace/window/view.h"

#define LEAST_FILE_SIZE ((uint64_t)128 * 1024)

struct trace_seeker {
    struct trace_index index;
};

struct trace_seeker *trace_seeker_open(const char *path, trace_warning_fn *warn, void *warn_context)
{
    struct trace_seeker *seeker =
        os_path_status(path).size < LEAST_FILE_SIZE ? NULL : malloc(sizeof *seeker);
    if (!seeker)
        return NULL;
    struct trace_index *index = &seeker->index;
    view_index_open(index, path, warn, warn_context, &(struct trace_error){0});
    if (index->trace && index->unsummarized_bytes < index->trace->file.size / 4) {
        index_complete(index);
        if (view_can_seek(index))
            return seeker;
    }
    trace_seeker_close(seeker);
    return NULL;
}

void trace_seeker_close(struct trace_seeker *seeker)
{
    if (seeker)
        view_index_close(&seeker->index);
    free(seeker);
}

static struct trace *open_choice(struct trace_seeker *seeker, const struct choice *choice)
{
    return pieces_choose(&seeker->index, choice)
               ? view_open(&seeker->index, choice, &(struct trace_error){0})
               : NULL;
}

struct trace *trace_seeker_outline(struct trace_seeker *seeker, int64_t from_ns, int64_t to_ns)
{
    struct choice choice = view_choice(&seeker->index, from_ns, to_ns);
    choice.is_outline = true;
    return open_choice(seeker, &choice);
}

/* An event that crosses an edge is whole, but what lies within it may not be. So the first try
 * finds the frames, the second what crosses their edges, and the third holds that. */
struct trace *trace_seeker_window(struct trace_seeker *seeker, int64_t from_ns, int64_t to_ns,
                                  uint32_t pid)
{
    enum { MOST_TRIES = 3 };
    struct choice choice =
        view_choice(&seeker->index, clamp_offset_ns(from_ns), clamp_offset_ns(to_ns));
    for (int tries = 1;; tries++) {
        struct trace *trace = open_choice(seeker, &choice);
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
