/* Keeps one site or stack frame for each that the lines name. */
#include "cli/input/jsonl/places.h"

#include "format/hash.h"

struct known_site {
    struct entry entry;
    struct trace_site site;
};

struct known_frame {
    struct entry entry;
    struct trace_stack_frame frame;
};

static const struct trace_site *site_with(struct json_events *events, struct trace_site site)
{
    const uint64_t place = hash_word(hash_word(hash_word(0, site.line), (uintptr_t)site.file),
                                     (uintptr_t)site.function);
    struct known_site *known = dictionary_get(&events->sites, place, site.name, sizeof *known);
    site.index = known->entry.index;
    site.name = known->entry.name;
    known->site = site;
    return &known->site;
}

const struct trace_site *site_of(struct line line, const char *name)
{
    return site_with(line.events,
                     (struct trace_site){0, name, kept_text(line, "file", ""),
                                         kept_text(line, "function", ""), id_of(line, "line")});
}

/* A lock's or an allocation's line gives only the name of the zone around it. That gets the first
 * place in the source that a zone of the name has. */
void note_zone_place(struct json_events *events, const struct trace_site *site)
{
    struct known_site *known = dictionary_get(&events->zone_places, 0, site->name, sizeof *known);
    if (!known->site.name || site->line < known->site.line ||
        (site->line == known->site.line && strcmp(site->file, known->site.file) < 0))
        known->site =
            (struct trace_site){0, known->entry.name, site->file, site->function, site->line};
}

const struct trace_site *zone_site_of(struct line line)
{
    if (!has_field(line, "zone"))
        return NULL;
    const struct trace_site nowhere = {0, text_or(line, "zone", ""), "", "", 0};
    const struct known_site *known = dictionary_find(&line.events->zone_places, 0, nowhere.name);
    return site_with(line.events, known ? known->site : nowhere);
}

const struct trace_site *lock_site_of(struct line line, const char *lock_name)
{
    const struct trace_site *site = site_of(line, lock_name);
    return site->file[0] ? site : NULL;
}

/* One for each function, and one for each line of it. */
static const struct trace_stack_frame *stack_frame_of(struct line line)
{
    struct dictionary *frames = &line.events->frames;
    struct trace_stack_frame frame = {.function = text_or(line, "function", NULL),
                                      .module = kept_text(line, "module", ""),
                                      .file = kept_text(line, "file", ""),
                                      .line = id_of(line, "line")};
    text_or(line, "address", "");
    uint64_t key = hash_word(0, (uintptr_t)frame.module);
    struct known_frame *known = dictionary_get(frames, key, frame.function, sizeof *known);
    frame.function = known->entry.name;
    frame.function_index = known->entry.index;
    key = hash_word(hash_word(key, (uintptr_t)frame.file), frame.line);
    known = dictionary_get(frames, key, frame.function, sizeof *known);
    frame.index = known->entry.index;
    known->frame = frame;
    return &known->frame;
}

struct trace_stack stack_of(struct line line)
{
    const size_t count = object_count(line, "stack");
    for (size_t i = 0; i < count; i++)
        *ARRAY_AT(line.events->stack, i) = stack_frame_of(object_at(line, "stack", i));
    return (struct trace_stack){line.events->stack.items, count};
}
