/* The start of a snapshot's window, and the test for a hang at its end. */
#include "trace/snapshots.h"

#include "trace/names.h"

#include <ctype.h>

/* Well over the second after a hitch at which its snapshot is taken: the next frame may be slow
 * too.
 */
#define SHORTEST_HANG_NS INT64_C(1500000000)

struct first_mark {
    struct map_entry entry; /* by source and name */
    uint64_t ticks;         /* when the series' open frame began, or 0 */
};

void snapshot_note_frame(struct trace *trace, struct map *marks, struct source *source,
                         struct record *record)
{
    if (record->type != RECORD_FRAME && record->type != RECORD_FRAME_BEGIN &&
        record->type != RECORD_FRAME_END)
        return;
    const uint64_t name = get_uint(&record->fields);
    struct first_mark *mark = map_get(marks, source, name, sizeof *mark, &trace->report);
    if (!mark)
        return;
    const char *text = name_text(trace, source, name, "");
    const bool is_main = strcmp(text, "frame") == 0 || strcmp(text, "present") == 0;
    uint64_t *first_ticks = is_main ? &source->main_frame_ticks : &source->other_frame_ticks;
    if (mark->ticks && (!*first_ticks || mark->ticks < *first_ticks))
        *first_ticks = mark->ticks;
    mark->ticks = record->type == RECORD_FRAME_END ? 0 : record->ticks;
}

/* The layer has zones only for the calls that can block: on the GPU, or on the compiler. */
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
    if (queue->queue->holds_back && source->opengl_wait_ns <= limit_ns)
        return false;
    return source->end_ns - source_ns(source, pending_since_ticks) > limit_ns;
}
