/* uthash, for values that start with an entry and are keyed by a number and a name. */
#ifndef GPUZONE_ANALYSIS_DICTIONARY_H
#define GPUZONE_ANALYSIS_DICTIONARY_H

#include "analysis/base.h"

struct entry {
    const char *name; /* a copy */
    uint64_t number;
    uint32_t index; /* in `values` */
};

/* Starts as zeros, and owns its values, which never move. */
struct dictionary {
    struct dictionary_node *nodes;
    ARRAY(void *) values; /* in the order of adding */
    ARRAY(char) key;
};

/* Finds the value, or adds one of `size` bytes, zero but for its entry. */
__attribute__((returns_nonnull)) void *
dictionary_get(struct dictionary *dictionary, uint64_t number, const char *name, size_t size);
void *dictionary_find(struct dictionary *dictionary, uint64_t number, const char *name);
/* A copy of the text that lasts as long as the dictionary. NULL stays NULL. */
const char *dictionary_keep(struct dictionary *dictionary, const char *text);
void dictionary_free(struct dictionary *dictionary);

/* The head of a for loop over the values. */
#define DICTIONARY_EACH(type, value, dictionary)         \
    struct type *(value) = dictionary_at(dictionary, 0); \
    (value);                                             \
    (value) = dictionary_at(dictionary, (size_t)(value)->entry.index + 1)

static inline void *dictionary_at(const struct dictionary *dictionary, size_t index)
{
    return index < dictionary->values.count ? dictionary->values.items[index] : NULL;
}

#endif
