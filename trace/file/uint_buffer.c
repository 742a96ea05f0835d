/* Works out the half that would start at each byte, and keeps those that do. */
#include "trace/file/uint_buffer.h"

#include <string.h>

enum { HISTORY = 3 };

/* `continuing` has the top bit of each byte, from HISTORY bytes before the first on. Gives a bit
 * for each byte that is a uint's first or third. */
static inline unsigned starts_of(unsigned continuing)
{
    return ~(continuing >> 2) | (continuing >> 1 & ~continuing);
}

static void keep_halves(struct uint_buffer *buffer, const uint16_t *next)
{
    memmove(buffer->halves, next, UINT_BUFFER_KEPT * sizeof *next);
    buffer->end = buffer->halves + (buffer->end - next);
}

void uint_buffer_fill_plainly(struct uint_buffer *buffer, const uint16_t *next)
{
    keep_halves(buffer, next);
    uint16_t *out = buffer->end;
    unsigned continuing = buffer->continuing;
    const uint8_t *in = buffer->next_byte;
    for (const uint8_t *end = in + UINT_BUFFER_BYTES; in < end; in++) {
        const unsigned continues = in[0] >> 7;
        *out = (uint16_t)((in[0] & 0x7fu) | (in[1] * continues) << 7);
        out += starts_of(continuing) & 1;
        continuing = (continuing | continues << HISTORY) >> 1;
    }
    buffer->next_byte = in;
    buffer->continuing = continuing;
    buffer->end = out;
}

#ifdef __x86_64__
#include <immintrin.h>

/* For each set of a vector's eight halves: the shuffle that moves them to its start. */
static _Alignas(__m128i) uint16_t shuffles[256][8];

__attribute__((constructor)) static void make_shuffles(void)
{
    for (unsigned set = 0; set < 256; set++)
        for (unsigned half = 0, count = 0; half < 8; half++)
            if (set >> half & 1)
                shuffles[set][count++] = (uint16_t)(half * 0x202 + 0x100);
}

#define WITH_VECTORS __attribute__((target("ssse3,popcnt")))

/* `pairs` are each byte's low seven bits, and the next byte if it continues. */
WITH_VECTORS static inline uint16_t *put_halves(uint16_t *out, __m128i pairs, uint8_t starts)
{
    const __m128i halves = _mm_maddubs_epi16(pairs, _mm_set1_epi16((short)0x80ff));
    _mm_storeu_si128((void *)out, _mm_shuffle_epi8(_mm_abs_epi16(halves),
                                                   _mm_load_si128((void *)shuffles[starts])));
    return out + __builtin_popcount(starts);
}

WITH_VECTORS static void fill_with_vectors(struct uint_buffer *buffer, const uint16_t *next)
{
    keep_halves(buffer, next);
    uint16_t *out = buffer->end;
    unsigned continuing = buffer->continuing;
    const uint8_t *in = buffer->next_byte;
    for (const uint8_t *end = in + UINT_BUFFER_BYTES; in < end; in += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const void *)in);
        const __m128i low = _mm_and_si128(bytes, _mm_set1_epi8(0x7f));
        const __m128i high = _mm_and_si128(_mm_loadu_si128((const void *)(in + 1)),
                                           _mm_cmplt_epi8(bytes, _mm_setzero_si128()));
        continuing |= (unsigned)_mm_movemask_epi8(bytes) << HISTORY;
        const unsigned starts = starts_of(continuing);
        out = put_halves(out, _mm_unpacklo_epi8(low, high), (uint8_t)starts);
        out = put_halves(out, _mm_unpackhi_epi8(low, high), (uint8_t)(starts >> 8));
        continuing >>= sizeof(__m128i);
    }
    buffer->next_byte = in;
    buffer->continuing = continuing;
    buffer->end = out;
}
#endif

void uint_buffer_fill(struct uint_buffer *buffer, const uint16_t *next)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("ssse3") && __builtin_cpu_supports("popcnt")) {
        fill_with_vectors(buffer, next);
        return;
    }
#endif
    uint_buffer_fill_plainly(buffer, next);
}

const uint8_t *uint_buffer_place(const struct uint_buffer *buffer, const uint8_t *bytes,
                                 const uint16_t *next)
{
    const uint8_t *place = buffer->next_byte;
    for (size_t left = (size_t)(buffer->end - next); left > 0;) {
        unsigned continuing = 0;
        place--;
        for (ptrdiff_t back = 1; back <= HISTORY && back <= place - bytes; back++)
            continuing |= (unsigned)(place[-back] >> 7) << (HISTORY - back);
        left -= starts_of(continuing) & 1;
    }
    return place;
}
