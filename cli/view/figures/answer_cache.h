/* The last slow answers about a finished recording, so that reloading the page reads nothing. Any
 * thread may use it. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_ANSWER_CACHE_H
#define GPUZONE_CLI_VIEW_FIGURES_ANSWER_CACHE_H

#include "cli/view/question.h"
#include "os/locks.h"

struct answer_cache {
    os_mutex mutex;
    struct map answers; /* the longest unused first */
    size_t bytes;
};

void answer_cache_init(struct answer_cache *cache);
void answer_cache_free(struct answer_cache *cache);

/* As `answer`, which must write all members of the object. */
bool answer_through_cache(struct answer_cache *cache, question_answerer *answer,
                          const struct question *question, struct page_writer *page);

#endif
