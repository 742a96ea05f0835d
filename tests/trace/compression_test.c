/* Compressed blocks: they read as plain ones do, also among damage, and cannot expand at will. */
#include "tests/trace/transcript.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { BLOCKS = 3, ZONES = 100 };

static const char *write_plain(void)
{
    struct scene scene = scene_begin();
    for (int64_t i = 0; i < (int64_t)BLOCKS * ZONES; i++) {
        builder_zone(scene.thread, "z", 200 + 20 * i, 210 + 20 * i);
        if (i % ZONES == ZONES - 1)
            builder_flush(scene.thread);
    }
    scene_end(&scene);
    return scene.path;
}

struct place {
    struct block_header header;
    size_t start, end;
};

/* Of the thread's block with that index. */
static struct place find_block(const char *path, int index)
{
    size_t size;
    const char *bytes = file_read(path, &size);
    for (struct place place = {.end = sizeof(struct file_header)}; place.end < size;) {
        place.start = place.end;
        memcpy(&place.header, bytes + place.start, sizeof place.header);
        place.end += sizeof place.header + place.header.size;
        if (place.header.kind == STREAM_THREAD && index-- == 0)
            return place;
    }
    test_fail("no such block");
}

/* A trace whose middle block has this for its compressed payload, under a right checksum. */
static const char *with_payload(const void *payload, size_t payload_size)
{
    const char *path = write_plain();
    size_t size;
    const char *bytes = file_read(path, &size);
    struct place place = find_block(path, 1);
    place.header.size = (uint32_t)payload_size;
    place.header.encoding = ENCODING_ZSTD;
    place.header.checksum = block_checksum(&place.header, payload);
    FILE *file = fopen(path, "wbe");
    fwrite(bytes, 1, place.start, file);
    fwrite(&place.header, sizeof place.header, 1, file);
    fwrite(payload, 1, payload_size, file);
    fwrite(bytes + place.end, 1, size - place.end, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void assert_lacks_one_block(const char *path, const char *warning)
{
    const char *const paths[] = {path, join(path, NULL)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct transcript result = transcribe(paths[i]);
        assert_int_equal(count_occurrences(result.events, "cpu z "), (BLOCKS - 1) * ZONES);
        assert_contains(result.events, " damaged 1\n");
        assert_contains(result.warnings, i ? "damaged" : warning);
    }
}

TEST(joining_compresses_once_and_changes_no_event)
{
    const char *plain = write_plain();
    const char *compressed = join(plain, NULL);
    const struct block_header header = find_block(compressed, 0).header;
    assert_int_equal(header.encoding, ENCODING_ZSTD);
    assert_true(header.size < find_block(plain, 0).header.size / 4);
    assert_int_equal(find_block(join(compressed, NULL), 0).header.checksum, header.checksum);

    const struct transcript expected = transcribe(plain);
    assert_string_equal(transcribe(compressed).events, expected.events);
    assert_string_equal(transcribe(compressed).details, expected.details);
    assert_string_equal(transcribe(join(compressed, plain)).events, expected.events);
}

/* Other cores compress its long blocks, while the short ones between are done at once. */
TEST(joining_a_large_file_keeps_its_blocks_in_order)
{
    enum { MANY_BLOCKS = 41, PADDING = 20000 };
    uint8_t *padding = test_keep(calloc(1, PADDING));
    for (size_t i = 0; i < PADDING; i++)
        padding[i] = hash_word(hash_word(0, i), 0) % 4;
    struct scene scene = scene_begin();
    for (int64_t i = 0; i < MANY_BLOCKS; i++) {
        builder_zone(scene.thread, "z", 200 + 100 * i, 210 + 101 * i);
        builder_record(scene.thread, 210 + 101 * i, 127, padding, i % 3 ? PADDING : 500);
        builder_flush(scene.thread);
    }
    scene_end(&scene);
    const char *joined = join(scene.path, NULL);
    for (int i = 0; i < MANY_BLOCKS; i++)
        assert_int_equal(find_block(joined, i).header.encoding, ENCODING_ZSTD);
    const struct transcript result = transcribe(joined);
    assert_int_equal(count_occurrences(result.events, "cpu z "), MANY_BLOCKS);
    assert_string_equal(result.events, transcribe(scene.path).events);
    assert_string_equal(result.warnings, "");
}

TEST(a_corrupt_byte_or_a_cut_costs_only_its_block)
{
    const char *path = join(write_plain(), NULL);
    const char *damaged = scratch_path("damaged.gpuz");
    size_t size;
    char *bytes = (char *)file_read(path, &size);
    const struct place middle = find_block(path, 1), last = find_block(path, BLOCKS - 1);
    for (size_t offset = middle.start; offset < middle.end; offset++) {
        bytes[offset] ^= 1;
        file_write(damaged, bytes, size);
        assert_lacks_one_block(damaged, "corrupt bytes");
        bytes[offset] ^= 1;
    }
    file_write(damaged, bytes, last.end - 1);
    assert_lacks_one_block(damaged, "cut short");
}

/* Of a record of an unknown type, `size` bytes in all, which start with `noise` random ones. */
static const char *with_frame_of(size_t size, size_t noise, bool states_size, size_t cut)
{
    uint8_t *records = test_keep(calloc(1, size));
    for (size_t i = 0; i < noise; i++)
        records[i] = (uint8_t)hash_word(hash_word(0, i), 0);
    const size_t fields = size - 5;
    memcpy(records,
           (uint8_t[]){0, 127, (uint8_t)(fields | 0x80), (uint8_t)(fields >> 7 | 0x80),
                       (uint8_t)(fields >> 14)},
           5);
    void *frame = test_keep(malloc(ZSTD_compressBound(size)));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, states_size);
    size_t frame_size = ZSTD_compress2(context, frame, ZSTD_compressBound(size), records, size);
    ZSTD_freeCCtx(context);
    return with_payload(frame, frame_size - cut);
}

TEST(a_frame_that_is_unsound_or_too_large_costs_only_its_block)
{
    assert_string_equal(transcribe(with_frame_of(BLOCK_MAX_PAYLOAD, 8192, true, 0)).warnings, "");
    assert_lacks_one_block(with_frame_of(BLOCK_MAX_PAYLOAD + 1, 8192, true, 0), "malformed");
    assert_lacks_one_block(with_frame_of(BLOCK_MAX_PAYLOAD, 1024, true, 0), "malformed");
    assert_lacks_one_block(with_frame_of(1000, 0, false, 0), "malformed");
    assert_lacks_one_block(with_frame_of(1000, 0, true, 1), "malformed");
    assert_lacks_one_block(with_payload("no frame", 8), "malformed");
    assert_lacks_one_block(with_payload("", 0), "malformed");
}

TEST(a_block_that_would_expand_too_much_is_padded)
{
    struct scene scene = scene_begin();
    builder_begin(scene.thread, "z", 200);
    builder_record(scene.thread, 200, 127, test_keep(calloc(1, 30000)), 30000);
    builder_end(scene.thread, 300);
    scene_end(&scene);
    const char *joined = join(scene.path, NULL);
    assert_in_range(find_block(joined, 0).header.size, 30000 / BLOCK_MAX_EXPANSION, 200);
    assert_string_equal(transcribe(joined).events, "cpu z 200-300\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joining_compresses_once_and_changes_no_event),
        cmocka_unit_test(joining_a_large_file_keeps_its_blocks_in_order),
        cmocka_unit_test(a_corrupt_byte_or_a_cut_costs_only_its_block),
        cmocka_unit_test(a_frame_that_is_unsound_or_too_large_costs_only_its_block),
        cmocka_unit_test(a_block_that_would_expand_too_much_is_padded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
