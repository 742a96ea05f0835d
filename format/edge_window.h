/* Reads the uints of a long run of zone edges. Their lengths follow the jitter of the times, so no
 * branch on them can be predicted. A window finds all lengths and values in its bytes at once. */
#ifndef GPUZONE_FORMAT_EDGE_WINDOW_H
#define GPUZONE_FORMAT_EDGE_WINDOW_H

#include "format/walk.h"

enum {
    EDGE_WINDOW_SIZE = 64,
    EDGE_WINDOW_READ_SIZE = EDGE_WINDOW_SIZE + 1,
    EDGE_WINDOW_THIRD_BYTE = 1 << 14, /* set in the first two bytes of a longer uint */
    /* What edge_window_take() gives for a uint that is longer than SHORT_UINT_MAX, at least. */
    EDGE_WINDOW_TOO_LONG = 1 << 7 * SHORT_UINT_MAX,
};

struct edge_window {
    const uint8_t *bytes;
    uint64_t starts;  /* a bit for each uint that has not been taken, at its first byte */
    uint16_t *values; /* of a uint that starts at each byte, or of its first two bytes */
};

/* `bytes` start with a uint, and are EDGE_WINDOW_READ_SIZE. `values` are EDGE_WINDOW_SIZE. */
static inline struct edge_window edge_window_at(const uint8_t *bytes, uint16_t *values)
{
    typedef uint16_t lanes __attribute__((vector_size(16)));
    typedef int16_t signed_lanes __attribute__((vector_size(16)));
    enum { LANES = sizeof(lanes) / sizeof(uint16_t) };
    uint64_t continues = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < EDGE_WINDOW_SIZE; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        /* The product gathers the top bits of the eight bytes in its own top byte. */
        continues |= (word & 0x8080808080808080u) * 0x0002040810204081u >> 56 << at;
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < EDGE_WINDOW_SIZE; at += sizeof(lanes)) {
        lanes pairs[2]; /* of bytes, from the even and from the odd places */
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            memcpy(&pairs[i], bytes + at + i, sizeof(lanes));
            const lanes is_long = (lanes)((signed_lanes)(pairs[i] << 8) >> 15);
            pairs[i] = (pairs[i] & 0x7f) | (pairs[i] >> 8 << 7 & is_long);
        }
        const lanes even = pairs[0], odd = pairs[1];
        const lanes low = {even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3]};
        const lanes high = {even[4], odd[4], even[5], odd[5], even[6], odd[6], even[7], odd[7]};
        memcpy(values + at, &low, sizeof low);
        memcpy(values + at + LANES, &high, sizeof high);
    }
    return (struct edge_window){bytes, ~(continues << 1), values};
}

static inline size_t edge_window_offset(const struct edge_window *window)
{
    return (size_t)__builtin_ctzll(window->starts);
}

/* Whether a begin and an end can be taken. A uint that is not short must be the last one taken. */
static inline bool edge_window_holds_zone(const struct edge_window *window)
{
    return window->starts << 3 * SHORT_UINT_MAX != 0;
}

/* Gives the first two bytes of the next uint. */
static inline uint32_t edge_window_take_two_bytes(struct edge_window *window)
{
    const uint32_t value = window->values[edge_window_offset(window)];
    window->starts &= window->starts - 1;
    return value;
}

static inline uint32_t edge_window_take(struct edge_window *window)
{
    const uint8_t *bytes = window->bytes + edge_window_offset(window);
    const uint32_t value = edge_window_take_two_bytes(window);
    return __builtin_expect(value < EDGE_WINDOW_THIRD_BYTE, true)
               ? value
               : value + ((uint32_t)bytes[2] - 1) * EDGE_WINDOW_THIRD_BYTE;
}

#endif
