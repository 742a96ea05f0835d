/* Builds the traces that traces.h describes. */
#include "tests/report/traces.h"

#include "tests/report/shaded_game.h"
#include "tests/support/test.h"
#include "tests/trace/builder.h"

#include <stdio.h>
#include <string.h>

#define US INT64_C(1000)
#define MS (1000 * US)
#define START (1000 * MS)

enum { PID = 100 };

struct program {
    enum trace_kind kind;
    struct builder_source *source;
    struct builder_stream *thread, *queue;
    int64_t now;
};

static const char *named(const struct program *program, const char *name)
{
    if (program->kind == WORDY_GAME)
        return test_format(WORDY_PREFIX "%s", name);
    return program->kind == HOSTILE ? HOSTILE_NAME : name;
}

static void work(struct program *program, const char *name, int64_t ns)
{
    const struct trace_site site = {.name = named(program, name),
                                    .file = "src/render/deferred_pipeline.cpp",
                                    .function = "run",
                                    .line = 1234};
    if (program->kind == WORDY_GAME)
        builder_begin_at(program->thread, &site, program->now);
    else
        builder_begin(program->thread, site.name, program->now);
    builder_end(program->thread, program->now += ns);
}

static void play(struct program *program)
{
    struct builder_stream *queue = program->queue =
        builder_queue(program->source, GPU_API_VULKAN, named(program, "graphics"));
    const int64_t light_ns = program->kind == SLOWER_GAME ? 3 * MS : 2 * MS;
    for (int frame = 1; frame <= 100; frame++) {
        const bool is_slow = program->kind == TWO_SCENES ? frame > 60 : frame == 40;
        work(program, "update", is_slow ? 31 * MS : MS);
        const int64_t start = program->now + MS;
        builder_gpu_zone(queue, SCOPE_PASS, named(program, "shadow"), start, start + MS);
        builder_gpu_zone(queue, SCOPE_PASS, named(program, "light"), start + MS,
                         start + MS + light_ns);
        builder_results(queue, builder_submit(queue, PID, program->now), start + 5 * MS);
        work(program, "draw", 6 * MS);
        work(program, "audio", 3 * MS);
        builder_frame(program->source, named(program, "screen"), program->now);
    }
}

static void blur(struct program *program)
{
    struct builder_source *source = program->source;
    struct builder_stream *queue = builder_bare_stream(source, STREAM_QUEUE, 0);
    const bool is_edited = program->kind == EDITED_BLUR;
    const struct trace_argument id = {"shader", TRACE_STRING,
                                      .string_value = is_edited ? "b200000000cc" : "b100000000aa"};
    BUILDER_UINTS(builder_definitions(source), START, RECORD_SHADER,
                  builder_name(source, id.string_value), GPU_API_VULKAN,
                  builder_name(source, "pipeline"), builder_name(source, "blur"), 0, 0, 0, 0, 0, 0,
                  0, 0, 0, 0, 0, 0, 0, 0, 0);
    const struct queue_record record = {
        builder_next_header(queue).stream, GPU_API_VULKAN,
        .device = (uint32_t)builder_name(source, is_edited ? "another device" : "device"),
        .period_ns = 1, .valid_bits = 64};
    uint8_t fields[128];
    builder_record(queue, START, RECORD_QUEUE, fields,
                   (size_t)(queue_record_put(fields, &record) - fields));
    builder_mark(queue,
                 (struct builder_mark){MARK_BEGIN, SCOPE_DISPATCH, "blur", .result = START + MS,
                                       .arguments = &id, .argument_count = 1});
    builder_gpu_end(queue, SCOPE_DISPATCH, program->now += 2 * MS);
    builder_results(queue, builder_submit(queue, PID, START), program->now);
}

static void crash(struct program *program)
{
    builder_loss(program->source, LOSS_OUT_OF_MEMORY, 7);
    builder_begin(program->thread, "load level", program->now);
    builder_gpu_zone(program->queue, SCOPE_PASS, "last pass", program->now + MS,
                     program->now + 2 * MS);
    builder_submit(program->queue, PID, program->now);
    work(program, "parse", 5 * MS);
}

static void hang(struct program *program)
{
    const int64_t start = program->now;
    builder_gpu_zone(program->queue, SCOPE_PASS, "done", start + 2 * MS, start + 4 * MS);
    builder_results(program->queue, builder_submit(program->queue, PID, start), start + 4 * MS);
    builder_begin(program->thread, "load level", start);
    for (int submit = 0; submit < 300; submit++) {
        for (int pass = 0; pass < 30; pass++)
            builder_gpu_zone(program->queue, SCOPE_PASS, test_format("pass %d", pass), 0, 0);
        builder_submit(program->queue, PID, start + MS + submit * US);
    }
    program->now = start + 9 * MS;
    builder_begin(program->thread, "wait for GPU", program->now);
    work(program, "poll", MS);
}

static void use_many_names(struct program *program)
{
    for (int i = 0; i < 5000; i++)
        work(program, test_format("zone %d", i), (5000 - i) * US);
    work(program, "zone 4999", 1);
}

static void nest_deeply(struct program *program)
{
    struct builder_stream *queue = builder_queue(program->source, GPU_API_OPENCL, "compute");
    builder_gpu_zone(queue, SCOPE_KERNEL, "diffuse", START, START + 10 * MS);
    builder_results(queue, builder_submit(queue, PID, START), START + 10 * MS);
    for (unsigned i = 0; i < 64; i++) {
        struct builder_stream *thread =
            builder_thread(program->source, PID + 1 + i, test_format("worker %u", i));
        for (int depth = 0; depth < 64; depth++)
            builder_begin(thread, test_format("level %d", depth), START + depth * (50 * US));
        for (int depth = 64; depth-- > 0;)
            builder_end(thread, START + 10 * MS - depth * (50 * US));
    }
    program->now += 10 * MS;
}

static void use_many_fibers(struct program *program)
{
    const uint64_t name = builder_name(program->source, "fiber");
    work(program, "start", US / 10);
    for (uint64_t fiber = 1; fiber <= 200000; fiber++) {
        BUILDER_UINTS(program->thread, program->now, RECORD_FIBER, fiber, name, 0);
        work(program, "job", US);
        BUILDER_UINTS(program->thread, program->now, RECORD_FIBER, 0, 0, 0);
        if (fiber % 100 == 0)
            builder_frame(program->source, "screen", program->now);
    }
    work(program, "finish", 10 * MS);
}

static void compute(struct program *program)
{
    struct builder_stream *queue = builder_queue(program->source, GPU_API_OPENCL, "compute");
    for (int step = 0; step < 20; step++) {
        if (step == 10)
            work(program, "read input", 50 * MS);
        builder_gpu_zone(queue, SCOPE_KERNEL, "diffuse", program->now, program->now + 5 * MS);
        builder_results(queue, builder_submit(queue, PID, program->now), program->now + 5 * MS);
        work(program, "step", 5 * MS);
    }
}

static void run_long(struct program *program)
{
    const int count = program->kind == LONG_RUN ? 50000 : test_long() ? 10000000 : 100000;
    for (int frame = 1; frame <= count; frame++) {
        for (int i = 0; frame == 31234 && i < 30000; i++)
            work(program, "crumb", US);
        work(program, "tick", frame == 31234 ? 10 * MS : MS);
        builder_frame(program->source, "screen", program->now);
    }
}

/* Once its control character is escaped, the cut falls within another character. */
static const char *long_name(unsigned number)
{
    static char name[2001];
    memset(name, '<', sizeof name - 1);
    name[snprintf(name, sizeof name, "%u", number)] = '\x01';
    name[number % 100 == 99 ? sizeof name - 1 : 250] = '\0';
    name[196] = '\xc3';
    name[197] = '\xa9';
    return name;
}

static void use_long_names(struct program *program)
{
    struct builder_stream *threads[100];
    struct builder_stream *queue = builder_queue(program->source, GPU_API_VULKAN, long_name(0));
    for (unsigned i = 0; i < COUNT_OF(threads); i++)
        threads[i] = builder_thread(program->source, PID + 1 + i, long_name(i));
    for (unsigned frame = 0, number = 0; frame < 12; frame++) {
        for (unsigned i = 0; i < 200; i++, number++) {
            const int64_t start = program->now, end = start + (frame < 7 ? 10 : 100) * US;
            builder_zone(threads[i % COUNT_OF(threads)], long_name(number), start, end);
            builder_gpu_zone(queue, SCOPE_PASS, long_name(number), start, end);
            builder_results(queue, builder_submit(queue, PID, start), end);
            builder_counter(program->source, long_name(number), long_name(0), start, i);
            program->now = end;
        }
        builder_frame(program->source, long_name(0), program->now);
    }
}

static void build(const char *path, enum trace_kind kind)
{
    struct builder *builder = builder_create(path);
    struct program program = {.kind = kind, .now = START};
    program.source = builder_process(builder, PID, named(&program, "program"), START);
    if (kind != EMPTY)
        program.thread = builder_thread(program.source, PID, named(&program, "main"));
    if (kind == COMPUTE)
        compute(&program);
    else if (kind == BLUR || kind == EDITED_BLUR)
        blur(&program);
    else if (kind == CPU_ONLY)
        work(&program, "solve", 20 * MS);
    else if (kind == LONG_RUN || kind == HUGE_RUN)
        run_long(&program);
    else if (kind == LONG_NAMES)
        use_long_names(&program);
    else if (kind == MANY_NAMES)
        use_many_names(&program);
    else if (kind == DEEP_THREADS)
        nest_deeply(&program);
    else if (kind == MANY_FIBERS)
        use_many_fibers(&program);
    else if (kind != EMPTY)
        play(&program);
    if (kind == CRASHED_GAME)
        crash(&program);
    else if (kind == HUNG_GAME)
        hang(&program);
    else
        builder_stop(program.source, program.now);
    builder_close(builder);
}

const char *trace_of(enum trace_kind kind)
{
    static const char *paths[TRACE_KIND_COUNT];
    if (!paths[kind] && kind == SHADED_GAME)
        paths[kind] = shaded_game_write(HOSTILE_SHADER);
    if (!paths[kind]) {
        paths[kind] = scratch_path(test_format("trace%d.gpuz", kind));
        build(paths[kind], kind);
    }
    return paths[kind];
}
