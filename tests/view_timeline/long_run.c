/* long_run ZONES [FEATURE]...: a game that records about that many zones, for the viewer to open.
 * A frame has 1,000. Five frames are hitches, each with a zone "load level" of 30 ms. The names of
 * the many short zones start with "_". The features are in the table below. */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>
#include <gpuzone/system.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ZONES_PER_FRAME = 1000, ENTITIES = 197, PASSES = 5, HITCHES = 5, MOST_THREADS = 2000 };

static unsigned is_flat, is_frameless, has_gpu, has_details, has_memory, has_fibers, is_lingering,
    has_switches, thread_count = 1;

static const struct {
    const char *name;
    unsigned *value;
} features[] = {
    {"flat", &is_flat}, /* only empty zones side by side, and the hitches */
    {"frameless", &is_frameless}, {"gpu", &has_gpu},
    {"details", &has_details}, /* arguments, counters, a lock, slices, flows and messages */
    {"memory", &has_memory},      {"fibers", &has_fibers},
    {"switches", &has_switches}, /* of two other threads, told of only at the end */
    {"linger", &is_lingering},   /* it prints a line, and idles in a zone until its input ends */
    {"threads", &thread_count},  /* as in threads=8; they share the zones */
};

static gpuzone_mutex mutex = GPUZONE_MUTEX_INIT("jobs");
static gpuzone_queue *queue;
static uint64_t frame_count;
static _Thread_local uint64_t random_state = 1;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33) % limit;
}

static void work(uint32_t most_steps)
{
    for (uint32_t steps = random_below(most_steps); steps > 0; steps--)
        random_below(1);
    __asm__ volatile("" : : "r"(random_state));
}

static void update_entity(int id)
{
    GPUZONE_SCOPE("_entity");
    if (has_details)
        GPUZONE_ANNOTATE(NULL, gpuzone_int("id", id));
    GPUZONE_BEGIN("_think");
    GPUZONE_BEGIN("_sense");
    work(60);
    GPUZONE_NEXT("_act");
    work(200);
    GPUZONE_END();
    GPUZONE_NEXT("_move");
    work(100);
    GPUZONE_END();
}

static void begin_on_gpu(uint32_t query, const char *name)
{
    GPUZONE_QUEUE_BEGIN(queue, query, name);
    gpuzone_queue_timestamp(queue, query, (uint64_t)now_ns());
}

static void end_on_gpu(uint32_t query)
{
    gpuzone_queue_end(queue, query);
    gpuzone_queue_timestamp(queue, query, (uint64_t)now_ns());
}

/* The queue's clock is the host's. */
static void render(uint64_t frame)
{
    static const char *const passes[PASSES] = {"shadows", "geometry", "lighting", "bloom", "text"};
    GPUZONE_SCOPE("render");
    if (frame % 100 == 0) {
        const int64_t ns = now_ns();
        gpuzone_queue_clock(queue, (uint64_t)ns, ns, ns);
    }
    begin_on_gpu(0, "scene");
    for (int i = 0; i < PASSES; i++) {
        begin_on_gpu(1, passes[i]);
        work(2000);
        end_on_gpu(2);
    }
    end_on_gpu(3);
}

static void add_details(uint64_t frame, uint64_t thread)
{
    gpuzone_mutex_lock(&mutex);
    work(1000);
    gpuzone_mutex_unlock(&mutex);
    if (thread)
        return;
    GPUZONE_COUNTER(NULL, gpuzone_int("entities", random_below(1000)));
    if (frame % 100 == 0) {
        GPUZONE_COUNTER(NULL, gpuzone_int("level", (int64_t)frame / 100));
        GPUZONE_MESSAGE(NULL, GPUZONE_SEVERITY_WARNING, gpuzone_text("a <new> level"));
    }
    const gpuzone_zone load = GPUZONE_OPEN(NULL, "stream", gpuzone_track(1));
    GPUZONE_BEGIN("ask");
    GPUZONE_ANNOTATE(NULL, gpuzone_flow(frame + 1), gpuzone_uint("bytes", UINT64_MAX - frame));
    work(5000);
    GPUZONE_NEXT("answer");
    GPUZONE_ANNOTATE(NULL, gpuzone_flow_end(frame + 1));
    work(5000);
    GPUZONE_END();
    GPUZONE_CLOSE(load);
}

static void run_frame(uint64_t frame, uint64_t thread)
{
    static char heap[64];
    GPUZONE_SCOPE("tick");
    if (has_fibers)
        gpuzone_fiber_enter(1 + 3 * thread + frame % 3, "job", NULL);
    GPUZONE_BEGIN("update");
    for (int i = 0; i < ENTITIES; i++)
        update_entity(i);
    GPUZONE_END();
    if (has_fibers)
        gpuzone_fiber_leave();
    if (has_details)
        add_details(frame, thread);
    if (has_memory && !thread && frame >= sizeof heap)
        gpuzone_memory_free("heap", &heap[frame % sizeof heap], 0);
    if (has_memory && !thread)
        gpuzone_memory_alloc("heap", &heap[frame % sizeof heap], 1 + frame % 100);
    if (has_gpu && !thread)
        render(frame);
}

static void *run(void *number)
{
    const uint64_t thread = *(const unsigned *)number, between = frame_count / HITCHES + 1;
    GPUZONE_SCOPE("run");
    for (uint64_t frame = 0; frame < frame_count; frame++) {
        for (int i = 0; is_flat && i < ZONES_PER_FRAME; i++) {
            GPUZONE_SCOPE("_empty");
        }
        if (!is_flat)
            run_frame(frame, thread);
        if (!thread && frame % between == between / 2) {
            GPUZONE_SCOPE("load level");
            nanosleep(&(struct timespec){0, 30000000}, NULL);
        }
        if (!thread && !is_frameless)
            gpuzone_frame_mark();
    }
    if (is_lingering && !thread) {
        puts("done");
        fflush(stdout);
        getchar();
    }
    return NULL;
}

/* One thread runs all the time, in many turns. The other sleeps through nearly all of them. */
static void tell_of_switches(int64_t start_ns, int64_t end_ns)
{
    enum { TURNS = 6000 };
    for (int64_t turn = 0; turn < TURNS; turn++) {
        const int64_t ns = start_ns + (end_ns - start_ns) * turn / TURNS;
        const gpuzone_task task = {.tid = turn == 0 || turn == TURNS - 1 ? 1 : 2}, none = {0};
        gpuzone_system_switch(ns, 0, none, GPUZONE_TASK_UNKNOWN, task);
        gpuzone_system_switch(ns + 500, 0, task, GPUZONE_TASK_SLEEPING, none);
    }
}

static bool switch_on(const char *word)
{
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        if (strlen(features[i].name) != length || strncmp(word, features[i].name, length) != 0)
            continue;
        *features[i].value = word[length] ? (unsigned)strtoul(word + length + 1, NULL, 10) : 1;
        return thread_count >= 1 && thread_count <= MOST_THREADS;
    }
    return false;
}

int main(int argc, char **argv)
{
    bool is_understood = argc >= 2;
    for (int i = 2; i < argc; i++)
        is_understood &= switch_on(argv[i]);
    if (!is_understood) {
        fprintf(stderr, "usage: %s ZONES [FEATURE]...\n", argv[0]);
        return 2;
    }
    frame_count = strtoull(argv[1], NULL, 10) / ZONES_PER_FRAME / thread_count;
    if (has_gpu)
        gpuzone_queue_create(NULL, &queue);
    static pthread_t threads[MOST_THREADS];
    static unsigned numbers[MOST_THREADS];
    for (unsigned i = 1; i < thread_count; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, run, &numbers[i]) != 0)
            return 1;
    }
    const int64_t start_ns = now_ns();
    run(&numbers[0]);
    if (has_switches)
        tell_of_switches(start_ns, now_ns());
    for (unsigned i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    gpuzone_queue_destroy(queue);
    return 0;
}
