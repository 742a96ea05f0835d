/* short_frames FRAMES [FEATURE]...: a program with very many short frames, to seek in.
 * Each frame has three zones. The features are in the table below. */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool has_run_zone, has_gpu, is_calibrated, has_worker, has_counters, has_slices, has_memory,
    has_fibers, is_paced, is_killed, has_many_counters, has_sleeper;

static const struct {
    const char *name;
    bool *is_on;
} features[] = {
    {"run", &has_run_zone}, /* a CPU zone, and a GPU zone, around all frames */
    {"gpu", &has_gpu},
    {"calibrated", &is_calibrated},
    {"worker", &has_worker},     /* a second thread, which shares a lock */
    {"counters", &has_counters}, /* and a second series of frames */
    {"slices", &has_slices},
    {"memory", &has_memory},
    {"fibers", &has_fibers},
    {"paced", &is_paced}, /* it flushes and sleeps every 1,000 frames */
    {"killed", &is_killed},
    {"many", &has_many_counters}, /* more than a summary has room for */
    {"sleeper", &has_sleeper},    /* a thread that is in one zone throughout */
};

static gpuzone_mutex mutex = GPUZONE_MUTEX_INIT("jobs");
static gpuzone_queue *queue;
static _Atomic uint64_t frames_done;
static uint64_t frame_count;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void use_lock(void)
{
    gpuzone_mutex_lock(&mutex);
    GPUZONE_BEGIN("take a job");
    GPUZONE_END();
    gpuzone_mutex_unlock(&mutex);
}

/* It does a job for each frame. */
static void *work(void *unused)
{
    for (uint64_t jobs = 0; jobs < frame_count; jobs++) {
        while (frames_done <= jobs)
            nanosleep(&(struct timespec){0, 1000}, NULL);
        GPUZONE_SCOPE("job");
        use_lock();
    }
    return unused;
}

static void *sleep_through(void *unused)
{
    GPUZONE_BEGIN("wake");
    GPUZONE_END();
    GPUZONE_SCOPE("sleep");
    while (frames_done < frame_count)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    return unused;
}

/* The queue's clock is the host's. A frame's timestamps are handed in two frames later. */
static void render(uint64_t frame)
{
    enum { LAG = 2, FIRST_QUERY = 2 };
    static uint64_t stamps[2 * LAG];
    const uint32_t slot = 2 * (uint32_t)(frame % LAG);
    for (uint32_t i = slot; i < slot + 2 && frame >= LAG; i++)
        gpuzone_queue_timestamp(queue, FIRST_QUERY + i, stamps[i]);
    if (frame >= frame_count)
        return;
    if (is_calibrated && frame % 20000 == 0) {
        const int64_t ns = now_ns();
        gpuzone_queue_clock(queue, (uint64_t)ns, ns, ns);
    }
    GPUZONE_QUEUE_BEGIN(queue, FIRST_QUERY + slot, "pass");
    stamps[slot] = (uint64_t)now_ns();
    gpuzone_queue_end(queue, FIRST_QUERY + slot + 1);
    stamps[slot + 1] = (uint64_t)now_ns();
}

/* Each of these begins something that a later frame ends. */
static void update(uint64_t frame)
{
    static gpuzone_zone load;
    static char heap[64];
    GPUZONE_SCOPE("update");
    if (has_slices && frame % 7 == 0)
        load = GPUZONE_OPEN(NULL, "load", gpuzone_track(1));
    if (has_slices && frame % 7 == 4)
        GPUZONE_CLOSE(load);
    if (has_memory && frame >= sizeof heap)
        gpuzone_memory_free("heap", &heap[frame % sizeof heap], 0);
    if (has_memory)
        gpuzone_memory_alloc("heap", &heap[frame % sizeof heap], 1 + frame % 100);
    if (has_fibers) {
        gpuzone_fiber_enter(1 + frame % 3, "fiber", NULL);
        if (frame >= 3)
            GPUZONE_END();
        GPUZONE_BEGIN("task");
        gpuzone_fiber_leave();
    }
}

static void count(uint64_t frame)
{
    GPUZONE_COUNTER(NULL, gpuzone_int("frame", (int64_t)frame));
    for (int i = 0; has_many_counters && i < 60; i++) {
        const char name[] = {'c', (char)('0' + i / 10), (char)('0' + i % 10), 0};
        GPUZONE_COUNTER(NULL, gpuzone_int(name, i));
    }
    if (frame % 5000 == 0)
        GPUZONE_COUNTER(NULL, gpuzone_int("level", (int64_t)frame / 5000));
    if (frame % 10 == 0)
        gpuzone_frame_begin("audio");
    if (frame % 10 == 6)
        gpuzone_frame_end("audio");
}

static void run_frame(uint64_t frame)
{
    GPUZONE_SCOPE("tick");
    update(frame);
    if (has_counters)
        count(frame);
    if (has_worker)
        use_lock();
    GPUZONE_SCOPE("render");
    if (queue)
        render(frame);
}

static void run(void)
{
    if (has_run_zone) {
        GPUZONE_BEGIN("run");
        GPUZONE_QUEUE_BEGIN(queue, 0, "run");
        gpuzone_queue_timestamp(queue, 0, (uint64_t)now_ns());
    }
    for (uint64_t frame = 0; frame < frame_count; frames_done = ++frame) {
        run_frame(frame);
        gpuzone_frame_mark();
        if (is_paced && frame % 1000 == 0) {
            gpuzone_flush();
            nanosleep(&(struct timespec){0, 5000000}, NULL);
        }
    }
    if (is_killed)
        raise(SIGKILL);
    render(frame_count);
    render(frame_count + 1);
    if (has_run_zone) {
        gpuzone_queue_end(queue, 1);
        gpuzone_queue_timestamp(queue, 1, (uint64_t)now_ns());
        GPUZONE_END();
    }
}

static bool switch_on(const char *name)
{
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (strcmp(name, features[i].name) == 0)
            return *features[i].is_on = true;
    return false;
}

int main(int argc, char **argv)
{
    bool is_understood = argc >= 2;
    for (int i = 2; i < argc; i++)
        is_understood &= switch_on(argv[i]);
    if (!is_understood) {
        fprintf(stderr, "usage: %s FRAMES [FEATURE]...\n", argv[0]);
        return 2;
    }
    frame_count = strtoull(argv[1], NULL, 10);
    pthread_t worker;
    const bool is_working =
        (has_worker || has_sleeper) &&
        pthread_create(&worker, NULL, has_worker ? work : sleep_through, NULL) == 0;
    if (has_gpu)
        gpuzone_queue_create(NULL, &queue);
    run();
    if (is_working)
        pthread_join(worker, NULL);
    gpuzone_queue_destroy(queue);
    return 0;
}
