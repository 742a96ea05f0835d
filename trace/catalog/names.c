/* Holds the names, as valid UTF-8, and makes a trace_site for each use of one. */
#include "trace/catalog/names.h"

#include <utf8proc.h>

#define REPLACEMENT_CHARACTER 0xfffd
#define REPLACEMENT_SIZE 3u

struct defined_id {
    struct map_entry entry; /* by id */
    bool is_site;
    uint32_t name, file, function, line; /* of a site */
    char text[];                         /* of a name */
};

struct site_entry {
    struct map_entry entry; /* by the name's text and the location's definition */
    struct trace_site site;
    char name[]; /* of a renamed site, whose key is its base and this text's hash */
};

/* Copies the bytes to `text`, replacing what is not UTF-8. Returns the length. */
static size_t repair_text(struct fields bytes, uint8_t *text, bool *was_repaired)
{
    size_t length = 0;
    while (bytes.next < bytes.end) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate(bytes.next, bytes.end - bytes.next, &character);
        bool valid = size > 0 && character != 0;
        length +=
            (size_t)utf8proc_encode_char(valid ? character : REPLACEMENT_CHARACTER, text + length);
        bytes.next += valid ? size : 1;
        *was_repaired |= !valid;
    }
    return length;
}

char *text_copy(struct fields bytes, bool *was_repaired)
{
    uint8_t *text = malloc(fields_left(&bytes) * REPLACEMENT_SIZE + 1);
    if (text)
        text[repair_text(bytes, text, was_repaired)] = '\0';
    return (char *)text;
}

/* NULL if there is nothing to add: the first definition of an id holds. */
static struct defined_id *define(struct source *source, uint64_t id, size_t length,
                                 struct error_log *errors)
{
    if (id == 0 || map_find(&source->names, NULL, id))
        return NULL;
    return map_get_or_fail(&source->names, NULL, id, sizeof(struct defined_id) + length + 1,
                           errors);
}

void name_define(struct source *source, struct fields *in, struct error_log *errors)
{
    struct name_record name;
    name_record_get(in, &name);
    in->overrun |= name.id > NAME_MAX_ID || fields_left(&name.text) > NAME_MAX_SIZE;
    if (in->overrun)
        return;
    uint8_t text[NAME_MAX_SIZE * REPLACEMENT_SIZE];
    bool was_repaired = false;
    size_t length = repair_text(name.text, text, &was_repaired);
    struct defined_id *definition = define(source, name.id, length, errors);
    if (!definition)
        return;
    memcpy(definition->text, text, length);
    source->invalid_names += was_repaired;
    /* A recorder's ids are dense. Others must not cost memory. */
    if (name.id > 2 * map_count(&source->names) + 16 ||
        !check_memory(errors, array_fit(&source->texts, (size_t)name.id + 1)))
        return;
    while (source->texts.count <= name.id)
        source->texts.items[source->texts.count++] = NULL;
    source->texts.items[name.id] = definition->text;
}

void site_define(struct source *source, struct fields *in, struct error_log *errors)
{
    struct site_record site;
    site_record_get(in, &site);
    in->overrun |= site.id > NAME_MAX_ID || site.name > NAME_MAX_ID || site.file > NAME_MAX_ID ||
                   site.function > NAME_MAX_ID;
    struct defined_id *definition = in->overrun ? NULL : define(source, site.id, 0, errors);
    if (!definition)
        return;
    definition->is_site = true;
    definition->name = (uint32_t)site.name;
    definition->file = (uint32_t)site.file;
    definition->function = (uint32_t)site.function;
    definition->line = site.line;
}

const char *name_text(const struct source *source, uint64_t id, const char *fallback)
{
    if (id < source->texts.count && source->texts.items[id])
        return source->texts.items[id];
    const struct defined_id *definition = id ? map_find(&source->names, NULL, id) : NULL;
    return definition && !definition->is_site ? definition->text : fallback;
}

bool argument_of_record(const struct source *source, const struct argument_record *record,
                        struct trace_argument *argument)
{
    static const enum trace_value_type types[] = {
        [VALUE_UINT] = TRACE_UINT,   [VALUE_INT] = TRACE_INT,   [VALUE_DOUBLE] = TRACE_DOUBLE,
        [VALUE_NAME] = TRACE_STRING, [VALUE_BOOL] = TRACE_BOOL, [VALUE_POINTER] = TRACE_POINTER};
    const struct typed_value *value = &record->value;
    argument->key = name_text(source, record->key, UNNAMED);
    if (value->type >= sizeof types / sizeof *types)
        return false;
    argument->type = types[value->type];
    if (value->type == VALUE_NAME)
        argument->string_value = name_text(source, value->natural, UNNAMED);
    else /* both unions keep any number in the same 64 bits */
        argument->unsigned_value = value->type == VALUE_BOOL ? value->natural != 0 : value->natural;
    return true;
}

void sites_free(struct sites *sites)
{
    map_clear(&sites->all);
}

static const struct defined_id *find_location(const struct source *source, uint64_t id)
{
    const struct defined_id *definition = map_find(&source->names, NULL, id);
    return definition && definition->is_site ? definition : NULL;
}

const struct trace_site *site_get(struct sites *sites, const struct source *source, uint64_t name,
                                  uint64_t location, const char *fallback)
{
    const char *text = name_text(source, name, fallback);
    const struct defined_id *place = find_location(source, location);
    struct site_entry *site =
        map_get_or_fail(&sites->all, text, (uintptr_t)place, sizeof *site, sites->errors);
    if (!site)
        return NULL;
    if (!site->site.name) {
        site->site = (struct trace_site){
            .index = site->entry.index,
            .name = text,
            .file = name_text(source, place ? place->file : 0, ""),
            .function = name_text(source, place ? place->function : 0, ""),
            .line = place ? place->line : 0,
        };
    }
    return &site->site;
}

const struct trace_site *site_renamed(struct sites *sites, const struct trace_site *base,
                                      const char *name)
{
    const uint64_t hash = text_hash(name);
    struct site_entry *site = map_find(&sites->all, base, hash);
    if (site)
        return &site->site;
    const size_t size = strlen(name) + 1;
    if (sites->renamed_bytes < MAX_RENAMED_BYTES)
        site = map_get_or_fail(&sites->all, base, hash, sizeof *site + size, sites->errors);
    if (!site)
        return base;
    sites->renamed_bytes += sizeof *site + size;
    site->site = *base;
    site->site.index = site->entry.index;
    site->site.name = memcpy(site->name, name, size);
    return &site->site;
}

const struct trace_site *site_of_zone(struct sites *sites, const struct source *source, uint64_t id)
{
    const struct trace_site *site = site_if_cached(sites, source, id);
    if (site)
        return site;
    const struct defined_id *place = find_location(source, id);
    site = site_get(sites, source, place ? place->name : id, id, UNNAMED);
    *site_cache_slot(sites, source, id) = (struct cached_site){source, id, site};
    return site;
}
