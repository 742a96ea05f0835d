/* The start of a snapshot's window, and the test for a hang at its end. */
#include "trace/snapshots.h"

#include "trace/catalog/names.h"

#include <ctype.h>

/* A hitch's snapshot is taken a second after it. This is well over that, since the next frame may
 * be slow too. */
#define SHORTEST_HANG_NS INT64_C(1500000000)

struct open_frame {
    struct map_entry entry; /* by source and name */
    uint64_t ticks;         /* when the series' open frame began, or 0 */
};

void snapshot_note_frame(struct map *open_frames, struct source *source, struct record *record,
                         struct error_log *errors)
{
    if (record->type != RECORD_FRAME && record->type != RECORD_FRAME_BEGIN &&
        record->type != RECORD_FRAME_END)
        return;
    struct frame_record frame;
    frame_record_get(&record->fields, &frame);
    struct open_frame *open =
        map_get_or_fail(open_frames, source, frame.name, sizeof *open, errors);
    if (!open)
        return;
    const char *text = name_text(source, frame.name, "");
    const bool is_main = strcmp(text, "frame") == 0 || strcmp(text, "present") == 0;
    uint64_t *first_ticks = is_main ? &source->main_frame_ticks : &source->other_frame_ticks;
    if (open->ticks && (!*first_ticks || open->ticks < *first_ticks))
        *first_ticks = open->ticks;
    open->ticks = record->type == RECORD_FRAME_END ? 0 : record->ticks;
}

/* The OpenGL layer has zones only for the calls that can block: on the GPU, or on the compiler. */
static bool may_wait_for_opengl(const char *name)
{
    const char *call = name + (name[0] == 'e');
    return strncmp(call, "gl", 2) == 0 && isupper((unsigned char)call[2]) &&
           !strstr(call, "Shader") && !strstr(call, "Program");
}

void snapshot_note_open_zones(struct source *source, const struct trace_cpu_zone *innermost)
{
    for (const struct trace_cpu_zone *open = innermost; open; open = open->parent) {
        if (may_wait_for_opengl(open->zone.name))
            source->opengl_wait_ns =
                later(source->opengl_wait_ns, source->end_ns - open->zone.start_ns);
    }
}

bool snapshot_shows_hang(const struct stream *queue, uint64_t pending_since_ticks,
                         int64_t longest_ns)
{
    const struct source *source = queue->source;
    const int64_t limit_ns = later(SHORTEST_HANG_NS, 2 * longest_ns);
    /* OpenGL's results are read only in the program's calls, so a pause leaves them pending too. */
    if (queue->queue->needs_flush && source->opengl_wait_ns <= limit_ns)
        return false;
    return source->end_ns - source_ns(source, pending_since_ticks) > limit_ns;
}
