/* The stream of definitions: names and source locations, copied once and then known by an id, and
 * keyed records. All hold for the life of the process, across recordings. Any thread. */
#ifndef GPUZONE_CPU_DEFINITIONS_H
#define GPUZONE_CPU_DEFINITIONS_H

#include "cpu/thread_guard.h"
#include "format/codec.h"

#include <gpuzone/gpuzone.h>
#include <string.h>

/* A name, whose bytes are its text, a site, or another TRAIT_LASTING record. It lasts for good. */
struct name_entry {
    struct name_entry *next; /* in the order of definition */
    uint64_t hash;
    uint32_t id;
    _Atomic uint32_t counter_writer; /* see cpu/api/counters.c */
    uint32_t size;
    uint16_t type;
    char bytes[]; /* and a zero */
};

/* Remembers names by their address, which spares hashing those that a program passes again and
 * again. The text is still compared, since it may have changed. */
#define NAME_CACHE_BITS 11
extern struct name_entry *_Atomic names_by_address[1 << NAME_CACHE_BITS]
    __attribute__((visibility("hidden")));

static inline struct name_entry *_Atomic *name_slot(const char *name)
{
    return &names_by_address[(uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >>
                             (64 - NAME_CACHE_BITS)];
}

static inline struct name_entry *name_if_cached(const char *name)
{
    /* Pairs with the release in name_find_by_text(). */
    struct name_entry *entry = atomic_load_explicit(name_slot(name), memory_order_acquire);
    return name && entry && strcmp(entry->bytes, name) == 0 ? entry : NULL;
}

struct name_entry *name_find_by_text(const char *name);

/* NULL for NULL, or for a name that cannot be kept, which is counted as a loss. Takes no lock for a
 * name that is known. */
static inline struct name_entry *name_find(const char *name)
{
    struct name_entry *entry = name_if_cached(name);
    return entry || !name ? entry : name_find_by_text(name);
}

/* 0 where name_find() gives NULL. */
static inline uint32_t name_id(const char *name)
{
    const struct name_entry *entry = name_find(name);
    return entry ? entry->id : 0;
}

/* How many bytes of a text to keep, never half of a UTF-8 character; a cut is counted as a loss.
 * length is SIZE_MAX for "up to its zero", and limit is NAME_MAX_SIZE or TEXT_MAX_SIZE. */
size_t text_fit(const char *text, size_t length, size_t limit);

/* Gives a site its id, which is never 0. */
__attribute__((cold)) uint32_t site_define(gpuzone_site *site);

static inline uint32_t site_id(gpuzone_site *site)
{
    /* Pairs with the release in site_define(). */
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    return id ? id : site_define(site);
}

/* Writes a TRAIT_LASTING record, unless it has been written. For RECORD_CODE the bytes are just the
 * code. Returns an id for it, or 0 if it cannot be kept, which is counted as a loss. */
uint32_t lasting_record_add(enum record_type type, const void *bytes, size_t size);

/* Writes any other record of STREAM_DEFINITIONS. */
void definitions_write(enum record_type type, uint64_t ticks, const void *fields, size_t size);

#define KEYED_RECORD_MAX_SIZE 40 /* but for RECORD_SHADER */

/* A keyed record (TRAIT_KEYED) is a definition that every later recording needs too, such as a
 * track. This replaces the one with the same type and first field, and writes it if it differs. */
void keyed_record_set(enum record_type type, const void *fields, size_t size);
void keyed_record_set_locked(enum record_type type, const void *fields, size_t size);

/* The same for a call of the public API. The arguments after `layout` initialize its struct. */
#define KEYED_RECORD_SET(type, layout, ...)                                              \
    do {                                                                                 \
        _Static_assert(layout##_max_size <= KEYED_RECORD_MAX_SIZE, #layout " must fit"); \
        if (thread_enter()) {                                                            \
            FIELDS_ENCODE(keyed_fields, layout, __VA_ARGS__);                            \
            keyed_record_set(type, keyed_fields.bytes, keyed_fields.size);               \
            thread_leave();                                                              \
        }                                                                                \
    } while (0)

/* With the lock: gives a new recording every lasting and keyed record so far. */
void definitions_write_all(void);

/* The lock of the definitions' stream. It also covers the categories. */
void definitions_lock(void);
void definitions_unlock(void);
void definitions_reset_in_child(void);

#endif
