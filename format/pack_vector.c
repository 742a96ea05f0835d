/* AVX2 code that gives the same bytes as the loop in format/pack.c. */
#include "format/pack_vector.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

/* For each mask of 8 bytes, the shuffle that moves those bytes to the front. */
#define KEPT(mask, byte)                     \
    ((uint64_t)((mask) >> (byte)&1) * (byte) \
     << 8 * __builtin_popcount((mask) & ((1 << (byte)) - 1)))
#define SHUFFLE(m) \
    (KEPT(m, 1) | KEPT(m, 2) | KEPT(m, 3) | KEPT(m, 4) | KEPT(m, 5) | KEPT(m, 6) | KEPT(m, 7))
#define SHUFFLES_4(m) SHUFFLE(m), SHUFFLE((m) + 1), SHUFFLE((m) + 2), SHUFFLE((m) + 3)
#define SHUFFLES_16(m) SHUFFLES_4(m), SHUFFLES_4((m) + 4), SHUFFLES_4((m) + 8), SHUFFLES_4((m) + 12)
#define SHUFFLES_64(m) \
    SHUFFLES_16(m), SHUFFLES_16((m) + 16), SHUFFLES_16((m) + 32), SHUFFLES_16((m) + 48)
/* The last entry is padding, since a shuffle reads 16 bytes. */
static const uint64_t shuffles[257] = {SHUFFLES_64(0), SHUFFLES_64(64), SHUFFLES_64(128),
                                       SHUFFLES_64(192)};

/* Stores those of the low 8 bytes that are in the mask. */
static inline AVX2 uint8_t *put_masked(uint8_t *out, __m128i bytes, uint64_t mask)
{
    _mm_storeu_si64(out, _mm_shuffle_epi8(bytes, _mm_loadu_si128((const void *)&shuffles[mask])));
    return out + __builtin_popcountll(mask);
}

static inline AVX2 uint8_t *put_nonzero_bytes(uint8_t *out, __m256i bytes)
{
    const uint32_t mask =
        ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
    const __m128i low = _mm256_castsi256_si128(bytes), high = _mm256_extracti128_si256(bytes, 1);
    out = put_masked(out, low, mask & 0xff);
    out = put_masked(out, _mm_srli_si128(low, 8), mask >> 8 & 0xff);
    out = put_masked(out, high, mask >> 16 & 0xff);
    return put_masked(out, _mm_srli_si128(high, 8), mask >> 24);
}

/* Makes each 16-bit value a uint. The bytes to leave out are just the zeros: the second of a small
 * value, and both of an end's site. */
static inline AVX2 __m256i as_uints(__m256i values)
{
    const __m256i high_bits = _mm256_and_si256(values, _mm256_set1_epi16(0x3f80));
    const __m256i continues = _mm256_min_epu16(high_bits, _mm256_set1_epi16(0x80));
    return _mm256_add_epi16(_mm256_add_epi16(values, continues), high_bits);
}

/* A vector holds a 16-bit value for each of 16 edges: the first 8 in the low halves of its 32-bit
 * words, and the others in the high halves. */
static inline AVX2 __m256i halves_join(__m256i low, __m256i high)
{
    return _mm256_blend_epi16(low, _mm256_slli_epi32(high, 16), 0xaa);
}

/* Each word plus all before it, in both halves. */
static inline AVX2 __m256i running_sums(__m256i words)
{
    words = _mm256_add_epi16(words, _mm256_slli_epi64(words, 32));
    words = _mm256_add_epi16(words, _mm256_slli_si256(_mm256_shuffle_epi32(words, 0x55), 8));
    const __m256i lasts = _mm256_shuffle_epi32(words, 0xff);
    return _mm256_add_epi16(words, _mm256_permute2x128_si256(lasts, lasts, 0x08));
}

/* A raw record is three words, so these patterns repeat every three vectors. */
#define EIGHT_TIMES(...)                                                                       \
    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
        __VA_ARGS__
static const uint32_t words_of_ticks[] = {EIGHT_TIMES(0, UINT32_MAX, UINT32_MAX)};
static const uint32_t bits_too_high[] = {
    EIGHT_TIMES(0 - SHORT_UINT_LIMIT, 0 - SHORT_UINT_LIMIT / 4, UINT32_MAX)};

static inline AVX2 __m256i vector_at(const void *bytes, size_t index)
{
    return _mm256_loadu_si256((const void *)((const uint8_t *)bytes + index * sizeof(__m256i)));
}

/* Of eight records, a third: each site, and each word of the ticks less that of the record before.
 */
static inline AVX2 __m256i differences_at(const uint8_t *in, size_t third)
{
    return _mm256_sub_epi32(
        vector_at(in, third),
        _mm256_and_si256(vector_at(in - RAW_HEADER_SIZE, third), vector_at(words_of_ticks, third)));
}

/* The same of 16 records, as halves. Sets bits in `faults` if that loses any. */
static inline AVX2 __m256i short_differences_at(const uint8_t *in, size_t third, __m256i *faults)
{
    __builtin_prefetch((const void *)((uintptr_t)in + PACK_PREFETCH_DISTANCE + 64 * third));
    const __m256i first = differences_at(in, third);
    const __m256i second = differences_at(in + (size_t)8 * RAW_HEADER_SIZE, third);
    *faults = _mm256_or_si256(
        *faults, _mm256_and_si256(_mm256_or_si256(first, second), vector_at(bits_too_high, third)));
    return halves_join(first, second);
}

/* Picks every third word of the vectors a, b and c by two masks, and puts them in order. */
#define EVERY_THIRD(from_b, from_c, ...)                                                         \
    _mm256_permutevar8x32_epi32(_mm256_blend_epi32(_mm256_blend_epi32(a, b, from_b), c, from_c), \
                                _mm256_setr_epi32(__VA_ARGS__))

static AVX2 void pack_by_avx2(struct packing *packing, const uint8_t *end)
{
    const ptrdiff_t stride = (ptrdiff_t)VECTOR_EDGES * RAW_HEADER_SIZE;
    const __m256i zero = _mm256_setzero_si256(), one = _mm256_set1_epi16(1);
    const uint8_t *in = packing->in;
    uint8_t *out = packing->out;
    uint64_t ticks = packing->ticks;
    /* A depth must fit 16 bits. From this one, a chunk's edges reach neither 0 nor that limit. */
    enum { DEEP = CHUNK_CAPACITY / RAW_HEADER_SIZE + 2 };
    const short first_depth = (short)(packing->zone_opens < DEEP ? packing->zone_opens : DEEP);
    __m256i depth = _mm256_set1_epi16(first_depth), outer_ticks = zero;
    for (; end - in >= stride; in += stride) {
        __m256i faults = zero;
        const __m256i a = short_differences_at(in, 0, &faults);
        const __m256i b = short_differences_at(in, 1, &faults);
        const __m256i c = short_differences_at(in, 2, &faults);
        const __m256i sites = EVERY_THIRD(0x92, 0x24, 0, 3, 6, 1, 4, 7, 2, 5);
        const __m256i steps = EVERY_THIRD(0x24, 0x49, 1, 4, 7, 2, 5, 0, 3, 6);

        const __m256i is_end = _mm256_cmpeq_epi16(sites, zero);
        const __m256i rises = running_sums(_mm256_or_si256(is_end, one));
        const __m256i totals = _mm256_permutevar8x32_epi32(rises, _mm256_set1_epi32(7));
        const __m256i before_half = _mm256_slli_epi32(totals, 16);
        const __m256i depths = _mm256_add_epi16(_mm256_add_epi16(rises, before_half), depth);
        faults = _mm256_or_si256(faults, _mm256_srli_epi16(depths, 15));
        uint64_t last_ticks;
        memcpy(&last_ticks, in + stride - sizeof last_ticks, sizeof last_ticks);
        if (!_mm256_testz_si256(faults, faults) || last_ticks < ticks)
            break;

        ticks = last_ticks;
        const __m256i swapped = _mm256_or_si256(before_half, _mm256_srli_epi32(totals, 16));
        depth = _mm256_add_epi16(depth, _mm256_add_epi16(totals, swapped));
        const __m256i is_outer = _mm256_andnot_si256(is_end, _mm256_cmpeq_epi16(depths, one));
        outer_ticks = _mm256_sub_epi32(outer_ticks, _mm256_madd_epi16(is_outer, steps));
        /* A begin's head is twice that of an end after the same step. */
        const __m256i ends = _mm256_or_si256(_mm256_add_epi16(steps, steps), one);
        const __m256i heads = as_uints(_mm256_add_epi16(ends, _mm256_andnot_si256(is_end, ends)));
        const __m256i site_uints = as_uints(sites);
        out = put_nonzero_bytes(out, halves_join(heads, site_uints));
        out = put_nonzero_bytes(out,
                                _mm256_blend_epi16(_mm256_srli_epi32(heads, 16), site_uints, 0xaa));
    }
    uint32_t outer_words[8];
    memcpy(outer_words, &outer_ticks, sizeof outer_words);
    for (size_t i = 0; i < 8; i++)
        packing->outer_ticks += outer_words[i];
    packing->zone_opens += (uint64_t)((short)_mm256_extract_epi16(depth, 0) - first_depth);
    packing->in = in;
    packing->out = out;
    packing->ticks = ticks;
}

_Static_assert(HEAD_END == 1 && HEAD_BEGIN == 2, "as packed above");

#endif

void pack_vectors(struct packing *packing, const uint8_t *end)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        pack_by_avx2(packing, end);
#else
    (void)packing, (void)end;
#endif
}
