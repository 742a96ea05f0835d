/* A hash map from a number and a name. A node, its value and its key are one allocation. */
#include "analysis/dictionary.h"

#include <stdalign.h>

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

struct dictionary_node {
    UT_hash_handle hh;
    alignas(max_align_t) char value[];
};

void *dictionary_find(struct dictionary *dictionary, uint64_t number, const char *name)
{
    size_t name_size = strlen(name) + 1;
    dictionary->key.count = sizeof number + name_size;
    if (!array_fit(&dictionary->key, dictionary->key.count))
        out_of_memory();
    memcpy(mempcpy(dictionary->key.items, &number, sizeof number), name, name_size);
    struct dictionary_node *node = NULL;
    HASH_FIND(hh, dictionary->nodes, dictionary->key.items, (unsigned)dictionary->key.count, node);
    return node ? node->value : NULL;
}

void *dictionary_get(struct dictionary *dictionary, uint64_t number, const char *name, size_t size)
{
    void *value = dictionary_find(dictionary, number, name);
    if (value)
        return value;
    size_t key_size = dictionary->key.count;
    struct dictionary_node *node = allocated(calloc(1, sizeof *node + size + key_size));
    char *key = memcpy(node->value + size, dictionary->key.items, key_size);
    struct entry entry = {key + sizeof number, number, (uint32_t)dictionary->values.count};
    value = memcpy(node->value, &entry, sizeof entry);
    HASH_ADD_KEYPTR(hh, dictionary->nodes, key, (unsigned)key_size, node);
    ARRAY_APPEND(dictionary->values, value);
    return value;
}

const char *dictionary_keep(struct dictionary *dictionary, const char *text)
{
    const struct entry *entry = text ? dictionary_get(dictionary, 0, text, sizeof *entry) : NULL;
    return entry ? entry->name : NULL;
}

void dictionary_free(struct dictionary *dictionary)
{
    HASH_CLEAR(hh, dictionary->nodes);
    for (size_t i = 0; i < dictionary->values.count; i++)
        free((char *)dictionary->values.items[i] - offsetof(struct dictionary_node, value));
    free(dictionary->values.items);
    free(dictionary->key.items);
    *dictionary = (struct dictionary){0};
}
