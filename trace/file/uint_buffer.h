/* Decodes bytes as a row of uints, many at a time. The lengths of a run's uints follow the jitter
 * of its times, so a branch on each would often be mispredicted. */
#ifndef GPUZONE_TRACE_FILE_UINT_BUFFER_H
#define GPUZONE_TRACE_FILE_UINT_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A buffer holds halves: the value of a uint's first two bytes, and then, if that has
 * HALF_CONTINUES, the value of its next two. What follows a longer uint is of no use. */
enum { HALF_CONTINUES = 1 << 14 };

enum { UINT_BUFFER_BYTES = 192, UINT_BUFFER_KEPT = 8 };

struct uint_buffer {
    const uint8_t *next_byte;
    unsigned continuing; /* a bit for each of the three bytes before that: see starts_of() */
    uint16_t *end;       /* of the halves */
    uint16_t halves[UINT_BUFFER_KEPT + UINT_BUFFER_BYTES + UINT_BUFFER_KEPT];
};

/* `bytes` start with a uint. */
static inline void uint_buffer_start(struct uint_buffer *buffer, const uint8_t *bytes)
{
    buffer->next_byte = bytes;
    buffer->continuing = 0;
    buffer->end = buffer->halves;
}

/* Moves the halves from `next` on, at most UINT_BUFFER_KEPT, to the start, and adds those of the
 * next UINT_BUFFER_BYTES. One more byte must be readable. */
void uint_buffer_fill(struct uint_buffer *buffer, const uint16_t *next);
/* The same without vectors, which a processor may lack. */
void uint_buffer_fill_plainly(struct uint_buffer *buffer, const uint16_t *next);

/* Where the uint starts whose first half is `next`. `bytes` are those of uint_buffer_start(). */
const uint8_t *uint_buffer_place(const struct uint_buffer *buffer, const uint8_t *bytes,
                                 const uint16_t *next);

/* Steps over a uint. False if it is longer than four bytes. */
static inline bool halves_take(const uint16_t **next, uint32_t *value)
{
    *value = *(*next)++;
    if (__builtin_expect(*value < HALF_CONTINUES, true))
        return true;
    const uint32_t high = *(*next)++;
    *value += (high - 1) * HALF_CONTINUES;
    return high < HALF_CONTINUES;
}

#endif
