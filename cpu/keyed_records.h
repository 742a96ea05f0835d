/* Definitions that every recording needs, whenever the program made them, such as tracks and the
 * styles of counters. These are the records with TRAIT_KEYED, whose first field is their key. */
#ifndef GPUZONE_CPU_KEYED_RECORDS_H
#define GPUZONE_CPU_KEYED_RECORDS_H

#include "cpu/stream.h"
#include "cpu/thread_guard.h"

#define KEYED_RECORD_MAX_SIZE 40

/* Replaces the record of that type and key, and writes it if it has changed. Any thread. */
void keyed_record_set(enum record_type type, const void *fields, size_t size);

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

/* With the definitions' lock: gives them all to a new recording. */
void keyed_records_write_all(void);
void keyed_records_reset_in_child(void);

#endif
