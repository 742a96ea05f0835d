/* Makes the texts of an explanation. They last as long as the map `texts`. */
#ifndef GPUZONE_CLI_EXPLAIN_WORDING_H
#define GPUZONE_CLI_EXPLAIN_WORDING_H

#include "analysis/verdict/side_findings.h"
#include "cli/common/texts.h"
#include "cli/explain/explanation.h"

#include <inttypes.h>

/* What it takes to put one finding into words. */
struct wording {
    const struct finding *finding;
    struct model *model;
    struct circumstances *circumstances;
    struct map *texts;
};

/* The evidence for the finding's cause, in a sentence or two. `of_shader` is said after a GPU
 * culprit; it is empty, or starts with a space. */
const char *finding_reason(const struct wording *wording, const char *of_shader);

static inline const char *words_keep(struct map *texts, char *text)
{
    const char *kept = text_keep(texts, text);
    free(text);
    return kept;
}

#define WORDS(texts, ...) words_keep(texts, text_format(__VA_ARGS__))

static inline const char *thread_words(struct map *texts, const struct trace_thread *thread)
{
    return words_keep(texts, thread_label(thread));
}

/* NULL for NO_THREAD. */
static inline const char *thread_key_words(const struct wording *wording, thread_key key)
{
    const struct thread_facts *facts = thread_facts_of(&wording->model->cpu, key);
    if (facts)
        return thread_words(wording->texts, facts->thread);
    return (uint32_t)key ? WORDS(wording->texts, "thread %" PRIu32, (uint32_t)key) : NULL;
}

/* "file:line", or NULL if the site has none. */
static inline const char *site_words(struct map *texts, const struct trace_site *site)
{
    return site && site->file[0] ? WORDS(texts, "%s:%" PRIu32, site->file, site->line) : NULL;
}

/* Who held the lock for longest during the wait; NULL if nobody did. */
static inline const char *holder_words(struct map *texts, const struct trace_lock_holder *holder)
{
    if (!holder || !holder->thread)
        return NULL;
    const char *words = WORDS(texts, "held by '%s'", thread_words(texts, holder->thread));
    if (holder->zone_site)
        words = WORDS(texts, "%s in '%s'", words, holder->zone_site->name);
    const char *source = site_words(texts, holder->site);
    return source ? WORDS(texts, "%s at %s", words, source) : words;
}

#endif
