/* Packing keeps every record, whichever of its paths a step or a site takes. */
#include "format/pack.h"
#include "format/walk.h"
#include "tests/support/test.h"

enum { CHUNKS = 2, BITS = 45, NEARBY = 3, TYPED_SIZE = 5 };

static struct {
    struct chunk_header header;
    uint8_t records[CHUNK_CAPACITY];
} chunks[CHUNKS];

static uint8_t block[PACKED_BLOCK_MAX];

static const uint32_t tags[] = {
    0, 1, 0x7f, 0x80, 0x3fff, 0x4000, RAW_TYPED - 1, 0, RAW_TAG(RECORD_NAME, TYPED_SIZE)};

enum { TAGS = sizeof tags / sizeof tags[0], RECORDS = BITS * NEARBY * TAGS };

/* Around each power of two, and backwards for the last. */
static uint64_t step_before(size_t record)
{
    const size_t bit = record / TAGS / NEARBY;
    return bit == BITS - 1 ? (uint64_t)-7 : ((uint64_t)1 << bit) + record / TAGS % NEARBY - 1;
}

static void pack_all(void)
{
    uint64_t ticks = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        const uint32_t tag = tags[i % TAGS];
        struct chunk_header *header = &chunks[i * CHUNKS / RECORDS].header;
        uint8_t *record = chunks[i * CHUNKS / RECORDS].records + header->used;
        ticks += step_before(i);
        memcpy(record, &tag, sizeof tag);
        memcpy(record + sizeof tag, &ticks, sizeof ticks);
        header->used += tag < RAW_TYPED ? RAW_HEADER_SIZE : RAW_RECORD_SIZE(TYPED_SIZE);
    }
    struct block_builder builder;
    pack_begin(&builder, &chunks[0].header, 0, 1, block);
    for (size_t i = 0; i < CHUNKS; i++)
        pack_chunk(&builder, &chunks[i].header, 0, chunks[i].header.used);
    assert_int_not_equal(block_builder_finish(&builder), 0);
}

static void every_size_of_step_and_site_comes_back(void **state)
{
    (void)state;
    pack_all();
    struct block_header header;
    memcpy(&header, block, sizeof header);
    assert_int_equal(header.span, chunks[0].header.used + chunks[1].header.used);

    struct fields in = block_contents(&header, block + sizeof header);
    struct record record = {0};
    uint64_t ticks = 0;
    uint64_t expected_ticks = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        const uint32_t tag = tags[i % TAGS];
        assert_true(get_record(&in, &ticks, &record));
        expected_ticks += step_before(i);
        assert_int_equal(record.ticks, expected_ticks);
        if (tag == 0) {
            assert_int_equal(record.type, RECORD_ZONE_END);
        } else if (tag < RAW_TYPED) {
            assert_int_equal(record.type, RECORD_ZONE_BEGIN);
            assert_int_equal(record.site, tag);
        } else {
            assert_int_equal(record.type, RECORD_NAME);
            assert_int_equal(fields_left(&record.fields), TYPED_SIZE);
        }
    }
    assert_int_equal(fields_left(&in), 0);
}

/* A chunk of random records, with the block that the plain builder makes of them. */
struct random_chunk {
    uint64_t seed;
    unsigned oddness; /* one record in this many is of a kind that some path must pass on */
    uint64_t ticks, depth;
    struct block_builder expected;
};

static uint64_t random_below(struct random_chunk *chunk, uint64_t limit)
{
    chunk->seed = hash_word(chunk->seed, 1);
    return chunk->seed % limit;
}

static bool is_odd(struct random_chunk *chunk)
{
    return random_below(chunk, chunk->oddness) == 0;
}

static uint64_t random_step(struct random_chunk *chunk)
{
    /* Those that are small in their low 16 or 32 bits would deceive a vector. */
    static const uint64_t odd_steps[] = {4095,
                                         4096,
                                         8192,
                                         1 << 16,
                                         1ull << 32,
                                         1ull << 40,
                                         0 - (1ull << 32),
                                         0 - 1ull,
                                         (1ull << 32) - 9,
                                         9 - (1ull << 32)};
    return is_odd(chunk) ? odd_steps[random_below(chunk, sizeof odd_steps / sizeof odd_steps[0])]
                         : random_below(chunk, 1u << random_below(chunk, 13));
}

static struct record random_record(struct random_chunk *chunk, bool deepens, uint8_t *fields)
{
    static const uint32_t types[] = {RECORD_ZONE_ATTRIBUTES, RECORD_LOCK,     RECORD_COUNTER_VALUE,
                                     RECORD_QUEUE_SUBMIT,    RECORD_FRAGMENT, 200};
    struct record record = {.type = RECORD_ZONE_BEGIN, .ticks = chunk->ticks += random_step(chunk)};
    record.site = 1 + random_below(chunk, (2u << random_below(chunk, 14)) - 1);
    if (is_odd(chunk)) {
        const size_t size = random_below(chunk, 60);
        for (size_t i = 0; i < size; i++)
            fields[i] = (uint8_t)random_below(chunk, 4);
        record.type = types[random_below(chunk, sizeof types / sizeof types[0])];
        record.fields = fields_of(fields, size);
    } else if (!deepens && (chunk->depth ? random_below(chunk, 5) < 3 : is_odd(chunk))) {
        record.type = RECORD_ZONE_END;
        chunk->depth -= chunk->depth != 0;
    } else {
        record.site <<= is_odd(chunk) ? 16 : 0;
        chunk->depth++;
    }
    return record;
}

static void random_chunk_fill(struct random_chunk *chunk, bool deepens)
{
    struct chunk_header *header = &chunks[0].header;
    for (header->used = 0; header->used < CHUNK_CAPACITY - RAW_RECORD_SIZE(60);) {
        uint8_t *raw = chunks[0].records + header->used;
        const struct record record = random_record(chunk, deepens, raw + RAW_HEADER_SIZE);
        const size_t size = fields_left(&record.fields);
        const uint32_t tag = record.type == RECORD_ZONE_END     ? 0
                             : record.type == RECORD_ZONE_BEGIN ? (uint32_t)record.site
                                                                : RAW_TAG(record.type, size);
        memcpy(raw, &tag, sizeof tag);
        memcpy(raw + sizeof tag, &record.ticks, sizeof record.ticks);
        header->used += RAW_RECORD_SIZE(size);
        block_builder_put(&chunk->expected, &record);
    }
    chunk->expected.header.span += header->used;
}

static void every_path_gives_the_plain_builders_block_and_summary(void **state)
{
    (void)state;
    static uint8_t expected[PACKED_BLOCK_MAX];
    chunks[0].header.kind = STREAM_THREAD;
    for (unsigned round = 0; round < 96; round++) {
        /* Every eighth only nests, far past what a vector counts. The ticks soon carry into a word.
         */
        const bool deepens = round % 8 == 7;
        struct random_chunk chunk = {
            .seed = round, .oddness = 3u << round % 16, .ticks = (7ull << 32) - 500000};
        struct block_builder builder;
        pack_begin(&chunk.expected, &chunks[0].header, 0, 1, expected);
        pack_begin(&builder, &chunks[0].header, 0, 1, block);
        while (pack_has_room(&builder, BLOCK_GOAL)) {
            random_chunk_fill(&chunk, deepens);
            pack_chunk(&builder, &chunks[0].header, 0, chunks[0].header.used);
        }
        const size_t size = block_builder_finish(&chunk.expected);
        assert_int_equal(block_builder_finish(&builder), size);
        assert_memory_equal(block, expected, size);
    }
}

static void the_checksum_sees_every_bit(void **state)
{
    (void)state;
    uint8_t bytes[100] = {0};
    for (size_t size = 1; size <= sizeof bytes; size++) {
        const uint64_t whole = hash_bytes(0, bytes, size);
        for (size_t bit = 0; bit < 8 * size; bit++) {
            bytes[bit / 8] = (uint8_t)(1 << bit % 8);
            assert_int_not_equal(hash_bytes(0, bytes, size), whole);
            bytes[bit / 8] = 0;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_of_step_and_site_comes_back),
        cmocka_unit_test(every_path_gives_the_plain_builders_block_and_summary),
        cmocka_unit_test(the_checksum_sees_every_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
