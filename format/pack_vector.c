/* AVX2 code that gives the same bytes as the loop in format/pack.c. */
#include "format/pack_vector.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

/* For each mask of 8 bytes, the shuffle that moves those bytes to the front. */
#define KEPT(mask, byte) \
    ((uint64_t)((mask) >> (byte)&1) * (byte) << 8 * __builtin_popcount((mask) & ((1 << (byte)) - 1)))
#define SHUFFLE(m) \
    (KEPT(m, 1) | KEPT(m, 2) | KEPT(m, 3) | KEPT(m, 4) | KEPT(m, 5) | KEPT(m, 6) | KEPT(m, 7))
#define SHUFFLES_4(m) SHUFFLE(m), SHUFFLE((m) + 1), SHUFFLE((m) + 2), SHUFFLE((m) + 3)
#define SHUFFLES_16(m) SHUFFLES_4(m), SHUFFLES_4((m) + 4), SHUFFLES_4((m) + 8), SHUFFLES_4((m) + 12)
#define SHUFFLES_64(m) \
    SHUFFLES_16(m), SHUFFLES_16((m) + 16), SHUFFLES_16((m) + 32), SHUFFLES_16((m) + 48)
static const uint64_t shuffles[256] = {SHUFFLES_64(0), SHUFFLES_64(64), SHUFFLES_64(128),
                                       SHUFFLES_64(192)};

/* Stores those of the low 8 bytes that are in the mask. */
static inline AVX2 uint8_t *put_masked(uint8_t *out, __m128i bytes, uint8_t mask)
{
    _mm_storeu_si64(out, _mm_shuffle_epi8(bytes, _mm_loadu_si64(&shuffles[mask])));
    return out + __builtin_popcount(mask);
}

/* Writes each 16-bit value as a uint, and leaves out the zeros. No byte of such a uint is 0, so
 * that is the same as leaving out every zero byte. */
static inline AVX2 uint8_t *put_short_uints(uint8_t *out, __m256i values)
{
    const __m256i is_long = _mm256_cmpgt_epi16(values, _mm256_set1_epi16(0x7f));
    const __m256i high_bits = _mm256_and_si256(values, _mm256_set1_epi16(0x3f80));
    const __m256i bytes = _mm256_or_si256(_mm256_add_epi16(values, high_bits),
                                          _mm256_and_si256(is_long, _mm256_set1_epi16(0x80)));
    const uint32_t mask =
        ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
    const __m128i low = _mm256_castsi256_si128(bytes), high = _mm256_extracti128_si256(bytes, 1);
    out = put_masked(out, low, (uint8_t)mask);
    out = put_masked(out, _mm_srli_si128(low, 8), (uint8_t)(mask >> 8));
    out = put_masked(out, high, (uint8_t)(mask >> 16));
    return put_masked(out, _mm_srli_si128(high, 8), (uint8_t)(mask >> 24));
}

/* Each lane plus all before it. */
static inline AVX2 __m256i running_sums(__m256i lanes)
{
    lanes = _mm256_add_epi32(lanes, _mm256_slli_epi64(lanes, 32));
    lanes = _mm256_add_epi32(lanes, _mm256_slli_si256(_mm256_shuffle_epi32(lanes, 0x55), 8));
    const __m256i halves = _mm256_shuffle_epi32(lanes, 0xff);
    return _mm256_add_epi32(lanes, _mm256_permute2x128_si256(halves, halves, 0x08));
}

/* Eight raw records are 24 words, in the vectors a, b and c. The masks pick every third word. */
#define EVERY_THIRD(from_b, from_c) _mm256_blend_epi32(_mm256_blend_epi32(a, b, from_b), c, from_c)
#define IN_ORDER(lanes, ...) _mm256_permutevar8x32_epi32(lanes, _mm256_setr_epi32(__VA_ARGS__))

static AVX2 void pack_by_avx2(struct packing *packing, const uint8_t *end)
{
    const ptrdiff_t stride = (ptrdiff_t)VECTOR_EDGES * RAW_HEADER_SIZE;
    const __m256i zero = _mm256_setzero_si256(), one = _mm256_set1_epi32(1);
    const uint8_t *in = packing->in;
    uint8_t *out = packing->out;
    uint64_t ticks = packing->ticks;
    /* A block has too few records, and a chunk too few short steps, to overflow a lane. */
    __m256i opens = _mm256_set1_epi32((int)packing->zone_opens), outer_ticks = zero;
    const __m256i high_half = _mm256_set1_epi32((int)(ticks >> 32));
    for (; end - in >= stride; in += stride) {
        __builtin_prefetch((const void *)((uintptr_t)in + PACK_PREFETCH_DISTANCE));
        __builtin_prefetch((const void *)((uintptr_t)in + PACK_PREFETCH_DISTANCE + 64));
        const __m256i a = _mm256_loadu_si256((const void *)in);
        const __m256i b = _mm256_loadu_si256((const void *)(in + sizeof a));
        const __m256i c = _mm256_loadu_si256((const void *)(in + 2 * sizeof a));
        const __m256i sites = IN_ORDER(EVERY_THIRD(0x92, 0x24), 0, 3, 6, 1, 4, 7, 2, 5);
        const __m256i low_halves = EVERY_THIRD(0x24, 0x49);
        const __m256i before = _mm256_blend_epi32(
            IN_ORDER(low_halves, 0, 1, 4, 7, 2, 5, 0, 3),
            _mm256_castsi128_si256(_mm_cvtsi32_si128((int)ticks)), 1);
        const __m256i steps =
            _mm256_sub_epi32(IN_ORDER(low_halves, 1, 4, 7, 2, 5, 0, 3, 6), before);

        const __m256i is_end = _mm256_cmpeq_epi32(sites, zero);
        const __m256i rises = running_sums(_mm256_or_si256(is_end, one));
        const __m256i depths = _mm256_add_epi32(opens, rises);
        const __m256i faults = _mm256_or_si256(
            _mm256_or_si256(_mm256_srli_epi32(steps, 12), _mm256_srli_epi32(sites, 14)),
            _mm256_or_si256(_mm256_srli_epi32(depths, 31),
                            _mm256_xor_si256(EVERY_THIRD(0x49, 0x92), high_half)));
        uint64_t last_ticks;
        memcpy(&last_ticks, in + stride - sizeof last_ticks, sizeof last_ticks);
        if (!_mm256_testz_si256(faults, faults) || last_ticks < ticks)
            break;

        ticks = last_ticks;
        opens = _mm256_add_epi32(opens, IN_ORDER(rises, 7, 7, 7, 7, 7, 7, 7, 7));
        const __m256i is_outer = _mm256_andnot_si256(is_end, _mm256_cmpeq_epi32(depths, one));
        outer_ticks = _mm256_add_epi32(outer_ticks, _mm256_and_si256(is_outer, steps));
        /* A begin's head is twice that of an end after the same step. */
        const __m256i ends = _mm256_or_si256(_mm256_add_epi32(steps, steps), one);
        const __m256i heads = _mm256_add_epi32(ends, _mm256_andnot_si256(is_end, ends));
        out = put_short_uints(out, _mm256_or_si256(heads, _mm256_slli_epi32(sites, 16)));
    }
    *packing = (struct packing){
        in, out, ticks, (uint32_t)_mm256_extract_epi32(opens, 0),
        packing->outer_ticks + (uint32_t)_mm256_extract_epi32(running_sums(outer_ticks), 7)};
}

_Static_assert(HEAD_END == 1 && HEAD_BEGIN == 2 && SHORT_UINT_LIMIT == 1 << 14, "as packed above");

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
