/* A source's names and sites, by their ids. What is given out lives as long as the trace. */
#ifndef GPUZONE_TRACE_CATALOG_NAMES_H
#define GPUZONE_TRACE_CATALOG_NAMES_H

#include "format/hash.h"
#include "trace/file/source.h"

/* Stands for a name that is 0 or not defined, where an empty one will not do. */
#define UNNAMED "unnamed"

/* Take the fields of a RECORD_NAME or RECORD_SITE; set `overrun` if they are malformed. */
void name_define(struct source *source, struct fields *in, struct error_log *errors);
void site_define(struct source *source, struct fields *in, struct error_log *errors);

const char *name_text(const struct source *source, uint64_t id, const char *fallback);

/* The argument of a CPU or GPU zone that a record gives. False for a VALUE_TEXT, whose text is not
 * in the record's struct, and for a type from a newer recorder. The key is set in any case. */
bool argument_of_record(const struct source *source, const struct argument_record *record,
                        struct trace_argument *argument);

/* The bytes as valid UTF-8, to be freed; NULL if out of memory. */
char *text_copy(struct fields bytes, bool *was_repaired);

/* Equal for equal texts, whichever their source. */
static inline uint64_t text_hash(const char *text)
{
    return hash_bytes(0, text, strlen(text));
}

#define SITE_CACHE_SIZE 4096u

/* Each trace_site of a trace. Starts as zeros, but for `errors`. */
struct sites {
    struct error_log *errors;
    struct map all;
    size_t renamed_bytes;
    struct cached_site { /* spares the begin of a CPU zone a search */
        const struct source *source;
        uint64_t id;
        const struct trace_site *site;
    } cache[SITE_CACHE_SIZE];
};

void sites_free(struct sites *sites);

/* The site with a name, or else `fallback`, at the location of a site id (or 0). NULL if out of
 * memory. */
const struct trace_site *site_get(struct sites *sites, const struct source *source, uint64_t name,
                                  uint64_t location, const char *fallback);

/* A site like `base`, with a name that was given at run time; or `base` if there are too many. */
const struct trace_site *site_renamed(struct sites *sites, const struct trace_site *base,
                                      const char *name);

/* The site of a CPU event, whose id is that of a site or a name. NULL if out of memory. */
const struct trace_site *site_of_zone(struct sites *sites, const struct source *source,
                                      uint64_t id);

static inline struct cached_site *site_cache_slot(struct sites *sites, const struct source *source,
                                                  uint64_t id)
{
    return &sites->cache[(id + source->id) % SITE_CACHE_SIZE];
}

/* What site_of_zone() gave for this id, if the cache still has it; else NULL. */
static inline const struct trace_site *site_if_cached(struct sites *sites,
                                                      const struct source *source, uint64_t id)
{
    const struct cached_site *cached = site_cache_slot(sites, source, id);
    return RARELY(cached->source != source || cached->id != id) ? NULL : cached->site;
}

#endif
