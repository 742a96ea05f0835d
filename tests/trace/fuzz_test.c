/* A short run of the fuzz target over seeded mutations of rich traces, with any compiler.
 * Given a folder, it writes them there instead, as libFuzzer's first inputs. */
#include "tests/trace/builder_events.h"
#include "tests/trace/fuzz_input.h"
#include "tests/trace/transcript.h"

#include "format/fields.h"
#include "format/pool.h"

#include <stdio.h>
#include <stdlib.h>

struct input {
    uint8_t bytes[4096];
    size_t size;
};

static void add_work(struct scene *scene, struct builder_stream *queue, int64_t ns)
{
    const struct trace_site site = {0, "site", "a.c", "f", 1};
    const struct trace_argument argument = {"key", TRACE_UINT, {1}};
    const struct builder_mark marks[] = {
        {MARK_BEGIN, SCOPE_QUEUE_LABEL, "next", .stamp = STAMP_NEXT},
        {MARK_BEGIN, SCOPE_PASS, .result = ns + 10, .site = &site, .record_tid = 1,
         .arguments = &argument, .argument_count = 1},
        {MARK_VALUE, SCOPE_PASS, "sum", .result = 5},
        {MARK_VALUE, SCOPE_PASS, "renamed", STAMP_GIVEN, .arguments = &argument,
         .argument_count = 1},
        {MARK_STAMP, SCOPE_PASS, "time", .result = ns + 20},
        {MARK_BEGIN, SCOPE_DRAW, .stamp = STAMP_LOST, .cause = LOSS_PROTECTED},
        {MARK_BEGIN, SCOPE_ZONE, .stamp = STAMP_HIDDEN},
        {MARK_END, SCOPE_PASS, .result = ns + 30},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        builder_mark(queue, marks[i]);
    uint64_t submit = builder_submit(queue, 8, ns);
    builder_dependency(queue, submit, scene->queue, 1);
    builder_mark(queue,
                 (struct builder_mark){MARK_END, SCOPE_QUEUE_LABEL, .stamp = STAMP_PREVIOUS});
    builder_between_submits(queue);
    builder_flush(queue);
    builder_results(queue, submit, ns + 100);

    builder_begin_at(scene->thread, &site, ns);
    builder_argument(scene->thread, argument);
    builder_submitted(scene->thread, queue, submit);
    builder_waited_for(scene->thread, queue, submit);
    builder_zone(scene->thread, "inner", ns + 1, ns + 2);
    builder_flush(scene->thread);
    builder_end(scene->thread, ns + 3);
    builder_frame(scene->source, "frame", ns);
    builder_counter(scene->source, "counter", "unit", ns, -1);
}

static void add_frame(struct input *input, struct fuzz_frame frame, const void *payload)
{
    if (input->size + sizeof frame + frame.size > sizeof input->bytes)
        test_fail("the seed is too large");
    memcpy(input->bytes + input->size, &frame, sizeof frame);
    memcpy(input->bytes + input->size + sizeof frame, payload, frame.size);
    input->size += sizeof frame + frame.size;
}

/* The first source becomes one of the target's, and all others another. */
static struct input input_of(const char *path)
{
    struct input input = {0};
    size_t size;
    const char *file = file_read(path, &size);
    struct block_header first, block;
    memcpy(&first, file + sizeof(struct file_header), sizeof first);
    for (size_t at = sizeof(struct file_header); at < size; at += sizeof block + block.size) {
        memcpy(&block, file + at, sizeof block);
        struct fuzz_frame frame = {block.encoding == ENCODING_ZSTD ? FUZZ_COMPRESSED : FUZZ_BLOCK,
                                   block.source != first.source, (uint8_t)block.stream, block.kind,
                                   (uint16_t)block.size};
        add_frame(&input, frame, file + at + sizeof block);
    }
    return input;
}

static struct input make_cpu_seed(bool compressed)
{
    const char *path = scratch_path("cpu.gpuz");
    struct builder *builder = builder_create(path);
    builder_cpu_scene(builder, 100);
    builder_close(builder);
    return input_of(compressed ? join(path, NULL) : path);
}

static struct input make_gpu_seed(void)
{
    struct scene scene = scene_begin();
    builder_shader_scene(scene.source, 1000);
    add_work(&scene, scene.queue, 1000);
    add_work(&scene, scene.queue, 2000);
    builder_loss(scene.source, LOSS_RESULTS_FULL, 1);
    scene.source = builder_process(scene.builder, 7, "game", 150);
    scene.thread = builder_thread(scene.source, 8, NULL);
    scene.queue = builder_queue(scene.source, GPU_API_OPENCL, "graphics");
    add_work(&scene, scene.queue, 1500);
    scene_end(&scene);

    struct input input = input_of(scene.path);
    const uint32_t raw[] = {1, 3000, 0, RAW_TAG(RECORD_ZONE_ARGUMENT, 3), 3001, 0, 1, 0, 3002, 0};
    add_frame(&input, (struct fuzz_frame){FUZZ_CHUNK, 0, 3, STREAM_THREAD, sizeof raw}, raw);
    return input;
}

/* A snapshot of frames that each leak two labels, with the last stamp still pending. */
static struct input make_opengl_seed(void)
{
    struct scene scene = scene_begin();
    struct builder_stream *queue = builder_queue(scene.source, GPU_API_OPENGL, "context");
    builder_record(builder_definitions(scene.source), 1500, RECORD_STREAM_START, NULL, 0);
    for (int64_t ns = 1000; ns <= 4000; ns += 1000) {
        const struct builder_mark marks[] = {
            {MARK_BEGIN, SCOPE_SUBMIT, "frame", .result = ns + 100},
            {MARK_BEGIN, SCOPE_LABEL, "group", .result = ns + 200},
            {MARK_BEGIN, SCOPE_QUEUE_LABEL, "marker", .result = ns + 300},
            {MARK_END, SCOPE_SUBMIT, .result = ns + 400},
        };
        uint64_t last = 0;
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            builder_mark(queue, marks[i]);
            last = builder_submit(queue, 8, ns + (int64_t)i);
        }
        builder_record(queue, ns + 50, RECORD_QUEUE_FLUSH, NULL, 0);
        for (uint64_t submit = last - 3; submit <= last - (ns == 4000); submit++)
            builder_results(queue, submit, ns + 500);
        RECORD(scene.thread, ns, THREAD_TIME, UINT(ns / 2), UINT(ns / 1000), UINT(0));
        RECORD(builder_shared(scene.source), ns, FRAME, NAME("present"), UINT(8),
               UINT(builder_next_header(queue).stream), UINT(ns));
    }
    builder_begin(scene.thread, "glFinish", 4600);
    uint8_t drained[8];
    put_fixed(drained, 5000);
    builder_record(builder_definitions(scene.source), 5000, RECORD_STREAM_END, drained,
                   sizeof drained);
    builder_close(scene.builder);
    return input_of(scene.path);
}

static struct input make_paused_seed(void)
{
    return input_of(path_in_source("tests/trace/frozen/pause.gpuz"));
}

static void mutate(struct input seed)
{
    fuzz_event_count = 0;
    LLVMFuzzerTestOneInput(seed.bytes, seed.size);
    const uint64_t seed_events = fuzz_event_count;
    assert_true(seed_events > 20);

    const uint64_t runs = test_long() ? 300000 : 2000;
    uint64_t random = 1;
    for (uint64_t run = 0; run < runs; run++) {
        struct input input = seed;
        for (uint64_t edit = 0; edit <= run % 8; edit++) {
            random = hash_word(random, run);
            input.bytes[(random >> 16) % input.size] =
                (uint8_t)(random & 256 ? random : random % 20);
        }
        LLVMFuzzerTestOneInput(input.bytes, input.size);
    }
    /* Mutations that spoiled the whole file would test nothing. */
    assert_true(fuzz_event_count > runs * seed_events / 8);
}

TEST(mutated_traces_keep_the_readers_promises)
{
    mutate(make_gpu_seed());
    mutate(make_opengl_seed());
    mutate(make_cpu_seed(false));
    mutate(make_cpu_seed(true));
    mutate(make_paused_seed());
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        const struct input seeds[] = {make_gpu_seed(), make_opengl_seed(), make_cpu_seed(false),
                                      make_cpu_seed(true), make_paused_seed()};
        for (size_t i = 0; i < COUNT_OF(seeds); i++)
            file_write(test_format("%s/seed%zu", argv[1], i), seeds[i].bytes, seeds[i].size);
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutated_traces_keep_the_readers_promises)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
