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
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_size_of_step_and_site_comes_back),
                                       cmocka_unit_test(the_checksum_sees_every_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
