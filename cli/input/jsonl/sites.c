/* Keeps one site or stack frame for each that the lines of JSON Lines name. */
#include "cli/input/jsonl/sites.h"

#include "format/hash.h"

struct known_site {
    struct map_entry entry;
    struct trace_site site;
};

struct known_frame {
    struct map_entry entry;
    struct trace_stack_frame frame;
};

/* Equal texts of line_text() have one address, so that stands for them in a key. */
static const struct trace_site *keep_site(struct jsonl_sites *sites, struct trace_site site)
{
    const uint64_t location = hash_word(hash_word(hash_word(0, site.line), (uintptr_t)site.file),
                                        (uintptr_t)site.function);
    struct known_site *known = map_named(&sites->sites, location, site.name, sizeof *known);
    site.index = known->entry.index;
    site.name = known->entry.name;
    known->site = site;
    return &known->site;
}

const struct trace_site *jsonl_sites_get(struct jsonl_sites *sites, struct jsonl_line line,
                                         const char *name)
{
    return keep_site(sites, (struct trace_site){0, name, line_text(line, "file", ""),
                                                line_text(line, "function", ""),
                                                line_id(line, "line", 0)});
}

const struct trace_site *jsonl_sites_get_located(struct jsonl_sites *sites, struct jsonl_line line,
                                                 const char *name)
{
    const struct trace_site *site = jsonl_sites_get(sites, line, name);
    return site->file[0] ? site : NULL;
}

void jsonl_sites_note_zone(struct jsonl_sites *sites, const struct trace_site *site)
{
    struct known_site *known = map_named(&sites->zone_locations, 0, site->name, sizeof *known);
    if (!known->site.name || site->line < known->site.line ||
        (site->line == known->site.line && strcmp(site->file, known->site.file) < 0))
        known->site =
            (struct trace_site){0, known->entry.name, site->file, site->function, site->line};
}

const struct trace_site *jsonl_sites_get_zone(struct jsonl_sites *sites, struct jsonl_line line,
                                              const char *key)
{
    if (!line_has(line, key))
        return NULL;
    const struct trace_site nowhere = {0, line_brief_text(line, key, ""), "", "", 0};
    const struct known_site *known = map_find_named(&sites->zone_locations, 0, nowhere.name);
    return keep_site(sites, known ? known->site : nowhere);
}

/* The map has an entry for each function, and one for each line of it. */
static const struct trace_stack_frame *keep_frame(struct map *frames, struct jsonl_line line)
{
    struct trace_stack_frame frame = {.function = line_brief_text(line, "function", NULL),
                                      .module = line_text(line, "module", ""),
                                      .file = line_text(line, "file", ""),
                                      .line = line_id(line, "line", 0)};
    line_brief_text(line, "address", "");
    uint64_t key = hash_word(0, (uintptr_t)frame.module);
    struct known_frame *known = map_named(frames, key, frame.function, sizeof *known);
    frame.function = known->entry.name;
    frame.function_index = known->entry.index;
    key = hash_word(hash_word(key, (uintptr_t)frame.file), frame.line);
    known = map_named(frames, key, frame.function, sizeof *known);
    frame.index = known->entry.index;
    known->frame = frame;
    return &known->frame;
}

struct trace_stack jsonl_sites_get_stack(struct jsonl_sites *sites, struct jsonl_line line,
                                         const char *key)
{
    const size_t count = line_object_count(line, key);
    for (size_t i = 0; i < count; i++)
        *ARRAY_AT(sites->stack, i) = keep_frame(&sites->frames, line_object_at(line, key, i));
    return (struct trace_stack){sites->stack.items, count};
}

void jsonl_sites_forget(struct jsonl_sites *sites)
{
    map_clear(&sites->sites);
    map_clear(&sites->frames);
}

void jsonl_sites_free(struct jsonl_sites *sites)
{
    jsonl_sites_forget(sites);
    map_clear(&sites->zone_locations);
    free(sites->stack.items);
}
