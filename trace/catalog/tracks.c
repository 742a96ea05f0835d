/* Makes a track, and its ancestors, when an event first names it. */
#include "trace/catalog/tracks.h"

#include "trace/catalog/names.h"

#define MAX_TRACK_DEPTH 64u

/* Lists the definitions of a track and its ancestors, up to one that is made or closes a cycle. */
static size_t list_ancestry(const struct tracks *tracks, const struct source *source, uint64_t id,
                            const struct definition *ancestry[MAX_TRACK_DEPTH])
{
    size_t count = 0;
    for (const struct definition *each;
         id && count < MAX_TRACK_DEPTH && (each = map_find(tracks->definitions, source, id));
         id = each->track.parent) {
        for (size_t i = 0; i < count; i++) {
            if (ancestry[i] == each)
                return count;
        }
        ancestry[count++] = each;
        if (map_find(&tracks->defined, source, id))
            break;
    }
    return count;
}

struct track_entry *track_defined(struct tracks *tracks, const struct source *source, uint64_t id)
{
    const struct definition *ancestry[MAX_TRACK_DEPTH];
    struct track_entry *parent = NULL;
    for (size_t i = list_ancestry(tracks, source, id, ancestry); i-- > 0;) {
        const uint64_t own_id = ancestry[i]->entry.number;
        struct track_entry *track =
            map_get_or_fail(&tracks->defined, source, own_id, sizeof *track, tracks->sink->errors);
        if (track && !track->info.process) {
            track->parent = parent && parent->depth + 1 < MAX_TRACK_DEPTH ? parent : NULL;
            track->depth = track->parent ? parent->depth + 1 : 0;
            track->info = (struct trace_track){
                .process = source->process,
                .parent = track->parent ? &parent->info : NULL,
                .name = name_text(source, ancestry[i]->track.name, UNNAMED),
                .id = own_id,
            };
        }
        parent = track;
    }
    return parent;
}

struct track_entry *track_spare(struct tracks *tracks, const struct trace_process *process,
                                const char *name, uint64_t ordinal)
{
    const uint64_t key = hash_word(hash_word(0, text_hash(name)), ordinal);
    struct track_entry *track =
        map_get_or_fail(&tracks->spare, process, key, sizeof *track, tracks->sink->errors);
    if (track && !track->info.process)
        track->info = (struct trace_track){.process = process, .name = name};
    return track;
}

void track_announce(struct tracks *tracks, struct track_entry *track)
{
    if (!track || track->announced_in == tracks->sink->read_number)
        return;
    track_announce(tracks, track->parent);
    sink_must_announce(tracks->sink, &track->announced_in, &track->info.index,
                       &tracks->index_count);
    DELIVER(tracks->sink, track, &track->info);
}

void tracks_free(struct tracks *tracks)
{
    map_clear(&tracks->defined);
    map_clear(&tracks->spare);
}
