/* Keeps answers as the bytes that were written. */
#include "cli/view/figures/answer_cache.h"

#include <inttypes.h>

enum { MOST_ANSWERS = 32, MOST_BYTES = 16 << 20 };

struct kept_answer {
    struct map_entry entry; /* by the answerer's address and the question */
    char *members;
    size_t size;
};

void answer_cache_init(struct answer_cache *cache)
{
    *cache = (struct answer_cache){.bytes = 0};
    os_mutex_init(&cache->mutex);
}

static void forget(struct answer_cache *cache, struct kept_answer *kept)
{
    cache->bytes -= kept->size;
    free(kept->members);
    map_remove(&cache->answers, kept);
}

void answer_cache_free(struct answer_cache *cache)
{
    while (map_count(&cache->answers))
        forget(cache, map_first(&cache->answers));
}

/* Lengths keep two questions apart, whatever their texts hold. */
static char *key_of(const struct question *question)
{
    char *key = text_format("%" PRIu64, recording_status(question->recording).revision);
    for (ARRAY_EACH(parameter, question->parameters))
        text_append(&key, " ", "%zu %zu %s%s", strlen(parameter->key), strlen(parameter->value),
                    parameter->key, parameter->value);
    return key;
}

/* Takes the members, and keeps them as the latest. */
static void keep(struct answer_cache *cache, uint64_t answerer, const char *key, page_bytes members)
{
    struct kept_answer *kept = map_find_named(&cache->answers, answerer, key);
    if (kept)
        forget(cache, kept);
    kept = map_named(&cache->answers, answerer, key, sizeof *kept);
    kept->members = members.items;
    kept->size = members.count;
    cache->bytes += kept->size;
    while (map_count(&cache->answers) > MOST_ANSWERS || cache->bytes > MOST_BYTES)
        forget(cache, map_first(&cache->answers));
}

bool answer_through_cache(struct answer_cache *cache, question_answerer *answer,
                          const struct question *question, struct page_writer *page)
{
    if (recording_status(question->recording).is_live)
        return answer(question, page);
    char *key = key_of(question);
    page_bytes members = {0};
    page->copy = &members;
    os_lock(&cache->mutex);
    const struct kept_answer *kept = map_find_named(&cache->answers, (uintptr_t)answer, key);
    if (kept)
        page_repeat_members(page, kept->members, kept->size);
    os_unlock(&cache->mutex);
    const bool is_answered = kept || answer(question, page);
    page->copy = NULL;
    os_lock(&cache->mutex);
    if (is_answered)
        keep(cache, (uintptr_t)answer, key, members);
    else
        free(members.items);
    os_unlock(&cache->mutex);
    free(key);
    return is_answered;
}
