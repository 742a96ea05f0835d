/* See cpu/keyed_records.h. */
#ifndef GPUZONE_CPU_API_KEPT_H
#define GPUZONE_CPU_API_KEPT_H

#include "cpu/keyed_records.h"

#define KEPT_MAX_SIZE (3 * VARINT_MAX)

static inline void kept_set(enum record_type type, uint64_t key, const uint8_t *fields,
                            const uint8_t *end)
{
    uint8_t whole[KEYED_RECORD_MAX_SIZE];
    uint8_t *rest = put_uint(whole, key);
    memcpy(rest, fields, (size_t)(end - fields));
    keyed_record_set(type, whole, (size_t)(rest - whole) + (size_t)(end - fields));
}

#endif
