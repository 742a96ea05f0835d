/* live_aged TRACE: writes what a game's recorder would, but as fast as it is asked to. Each line of
 * its input is a number of flushes, each of 100 ms, and it answers once they are written. The trace
 * counts as being recorded until the input ends. */
#include "format/block_builder.h"
#include "format/marks.h"
#include "format/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

enum { THREADS = 4, FRAMES_PER_FLUSH = 6, FLUSHES_PER_SECOND = 10, ZONES_PER_FRAME = 3 };
enum { DEFINITIONS, SHARED, QUEUE, FIRST_THREAD, STREAMS = FIRST_THREAD + THREADS };
enum { NAME_GAME = 1, NAME_FRAME, NAME_RUN, NAME_TICK, NAME_WORK, NAME_PASS };

#define START_NS UINT64_C(1000000000)
#define FRAME_NS UINT64_C(16666000)
#define TICKS_PER_NS 3u

static FILE *trace;
static struct block_builder streams[STREAMS];
static uint64_t frame;

#define ADD(stream, type, ns, layout, ...)                                               \
    do {                                                                                 \
        FIELDS_ENCODE(fields, layout, __VA_ARGS__);                                      \
        block_builder_add_typed(&streams[stream], type, (ns)*TICKS_PER_NS, fields.bytes, \
                                fields.size);                                            \
    } while (0)

static int block_write(void *unused, const void *block, size_t size)
{
    (void)unused;
    if (fwrite(block, size, 1, trace) != 1)
        exit(1);
    return 0;
}

static uint64_t now_ns(void)
{
    return START_NS + frame * FRAME_NS;
}

static void edge_add(int stream, uint64_t ns, uint32_t name)
{
    block_builder_add(&streams[stream], &(struct record){name ? RECORD_ZONE_BEGIN : RECORD_ZONE_END,
                                                         ns * TICKS_PER_NS, .site = name});
}

static void clocks_add(void)
{
    ADD(DEFINITIONS, RECORD_HOST_CLOCK, now_ns(), host_clock_record, now_ns() - 20, 40);
    ADD(QUEUE, RECORD_QUEUE_CLOCK, now_ns(), queue_clock_record, now_ns(), now_ns() - 20, 40);
}

static void start(void)
{
    static uint8_t buffers[STREAMS][BLOCK_BUFFER_SIZE((size_t)16 * 1024)];
    static const uint8_t kinds[] = {STREAM_DEFINITIONS, STREAM_SHARED, STREAM_QUEUE};
    static const char *const names[] = {"game", "frame", "run", "tick", "work", "pass"};
    fwrite(&(struct file_header)FILE_HEADER_INIT, sizeof(struct file_header), 1, trace);
    for (uint32_t i = 0; i < STREAMS; i++)
        streams[i] = (struct block_builder){{.source = 1,
                                             .stream = i + 1,
                                             .tid = i < FIRST_THREAD ? 0 : 100 + i,
                                             .kind = i < FIRST_THREAD ? kinds[i] : STREAM_THREAD},
                                            {buffers[i], sizeof buffers[i]},
                                            .write = block_write};
    ADD(DEFINITIONS, RECORD_HOST_CLOCK, START_NS / 2, host_clock_record, START_NS / 2 - 20, 40);
    for (uint32_t i = 0; i < sizeof names / sizeof *names; i++) {
        uint8_t fields[64], *text = put_uint(put_uint(fields, i + 1), strlen(names[i]));
        block_builder_add_typed(&streams[DEFINITIONS], RECORD_NAME, START_NS * TICKS_PER_NS, fields,
                                (size_t)((uint8_t *)stpcpy((char *)text, names[i]) - fields));
    }
    ADD(DEFINITIONS, RECORD_PROCESS, START_NS, process_record, .pid = 100, .name = NAME_GAME);
    ADD(QUEUE, RECORD_QUEUE, START_NS, queue_record, .id = 1, .period_ns = 1, .valid_bits = 64);
    edge_add(FIRST_THREAD, START_NS, NAME_RUN);
}

static void submit_add(uint64_t ns)
{
    const struct gpu_mark marks[] = {{MARK_BEGIN, .scope = SCOPE_PASS, .begin.name = NAME_PASS},
                                     {MARK_END, .scope = SCOPE_PASS}};
    uint8_t bytes[128], fields[256], *end = bytes;
    for (size_t i = 0; i < 2; i++) {
        uint8_t *mark = end;
        end = mark_put(mark, &marks[i]);
        mark_finish(mark, end);
    }
    const size_t size = (size_t)(end - bytes);
    end = queue_submit_record_put(fields, &(struct queue_submit_record){frame + 1, 0, size});
    end = mempcpy(end, bytes, size);
    block_builder_add_typed(&streams[QUEUE], RECORD_QUEUE_SUBMIT, ns * TICKS_PER_NS, fields,
                            (size_t)(end - fields));
    end = queue_results_record_put(fields, &(struct queue_results_record){frame + 1, 0});
    end = put_uint(put_int(put_int(put_uint(end, 2), (int64_t)ns + 1000), 4000000), 0);
    block_builder_add_typed(&streams[QUEUE], RECORD_QUEUE_RESULTS, (ns + 5000000) * TICKS_PER_NS,
                            fields, (size_t)(end - fields));
}

static void frame_add(void)
{
    for (int thread = FIRST_THREAD; thread < STREAMS; thread++) {
        uint64_t ns = now_ns() + 1000;
        edge_add(thread, ns, thread == FIRST_THREAD ? NAME_TICK : NAME_WORK);
        for (int i = 1; i < ZONES_PER_FRAME; i++) {
            edge_add(thread, ns += 1000, NAME_WORK);
            edge_add(thread, ns += 2000000, 0);
        }
        edge_add(thread, ns + 1000, 0);
    }
    submit_add(now_ns() + 5000000);
    frame++;
    ADD(SHARED, RECORD_FRAME, now_ns(), frame_record, .name = NAME_FRAME);
}

static void flush(void)
{
    for (int i = 0; i < STREAMS; i++)
        block_builder_finish(&streams[i]);
}

int main(int argc, char **argv)
{
    char pool_path[4096], line[32];
    snprintf(pool_path, sizeof pool_path, "%s" POOL_SUFFIX, argc == 2 ? argv[1] : "");
    FILE *pool = argc == 2 ? fopen(pool_path, "we") : NULL;
    if (!pool || flock(fileno(pool), LOCK_EX) != 0 || !(trace = fopen(argv[1], "we"))) {
        fprintf(stderr, "usage: %s TRACE\n", argv[0]);
        return 2;
    }
    start();
    while (fgets(line, sizeof line, stdin)) {
        for (uint64_t left = strtoull(line, NULL, 10) * FRAMES_PER_FLUSH; left > 0; left--) {
            if (frame % ((uint64_t)FRAMES_PER_FLUSH * FLUSHES_PER_SECOND) == 0)
                clocks_add();
            frame_add();
            if (frame % FRAMES_PER_FLUSH == 0)
                flush();
        }
        if (fflush(trace) != 0 || puts("written") < 0 || fflush(stdout) != 0)
            return 1;
    }
    edge_add(FIRST_THREAD, now_ns(), 0);
    flush();
    clocks_add();
    ADD(DEFINITIONS, RECORD_STREAM_END, now_ns(), stream_end_record, 0);
    flush();
    return fclose(trace) != 0 || remove(pool_path) != 0 || fclose(pool) != 0;
}
