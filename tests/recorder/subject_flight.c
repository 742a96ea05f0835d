/* Scenarios for the flight recorder. */
#include "tests/recorder/subject.h"
#include "tests/support/await.h"

#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/memory.h>

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void *early_thread(void *unused)
{
    GPUZONE_SCOPE("early");
    return unused;
}

static long resident_kib(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file) && strchr(line, ' '));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* Frames of 1000 zones. Prints the trace's greatest size, and the memory a tenth in and at the end.
 */
static int long_run(const char *frames)
{
    const char *path = getenv("GPUZONE_OUTPUT");
    const long count = strtol(frames, NULL, 10);
    long greatest = 0;
    long early_kib = 0;
    gpuzone_thread_name("the main thread");
    run_threads(1, early_thread, NULL);
    GPUZONE_SCOPE("whole run");
    for (long frame = 0; frame < count; frame++) {
        struct stat file;
        work(1000);
        gpuzone_frame_mark();
        REQUIRE(path && stat(path, &file) == 0);
        greatest = file.st_size > greatest ? (long)file.st_size : greatest;
        if (frame == count / 10)
            early_kib = resident_kib();
    }
    printf("%ld %ld %ld\n", greatest, early_kib, resident_kib());
    fflush(stdout);
    GPUZONE_SCOPE("the end");
    const char *ending = getenv("SUBJECT_ENDING");
    if (ending && strcmp(ending, "snapshot") == 0)
        REQUIRE(gpuzone_snapshot() == GPUZONE_OK && gpuzone_snapshot() == GPUZONE_OK);
    if (ending && strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    return 0;
}

/* That many frames of 5 ms or more, each written at once. Prints the times around the last mark,
 * and that of the end. */
static int paced(const char *frames)
{
    int64_t before_ns = 0;
    int64_t after_ns = 0;
    for (long left = strtol(frames, NULL, 10); left > 0; left--) {
        sleep_ms(5);
        before_ns = now_ns();
        gpuzone_frame_mark();
        after_ns = now_ns();
        gpuzone_flush();
    }
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", before_ns, after_ns, now_ns());
    return 0;
}

static int hangs(const char *argument)
{
    (void)argument;
    work(50);
    GPUZONE_SCOPE("stuck");
    printf("ready\n");
    fflush(stdout);
    sleep_ms(100000);
    return 0;
}

/* 100,000 frames, of which that many are slow, evenly spread. Prints how many of the others the
 * machine may have made slow. A mark lies between two readings, so a frame lies within two steps.
 */
static int hitches(const char *count)
{
    const long every = 100000 / (strtol(count, NULL, 10) + 1);
    long stalls = 0;
    int64_t last_ns = now_ns();
    for (long frame = 1; frame <= 100000; frame++) {
        work(20);
        if (frame % every == 0 && frame < 100000) {
            GPUZONE_SCOPE("the slow part");
            const int64_t asleep_ns = now_ns();
            sleep_ms(1100);
            /* The last snapshot is done, so this hitch gets its own. */
            await_other_threads_asleep();
            last_ns += now_ns() - asleep_ns;
        }
        gpuzone_frame_mark();
        const int64_t step_ns = now_ns() - last_ns;
        last_ns += step_ns;
        stalls += step_ns > 450000000 ? 2 : 0;
    }
    printf("%ld\n", stalls);
    return 0;
}

static struct {
    gpuzone_zone slice, zone;
} job;

static void job_begin(void)
{
    gpuzone_memory_alloc("jobs", &job, 100);
    job.slice = GPUZONE_OPEN(NULL, "request", gpuzone_track(1));
    gpuzone_fiber_enter(1, "fiber", NULL);
    job.zone = GPUZONE_OPEN(NULL, "job");
    gpuzone_fiber_leave();
}

static void job_end(void)
{
    gpuzone_fiber_enter(1, "fiber", NULL);
    GPUZONE_CLOSE(job.zone);
    gpuzone_fiber_leave();
    GPUZONE_CLOSE(job.slice);
    gpuzone_memory_free("jobs", &job, 0);
}

static void *job_end_and_move_on(void *unused)
{
    job_end();
    work(500000);
    return unused;
}

/* The ends are written, and dropped, while the begins are still in their thread's chunk. */
static int hands_over(const char *argument)
{
    (void)argument;
    job_begin();
    run_threads(1, job_end_and_move_on, NULL);
    job_begin();
    job_end();
    return 0;
}

static int many_tracks(const char *argument)
{
    (void)argument;
    gpuzone_info("build", "42");
    gpuzone_track_define(1, 0, "disk");
    for (uint64_t id = 2; id < 40000; id++)
        gpuzone_track_define(id, 1, "request");
    work(500000);
    GPUZONE_INSTANT(NULL, "read", gpuzone_track(1));
    return 0;
}

/* Four stamps, 10 ms apart. The zones nest, or else have a gap between them. */
static int custom_queue(const char *shape)
{
    const bool nests = strcmp(shape, "apart") != 0;
    gpuzone_queue *queue;
    REQUIRE(gpuzone_queue_create(NULL, &queue) == GPUZONE_OK);
    if (strcmp(shape, "after the last frame") == 0)
        gpuzone_frame_mark();
    GPUZONE_QUEUE_BEGIN(queue, 0, "first");
    if (!nests)
        gpuzone_queue_end(queue, 1);
    GPUZONE_QUEUE_BEGIN(queue, nests ? 1 : 2, "second");
    if (nests)
        gpuzone_queue_end(queue, 2);
    gpuzone_queue_end(queue, 3);
    /* No stamp may lie in the future. */
    sleep_ms(50);
    for (uint32_t query = 0; query < 4; query++)
        gpuzone_queue_timestamp(queue, query, (uint64_t)query * 10000000);
    gpuzone_queue_destroy(queue);
    return 0;
}

static int begins_frames(const char *argument)
{
    (void)argument;
    for (int frame = 1; frame <= 4; frame++) {
        gpuzone_frame_begin("job");
        gpuzone_frame_end("job");
        if (frame == 3) {
            gpuzone_flush();
            work(500000);
        }
    }
    return 0;
}

static int annotates(const char *argument)
{
    (void)argument;
    char status[200] = "";
    memset(status, '.', sizeof status - 1);
    GPUZONE_SCOPE("main loop");
    for (int frame = 0; frame < 20000; frame++)
        GPUZONE_ANNOTATE(NULL, gpuzone_int("frame", frame), gpuzone_text(status));
    GPUZONE_SCOPE_WITH(NULL, "task", gpuzone_name("the last task"));
    work(500000);
    return 0;
}

const struct scenario flight_scenarios[] = {
    {"annotates", annotates},
    {"custom_queue", custom_queue},
    {"many_tracks", many_tracks},
    {"hands_over", hands_over},
    {"long_run", long_run},
    {"paced", paced},
    {"hangs", hangs},
    {"hitches", hitches},
    {"begins_frames", begins_frames},
    {NULL, NULL},
};
