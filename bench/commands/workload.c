/* workload KIND ZONES: an instrumented program whose traces the commands are measured on.
 * It records exactly that many zones, CPU and GPU together, if they are a multiple of 4,000. */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { GPU_ZONES = 20, ZONES_PER_ENTITY = 7, ENTITIES = 139, ZONES_PER_FRAME = 1000 };

enum { THREADS = 4 };

GPUZONE_CATEGORY(game, "game");

static _Thread_local uint64_t random_state = 1;
static bool has_details;

static uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33) % limit;
}

/* About a nanosecond a step. */
static void work(uint32_t most_steps)
{
    for (uint32_t steps = random_below(most_steps); steps > 0; steps--)
        random_below(1);
    __asm__ volatile("" : : "r"(random_state));
}

static void record_empty(uint64_t zones)
{
    for (uint64_t i = 0; i < zones; i++) {
        GPUZONE_SCOPE("zone");
    }
}

#define LEAF(name, most_steps) \
    do {                       \
        GPUZONE_SCOPE(name);   \
        work(most_steps);      \
    } while (0)

static void act(void)
{
    switch (random_below(4)) {
    case 0:
        LEAF("walk", 50);
        break;
    case 1:
        LEAF("find path", 800);
        break;
    case 2:
        LEAF("attack", 200);
        break;
    default:
        LEAF("idle", 10);
    }
}

static void update_entity(void)
{
    GPUZONE_SCOPE("entity");
    if (has_details) {
        GPUZONE_ANNOTATE(&game, gpuzone_int("id", random_below(ENTITIES)));
        GPUZONE_COUNTER(&game, gpuzone_int("load", random_below(100)));
    }
    GPUZONE_BEGIN("think");
    LEAF("sense", 100);
    act();
    GPUZONE_NEXT("move");
    work(30);
    LEAF("collide", 300);
    GPUZONE_END();
    LEAF("animate", 150);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The queue's clock is the host's. Without a queue, CPU zones take the passes' place. */
static void render(gpuzone_queue *queue)
{
    static const char *const passes[] = {"shadows", "geometry", "lighting", "bloom", "interface"};
    GPUZONE_SCOPE("render");
    for (uint32_t i = 0; i < GPU_ZONES; i++) {
        if (!queue) {
            LEAF("pass", 400);
            continue;
        }
        GPUZONE_QUEUE_BEGIN(queue, 0, passes[i % 5]);
        gpuzone_queue_end(queue, 1);
        gpuzone_queue_timestamp(queue, 0, (uint64_t)now_ns());
        work(400);
        gpuzone_queue_timestamp(queue, 1, (uint64_t)now_ns());
    }
}

static void run_frame(gpuzone_queue *queue)
{
    _Static_assert(ENTITIES * ZONES_PER_ENTITY + GPU_ZONES + 7 == ZONES_PER_FRAME, "a round count");
    GPUZONE_SCOPE("tick");
    LEAF("input", 500);
    GPUZONE_BEGIN("update");
    for (int i = 0; i < ENTITIES; i++)
        update_entity();
    GPUZONE_END();
    LEAF("audio", 2000);
    LEAF("network", 1000);
    render(queue);
    LEAF("present", 5000);
}

static void record_nested(uint64_t zones)
{
    for (uint64_t i = 0; i < zones / ZONES_PER_FRAME; i++)
        run_frame(NULL);
}

/* One zone in seven has an argument and a counter in it. */
static void record_detailed(uint64_t zones)
{
    has_details = true;
    record_nested(zones);
}

static void *record_share(void *zones)
{
    record_nested(*(const uint64_t *)zones / THREADS);
    return NULL;
}

static void record_threads(uint64_t zones)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, record_share, &zones) != 0)
            exit(1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void record_frames(uint64_t zones)
{
    gpuzone_queue *queue;
    gpuzone_queue_create(NULL, &queue);
    for (uint64_t i = 0; i < zones / ZONES_PER_FRAME; i++) {
        if (i % 1000 == 0) {
            const int64_t ns = now_ns();
            gpuzone_queue_clock(queue, (uint64_t)ns, ns, ns);
        }
        run_frame(queue);
        gpuzone_frame_mark();
    }
    gpuzone_queue_destroy(queue);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*record)(uint64_t zones);
    } kinds[] = {{"empty", record_empty},
                 {"nested", record_nested},
                 {"detailed", record_detailed},
                 {"threads", record_threads},
                 {"frames", record_frames}};
    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].record(strtoull(argv[2], NULL, 10));
            return 0;
        }
    }
    fprintf(stderr, "usage: %s empty|nested|detailed|threads|frames ZONES\n", argv[0]);
    return 2;
}
