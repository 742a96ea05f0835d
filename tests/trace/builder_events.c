/* Records from lists of fields, and a scene made of them. */
#include "tests/trace/builder_events.h"

#include "tests/trace/builder_state.h"

/* Returns the field at which it stopped: an attribute, or the end. */
static const struct field *append_fields(struct builder_source *source, byte_array *bytes,
                                         const struct field *field)
{
    for (; field->type != FIELD_END && field->type != FIELD_ATTRIBUTE; field++) {
        if (field->type == FIELD_UINT)
            append_uint(bytes, field->number);
        else if (field->type == FIELD_INT)
            append_int(bytes, (int64_t)field->number);
        else if (field->type == FIELD_DOUBLE)
            append(bytes, &field->real, sizeof field->real);
        else if (field->type == FIELD_NAME)
            append_uint(bytes, builder_name(source, field->text));
        else
            append(bytes, field->text, strlen(field->text));
    }
    return field;
}

void builder_fields(struct builder_stream *stream, int64_t ns, unsigned type,
                    const struct field *fields)
{
    byte_array record = {0};
    for (fields = append_fields(stream->source, &record, fields); fields->type != FIELD_END;) {
        byte_array attribute = {0};
        append_uint(&record, fields->number);
        fields = append_fields(stream->source, &attribute, fields + 1);
        append_uint(&record, attribute.count);
        append(&record, attribute.items, attribute.count);
        free(attribute.items);
    }
    put_record(stream, ns, type, &record);
}

void builder_shader_scene(struct builder_source *source, int64_t ns)
{
    struct builder_stream *definitions = builder_definitions(source);
    const char *id = "00000000b10b";
    const uint64_t code = 1000;
    for (int creations = 1; creations <= 2; creations++)
        RECORD(definitions, ns, SHADER, NAME(id), UINT(GPU_API_VULKAN), NAME("pipeline"), UINT(0),
               NAME("blur.comp 000000"), NAME("blur.comp"), NAME("compute"), NAME("main"), UINT(0),
               NAME("0=64"), NAME("64x1x1"), UINT(creations), UINT(1), UINT(30 + creations),
               UINT(ns), UINT(11), UINT(3), UINT(31), UINT(SHADER_CACHE_MISS));
    for (int registers = 8; registers <= 16; registers += 8)
        RECORD(definitions, ns, SHADER_STATISTIC, NAME(id), NAME("CS"), NAME("VGPRs"),
               UINT(VALUE_UINT), UINT(registers));
    RECORD(definitions, ns, SHADER_STATISTIC, NAME(id), NAME("CS"), NAME("Share"),
           UINT(VALUE_DOUBLE), DOUBLE(0.5));
    RECORD(definitions, ns, CODE, UINT(code), TEXT("s_endpgm"));
    RECORD(definitions, ns, SHADER_CODE, NAME(id), NAME("CS"), NAME("Assembly"), UINT(code));
}

static void add_main(struct builder_stream *main, int64_t t)
{
    builder_begin(main, "tick", t + 100);
    RECORD(main, t + 100, ZONE_ATTRIBUTES, ATTRIBUTE(NAME), TEXT("tick 7"), ATTRIBUTE(TEXT),
           TEXT("docks"), ATTRIBUTE(COLOR), UINT(0xff8001), ATTRIBUTE(CATEGORY), NAME("game"),
           ATTRIBUTE(CORE), UINT(1), ATTRIBUTE(FLOW), UINT(5), ATTRIBUTE(STACK), UINT(0x1234),
           ATTRIBUTE(ARGUMENT), NAME("paused"), UINT(VALUE_BOOL), UINT(1), ATTRIBUTE(ARGUMENT),
           NAME("self"), UINT(VALUE_POINTER), UINT(0xbeef));
    RECORD(main, t + 100, INSTANT, NAME("input"));
    LOCK(main, t + 110, OBTAIN, 1, "queue");
    MEMORY(main, t + 120, ALLOC, "heap", 0x1000, 64);
    MEMORY(main, t + 125, ALLOC, "heap", 0x2000, 32);
    RECORD(main, t + 130, SLICE_BEGIN, NAME("load"), ON_TRACK(2));
    RECORD(main, t + 140, MESSAGE, UINT(0), UINT(3), ATTRIBUTE(TEXT), TEXT("low on memory"));
    RECORD(main, t + 150, COUNTER_VALUE, NAME("speed"), UINT(VALUE_DOUBLE), DOUBLE(2.5));
    LOCK(main, t + 200, RELEASE, 1, "queue");
    FIBER(main, t + 300, 9, "job");
    builder_begin(main, "simulate", t + 310);
    FIBER(main, t + 350, 0, NULL);
    builder_end(main, t + 400);
}

static void add_worker(struct builder_stream *worker, int64_t t)
{
    builder_begin(worker, "take", t + 150);
    RECORD(worker, t + 150, ZONE_ATTRIBUTES, ATTRIBUTE(FLOW_END), UINT(5));
    LOCK(worker, t + 160, WAIT, 1, "queue");
    LOCK(worker, t + 210, OBTAIN, 1, "queue");
    MEMORY(worker, t + 220, FREE, "heap", 0x1000, 0);
    LOCK(worker, t + 230, RELEASE, 1, "queue");
    RECORD(worker, t + 240, SLICE_END, ON_TRACK(2));
    builder_end(worker, t + 250);
    FIBER(worker, t + 500, 9, "job");
    builder_end(worker, t + 520);
    FIBER(worker, t + 530, 0, NULL);
}

static void add_observer(struct builder_source *source, int64_t t)
{
    struct builder_stream *thread = builder_thread(source, 30, NULL);
    RECORD(source->definitions, t, TASK_NAME, UINT(40ULL << 32), NAME("helper"));
    RECORD(source->definitions, t, TASK_NAME, UINT(40ULL << 32 | 41), NAME("io"));
    RECORD(source->definitions, t, CORE, UINT(1), UINT(0), UINT(0), UINT(3));
    RECORD(thread, t + 600, SWITCH, UINT(t + 90), INT(1), UINT(0), UINT(0), UINT(TASK_UNKNOWN),
           UINT(10), UINT(10));
    RECORD(thread, t + 600, SAMPLE, UINT(t + 115), UINT(10), UINT(10), INT(1), NAME("cpu"),
           NAME("ns"), UINT(1000), UINT(2), FRAME_OF("update"), FRAME_OF("main"));
    RECORD(thread, t + 600, SAMPLE, UINT(t + 315), UINT(10), UINT(10), INT(1), NAME("cpu"),
           NAME("ns"), UINT(1000), UINT(2), FRAME_OF("draw"), FRAME_OF("main"));
    RECORD(thread, t + 600, SAMPLE, UINT(t + 320), UINT(10), UINT(11), INT(-1),
           NAME("cache misses"), UINT(0), UINT(7), UINT(0));
    RECORD(thread, t + 600, SWITCH, UINT(t + 410), INT(1), UINT(10), UINT(10), UINT(TASK_SLEEPING),
           UINT(40), UINT(41));
    RECORD(thread, t + 600, WAKEUP, UINT(t + 440), INT(1), UINT(40), UINT(41), UINT(10), UINT(10));
    RECORD(thread, t + 600, SWITCH, UINT(t + 450), INT(1), UINT(40), UINT(41), UINT(TASK_RUNNABLE),
           UINT(10), UINT(10));
    RECORD(thread, t + 600, LOAD, UINT(t + 500), INT(1), DOUBLE(0.75));
    RECORD(thread, t + 600, POWER, UINT(t + 500), NAME("package"), DOUBLE(12.5));
}

void builder_cpu_scene(struct builder *builder, int64_t ns)
{
    const struct builder_host host = {"host", "boot", 1700000000000000000, 5000000000,
                                      .session = "night run"};
    struct builder_source *game = builder_process_on(builder, host, 10, "game", ns);
    RECORD(game->definitions, ns, TRACK, UINT(1), UINT(0), NAME("streaming"));
    RECORD(game->definitions, ns, TRACK, UINT(2), UINT(1), NAME("disk"));
    RECORD(game->definitions, ns, COUNTER_STYLE, NAME("speed"), NAME("m/s"), UINT(0x00ff01),
           UINT(1));
    RECORD(game->definitions, ns, INFO, NAME("version"), NAME("1.2"));
    RECORD(game->definitions, ns, MODULE, UINT(0x1000), UINT(0x1000), UINT(0), NAME("gone.so"),
           UINT(0));
    RECORD(game->shared, ns + 95, FRAME_BEGIN, NAME("audio"));
    RECORD(game->shared, ns + 195, FRAME_END, NAME("audio"));
    /* The later thread's block comes first. */
    add_worker(builder_thread(game, 11, "worker"), ns);
    add_main(builder_thread(game, 10, "main"), ns);
    builder_stop(game, ns + 1000);
    struct builder_source *observer = builder_process(builder, 30, "sampler", ns + 1);
    add_observer(observer, ns);
    builder_stop(observer, ns + 1000);
}
