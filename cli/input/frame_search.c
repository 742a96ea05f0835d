/* Each outline shows runs of frames. The two runs that hold the range's ends are split further
 * until they are short. */
#include "cli/input/frame_search.h"

#include <string.h>

/* The neighbours spare the seeker a second try for its margin. */
enum { SPARE_FRAMES = 2, SHORT_RUN = 32, MOST_OUTLINES = 4 };

struct frame_run {
    uint64_t number; /* that it is to hold */
    uint64_t count;  /* 0 until it is found */
    int64_t start_ns, end_ns;
};

struct run_finder {
    const struct frame_search *search;
    struct frame_run ends[2];
    uint64_t last_number;
};

static bool note_run(void *context, const struct trace_frame *frame)
{
    struct run_finder *finder = context;
    if (frame->process->pid != finder->search->pid ||
        strcmp(frame->name, finder->search->series) != 0)
        return true;
    for (struct frame_run *run = finder->ends; run < finder->ends + 2; run++)
        if (!run->count && run->number > finder->last_number && run->number <= frame->number)
            *run = (struct frame_run){run->number, frame->number - finder->last_number,
                                      frame->start_ns, frame->end_ns};
    finder->last_number = frame->number;
    return true;
}

bool frame_search_range(struct trace_index *index, const struct frame_search *search,
                        struct time_range *range)
{
    static const struct trace_visitor visitor = {.frame = note_run};
    /* A frame begins where the one before it ends. */
    const uint64_t before = search->first > SPARE_FRAMES ? search->first - SPARE_FRAMES - 1 : 0;
    const uint64_t after =
        search->last < UINT64_MAX - SPARE_FRAMES ? search->last + SPARE_FRAMES : 0;
    struct time_range ends = {INT64_MIN, INT64_MIN};
    for (int outlines = 1;; outlines++) {
        struct run_finder finder = {search, .ends = {{.number = before}, {.number = after}}};
        const struct frame_run *first = &finder.ends[0], *last = &finder.ends[1];
        struct trace *outline = index_outline(index, ends.from_ns, ends.to_ns);
        const bool is_whole =
            outline && trace_read(outline, &visitor, &finder, &(struct trace_error){0});
        trace_close(outline);
        range->from_ns = first->count                  ? first->start_ns
                         : before > finder.last_number ? INT64_MAX
                                                       : INT64_MIN;
        range->to_ns = last->count ? last->end_ns : INT64_MAX;
        if (!is_whole || outlines == MOST_OUTLINES ||
            (first->count <= SHORT_RUN && last->count <= SHORT_RUN))
            return is_whole;
        ends = (struct time_range){first->count ? first->end_ns : INT64_MIN, range->to_ns};
    }
}
