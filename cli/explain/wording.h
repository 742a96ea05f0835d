/* Texts for an explanation. They last as long as the dictionary. */
#ifndef GPUZONE_CLI_EXPLAIN_WORDING_H
#define GPUZONE_CLI_EXPLAIN_WORDING_H

#include "analysis/dictionary.h"
#include "cli/common/base.h"
#include "cli/common/texts.h"

#include <inttypes.h>
#include <stdlib.h>

static inline const char *words_keep(struct dictionary *texts, char *text)
{
    const char *kept = dictionary_keep(texts, text);
    free(text);
    return kept;
}

#define WORDS(texts, ...) words_keep(texts, text_format(__VA_ARGS__))

static inline const char *thread_words(struct dictionary *texts, const struct trace_thread *thread)
{
    return words_keep(texts, thread_label(thread));
}

/* NULL if it has no place in the source. */
static inline const char *site_words(struct dictionary *texts, const struct trace_site *site)
{
    return site && site->file[0] ? WORDS(texts, "%s:%" PRIu32, site->file, site->line) : NULL;
}

/* Who held the lock for longest during the wait; NULL if nobody did. */
static inline const char *holder_words(struct dictionary *texts,
                                       const struct trace_lock_holder *holder)
{
    if (!holder || !holder->thread)
        return NULL;
    const char *words = WORDS(texts, "held by '%s'", thread_words(texts, holder->thread));
    if (holder->zone_site)
        words = WORDS(texts, "%s in '%s'", words, holder->zone_site->name);
    const char *place = site_words(texts, holder->site);
    return place ? WORDS(texts, "%s at %s", words, place) : words;
}

#endif
