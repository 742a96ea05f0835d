/* Damaged and foreign files, pools, and joining. */
#include "tests/trace/transcript.h"

#include "format/block_builder.h"
#include "format/pool.h"
#include "trace/join.h"
#include "trace/limits.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCKS 3

/* A block per zone; ends[0] is where the first begins. */
static const char *write_blocks(size_t ends[BLOCKS + 1])
{
    struct scene scene = scene_begin();
    builder_name(scene.source, "z");
    ends[0] = builder_flush(scene.queue);
    for (int64_t i = 1; i <= BLOCKS; i++) {
        builder_zone(scene.thread, "z", 200 * i, 200 * i + 50);
        ends[i] = builder_flush(scene.thread);
    }
    scene_end(&scene);
    return scene.path;
}

static void flip_byte(const char *path, size_t offset)
{
    size_t size;
    char *bytes = (char *)file_read(path, &size);
    bytes[offset] ^= 0x10;
    file_write(path, bytes, size);
}

static const char *error_for(const void *bytes, size_t size)
{
    const char *path = scratch_path("file");
    file_write(path, bytes, size);
    return transcribe(path).error;
}

TEST(cut_at_any_byte_a_trace_gives_every_whole_block)
{
    size_t ends[BLOCKS + 1], size;
    const char *path = write_blocks(ends);
    const char *bytes = file_read(path, &size);
    struct block_header first;
    memcpy(&first, bytes + sizeof(struct file_header), sizeof first);
    const size_t first_end = sizeof(struct file_header) + sizeof first + first.size;

    for (size_t cut = size - 1; cut > 0; cut--) {
        assert_int_equal(truncate(path, (off_t)cut), 0);
        struct transcript result = transcribe(path);
        if (cut < first_end) {
            assert_true(cut == sizeof(struct file_header) || strstr(result.error, "cut short"));
            continue;
        }
        size_t whole = 0;
        bool between = cut == first_end || cut == ends[0];
        for (size_t i = 1; i <= BLOCKS; i++) {
            whole += ends[i] <= cut;
            between |= ends[i] == cut;
        }
        assert_int_equal(count_occurrences(result.events, "cpu z "), whole);
        assert_int_equal(count_occurrences(result.events, "loss - damaged 1\n"), !between);
        assert_int_equal(count_occurrences(result.warnings, "cut short"), !between);
        assert_contains(result.warnings, "may be missing");
    }
}

TEST(a_corrupt_byte_costs_only_its_block)
{
    size_t ends[BLOCKS + 1];
    const char *path = write_blocks(ends);
    for (size_t offset = ends[1]; offset < ends[2]; offset++) {
        flip_byte(path, offset);
        struct transcript result = transcribe(path);
        assert_string_equal(result.events, "cpu z 200-250\ncpu z 600-650\nloss 7 damaged 1\n");
        assert_contains(result.warnings, "some zones of thread 8 in process 7 are missing");
        assert_contains(result.warnings,
                        test_format("%zu corrupt bytes at offset %zu", ends[2] - ends[1], ends[1]));
        flip_byte(path, offset);
    }
}

TEST(damage_still_shows_after_joining)
{
    for (size_t block = 1; block <= BLOCKS; block++) {
        size_t ends[BLOCKS + 1];
        const char *path = write_blocks(ends);
        flip_byte(path, ends[block] - 1);
        const char *events = transcribe(path).events;
        assert_contains(events, block < BLOCKS ? "loss 7 damaged 1\n" : "loss - damaged 1\n");
        struct transcript joined = transcribe(join(join(path, NULL), NULL));
        assert_string_equal(joined.events, events);
        assert_contains(joined.warnings, "damaged");
    }
}

TEST(zones_frames_and_parts_do_not_reach_across_a_gap)
{
    struct scene scene = scene_begin();
    struct builder_stream *shared = builder_shared(scene.source);
    builder_begin(scene.thread, "before", 200);
    builder_zone(scene.thread, "child", 300, 400);
    builder_flush(scene.thread);
    builder_end(scene.thread, 500);
    builder_begin(scene.thread, "dropped", 600);
    builder_drop(scene.thread);
    builder_end(scene.thread, 700);

    builder_frame(scene.source, "f", 200);
    BUILDER_UINTS(shared, 250, RECORD_FRAGMENT, 1);
    builder_flush(shared);
    BUILDER_UINTS(shared, 250, RECORD_FRAGMENT, 1);
    builder_drop(shared);
    BUILDER_UINTS(shared, 250, RECORD_COUNTER, 1, 1, 1);
    builder_frame(scene.source, "f", 800);
    builder_frame(scene.source, "f", 900);
    assert_string_equal(
        scene_end(&scene).events,
        "cpu child 300-400 in before\nframe f 1 100-200\ncpu before 200-400 unfinished\n"
        "frame f 3 800-900\nloss 7 damaged 2\nloss 7 unmatched_end 1\n");
}

TEST(a_malformed_record_costs_the_rest_of_its_block)
{
    struct scene scene = scene_begin();
    builder_zone(scene.thread, "a", 200, 300);
    builder_bytes(scene.thread, "\0\x0b\x7f", 3);
    builder_zone(scene.thread, "b", 400, 500);
    builder_flush(scene.thread);
    builder_zone(scene.thread, "c", 600, 700);
    struct transcript result = scene_end(&scene);
    assert_string_equal(result.events, "cpu a 200-300\ncpu c 600-700\nloss 7 damaged 1\n");
    assert_string_equal(
        result.warnings,
        "the trace is damaged: some zones of thread 8 in process 7 are malformed\n");
}

TEST(what_is_no_trace_is_named)
{
    assert_contains(error_for("", 0), "empty");
    assert_contains(transcribe(scratch_folder()).error, "folder");
    assert_contains(transcribe(scratch_path("absent")).error, "No such file");
    assert_contains(error_for("{\"traceEvents\":[]}", 18), "JSON");
    assert_contains(error_for("\n\x02P\x01", 4), "Perfetto");
    assert_contains(error_for("tr\xfdP\1\1", 6), "Tracy");
    assert_contains(error_for("\x1f\x8b\x08", 3), "gzip");
    assert_contains(error_for(POOL_MAGIC, 8), "pool");
    assert_string_equal(error_for("hello", 5), "not a gpuzone trace");
    const char *pipe = scratch_path("pipe");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    assert_contains(transcribe(pipe).error, "not a regular file");
}

TEST(a_newer_version_or_encoding_is_refused)
{
    struct {
        struct file_header file;
        struct block_header block;
    } start = {FILE_HEADER_INIT, {BLOCK_MAGIC, .source = 1, .encoding = 3}};
    start.block.checksum = block_checksum(&start.block, "");
    assert_contains(error_for(&start, sizeof start),
                    "newer version of gpuzone: it has block encoding 3");
    start.file.version = 3;
    assert_contains(error_for(&start, sizeof start), "newer version of gpuzone: its format is 3");
}

TEST(false_blocks_and_too_many_sources_are_refused)
{
    const size_t count = MAX_SOURCES + 1;
    struct {
        struct file_header file;
        struct block_header blocks[];
    } *file = test_keep(malloc(sizeof *file + count * sizeof *file->blocks));
    const size_t size = sizeof *file + count * sizeof *file->blocks;
    file->file = (struct file_header)FILE_HEADER_INIT;
    for (size_t i = 0; i < count; i++)
        file->blocks[i] = (struct block_header){BLOCK_MAGIC, .size = BLOCK_MAX_PAYLOAD};
    assert_contains(error_for(file, size), "too damaged");
    for (size_t i = 0; i < count; i++) {
        file->blocks[i] = (struct block_header){BLOCK_MAGIC, .source = i + 1};
        file->blocks[i].checksum = block_checksum(&file->blocks[i], "");
    }
    assert_contains(error_for(file, size), "past the limit of 65536 recordings");
}

/* In a file this large, several cores check the blocks, and the scan then reads only summaries. */
TEST(a_threads_block_with_the_number_of_the_notes_is_no_note)
{
    enum { COUNT = 40, SIZE = 64 * 1024 };
    static uint8_t fields[SIZE], block[BLOCK_BUFFER_SIZE((size_t)2 * SIZE)];
    uint8_t *const file = test_keep(malloc(COUNT * sizeof block)), *end = file;
    end = mempcpy(end, &(struct file_header)FILE_HEADER_INIT, sizeof(struct file_header));
    struct block_builder builder = {.header = {.stream = NOTES_STREAM, .kind = STREAM_THREAD},
                                    .buffer = {block, sizeof block}};
    for (int i = 0; i < COUNT; i++) {
        block_builder_add_typed(&builder, RECORD_DAMAGE, 1, fields, sizeof fields);
        end = mempcpy(end, block, block_builder_finish(&builder));
    }
    assert_string_equal(error_for(file, (size_t)(end - file)), "");
}

struct slot {
    struct chunk_header header;
    uint8_t records[CHUNK_CAPACITY];
};

struct pool_file {
    union {
        struct pool_header header;
        struct slot room;
    };
    struct slot slots[5];
};

static void put_raw(struct slot *slot, uint32_t tag, uint64_t ticks, const char *fields)
{
    uint8_t *out = slot->records + slot->header.used;
    uint32_t size = tag >= RAW_TYPED ? tag & 0xffffu : 0;
    memcpy(out, &tag, sizeof tag);
    memcpy(out + sizeof tag, &ticks, sizeof ticks);
    memcpy(out + RAW_HEADER_SIZE, fields, size);
    slot->header.used += RAW_RECORD_SIZE(size);
}

static void aim_slot(struct slot *slot, const struct builder_stream *stream, int64_t offset)
{
    struct block_header next = builder_next_header(stream);
    slot->header = (struct chunk_header){.position = next.position + (uint64_t)offset,
                                         .stream = next.stream,
                                         .tid = next.tid,
                                         .kind = next.kind};
}

struct crash {
    const char *path;
    const char *pool_path;
    struct pool_file *pool;
};

#define WRITTEN "cpu w 210-220 in outer\ncpu w 230-240 in outer\ncpu w 250-260 in outer\n"
#define RECOVERED WRITTEN "cpu new 300-400 in outer\ncpu outer 200-400 unfinished\n"

/* The slots are out of order: one is new, one partly written, one wholly, and one has a name. */
static struct crash crash(void)
{
    struct scene scene = scene_begin();
    builder_loss(scene.source, LOSS_RESULTS_FULL, 2);
    builder_begin(scene.thread, "outer", 200);
    for (int64_t ns = 210; ns < 260; ns += 20)
        builder_zone(scene.thread, "w", ns, ns + 10);
    builder_flush(scene.queue);
    builder_flush(scene.thread);

    struct pool_file *pool = test_keep(calloc(1, sizeof *pool));
    pool->header = (struct pool_header){POOL_MAGIC, POOL_VERSION,
                                        .source = builder_next_header(scene.thread).source,
                                        .losses[LOSS_RESULTS_FULL] = 3};
    aim_slot(&pool->slots[0], scene.thread, RAW_HEADER_SIZE);
    put_raw(&pool->slots[0], 0, 400, "");
    aim_slot(&pool->slots[1], scene.thread, -(int64_t)RAW_HEADER_SIZE);
    put_raw(&pool->slots[1], 0, 260, "");
    put_raw(&pool->slots[1], 0x70, 300, "");
    aim_slot(&pool->slots[2], scene.thread, -(int64_t)RAW_HEADER_SIZE);
    put_raw(&pool->slots[2], 0, 260, "");
    aim_slot(&pool->slots[3], builder_definitions(scene.source), 0);
    put_raw(&pool->slots[3], RAW_TAG(RECORD_NAME, 5), 300, "\x70\3new");
    builder_close(scene.builder);
    struct crash crash = {scene.path, test_format("%s" POOL_SUFFIX, scene.path), pool};
    file_write(crash.pool_path, pool, sizeof *pool);
    return crash;
}

static void append_half_a_block(const char *path)
{
    FILE *file = fopen(path, "ab");
    fwrite(&(struct block_header){BLOCK_MAGIC, .size = 100}, sizeof(struct block_header), 1, file);
    assert_int_equal(fclose(file), 0);
}

TEST(a_pool_gives_exactly_what_was_not_written_also_after_joining)
{
    struct crash dead = crash();
    append_half_a_block(dead.path);
    const char *joined = join(dead.path, NULL);
    for (int i = 0; i < 3; i++) {
        if (i == 2)
            file_write(test_format("%s" POOL_SUFFIX, joined), dead.pool, sizeof *dead.pool);
        struct transcript result = transcribe(i ? joined : dead.path);
        assert_string_equal(result.events, RECOVERED "loss 7 results_full 3\n");
        assert_contains(result.details, "game on host 100-400 died");
        assert_string_equal(result.warnings, "");
    }
}

TEST(the_pool_of_a_live_recorder_is_left_alone)
{
    struct crash live = crash();
    append_half_a_block(live.path);
    int fd = open(live.pool_path, O_RDWR);
    assert_int_equal(flock(fd, LOCK_EX), 0);
    struct transcript result = transcribe(live.path);
    close(fd);
    assert_string_equal(result.events,
                        WRITTEN "cpu outer 200-260 unfinished\nloss 7 results_full 2\n");
    assert_string_equal(result.warnings,
                        "the trace is still being written: this is what it holds now\n");
}

TEST(the_pool_of_another_recording_is_ignored)
{
    struct crash dead = crash();
    dead.pool->header.source++;
    file_write(dead.pool_path, dead.pool, sizeof *dead.pool);
    struct transcript result = transcribe(dead.path);
    assert_lacks(result.events, "new");
    assert_contains(result.warnings, "there is no pool");
}

TEST(a_pool_serves_a_trace_that_has_no_block_yet)
{
    struct crash dead = crash();
    for (size_t i = 0; i < COUNT_OF(dead.pool->slots); i++)
        dead.pool->slots[i].header.position = 0;
    dead.pool->slots[0].header.stream = dead.pool->slots[2].header.stream = 0;
    file_write(dead.pool_path, dead.pool, sizeof *dead.pool);
    assert_int_equal(truncate(dead.path, sizeof(struct file_header) + 5), 0);
    assert_string_equal(
        transcribe(dead.path).events,
        "cpu new 300-300 unfinished\nloss 0 unmatched_end 1\nloss 0 results_full 3\n");
}

TEST(a_damaged_pool_gives_what_is_sound)
{
    struct crash dead = crash();
    put_raw(&dead.pool->slots[0], RAW_TAG(RECORD_FRAME, 8), 500, "too long");
    dead.pool->slots[0].header.used -= 4;
    dead.pool->slots[4].header = (struct chunk_header){.used = UINT32_MAX, .stream = 50};
    file_write(dead.pool_path, dead.pool, sizeof *dead.pool);
    struct transcript result = transcribe(dead.path);
    assert_string_equal(result.events, RECOVERED "loss 7 damaged 2\nloss 7 results_full 3\n");
    assert_contains(result.warnings, "the pool beside the trace is damaged");
    assert_string_equal(transcribe(join(dead.path, NULL)).events, result.events);
}

TEST(joining_keeps_each_recording_once)
{
    struct transcript nothing = transcribe(join(NULL, NULL));
    assert_string_equal(test_format("%s%s%s", nothing.error, nothing.warnings, nothing.details),
                        "");

    size_t ends[BLOCKS + 1];
    const char *path = write_blocks(ends);
    const char *events = transcribe(path).events;
    assert_string_equal(transcribe(join(path, write_blocks(ends))).events,
                        "cpu z 200-250\ncpu z 200-250\ncpu z 400-450\ncpu z 400-450\n"
                        "cpu z 600-650\ncpu z 600-650\n");
    struct transcript twice = transcribe(join(path, path));
    assert_string_equal(twice.events, events);
    assert_contains(twice.warnings, "twice");
}

TEST(joining_reports_a_full_disk)
{
    size_t ends[BLOCKS + 1];
    struct trace_error error;
    FILE *full = fopen("/dev/full", "wb");
    assert_false(trace_join_append(full, write_blocks(ends), NULL, NULL, &error));
    assert_contains(error.message, "No space left");
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cut_at_any_byte_a_trace_gives_every_whole_block),
        cmocka_unit_test(a_corrupt_byte_costs_only_its_block),
        cmocka_unit_test(damage_still_shows_after_joining),
        cmocka_unit_test(zones_frames_and_parts_do_not_reach_across_a_gap),
        cmocka_unit_test(a_malformed_record_costs_the_rest_of_its_block),
        cmocka_unit_test(what_is_no_trace_is_named),
        cmocka_unit_test(a_newer_version_or_encoding_is_refused),
        cmocka_unit_test(false_blocks_and_too_many_sources_are_refused),
        cmocka_unit_test(a_threads_block_with_the_number_of_the_notes_is_no_note),
        cmocka_unit_test(a_pool_gives_exactly_what_was_not_written_also_after_joining),
        cmocka_unit_test(the_pool_of_a_live_recorder_is_left_alone),
        cmocka_unit_test(the_pool_of_another_recording_is_ignored),
        cmocka_unit_test(a_pool_serves_a_trace_that_has_no_block_yet),
        cmocka_unit_test(a_damaged_pool_gives_what_is_sound),
        cmocka_unit_test(joining_keeps_each_recording_once),
        cmocka_unit_test(joining_reports_a_full_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
