/* Programs that have their own recording paused, by the command: subject GPUZONE SCENARIO. The
 * command returns once it has been obeyed, so each event is known to be on one side of an edge. */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>

#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

GPUZONE_CATEGORY(physics, "physics");

static char **arguments;

static void shell(const char *line)
{
    char command[8192];
    snprintf(command, sizeof command, "G='%s' P=%d; %s", arguments[1], (int)getpid(), line);
    if (system(command) != 0) /* NOLINT(cert-env33-c) */
        exit(3);
}

#define PAUSE() shell("\"$G\" pause $P")
#define RESUME() shell("\"$G\" resume $P")

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The passing of time is the subject here, and synchronises nothing. */
static void let_pass(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static void straddle(void)
{
    static gpuzone_mutex mutex = GPUZONE_MUTEX_INIT("mutex");
    static char blocks[3];
    GPUZONE_BEGIN("spans");
    GPUZONE_BEGIN("ends in it");
    {
        GPUZONE_SCOPE_WITH(&physics, "before", gpuzone_flow(7));
    }
    gpuzone_zone slice = GPUZONE_OPEN(NULL, "slice spans", gpuzone_track(1));
    gpuzone_mutex_lock(&mutex);
    gpuzone_memory_alloc(NULL, &blocks[0], 100);
    gpuzone_memory_alloc(NULL, &blocks[1], 200);
    gpuzone_frame_mark();
    gpuzone_frame_mark();
    gpuzone_frame_begin("explicit");
    gpuzone_fiber_enter(1, "first", NULL);
    GPUZONE_BEGIN("in first");

    PAUSE();
    GPUZONE_END();
    gpuzone_fiber_leave();
    GPUZONE_END();
    GPUZONE_BEGIN("begins in it");
    GPUZONE_INSTANT(&physics, "unseen");
    GPUZONE_COUNTER(NULL, gpuzone_int("unseen", 1));
    gpuzone_mutex_unlock(&mutex);
    gpuzone_mutex_lock(&mutex);
    gpuzone_memory_free(NULL, &blocks[0], 0);
    gpuzone_memory_alloc(NULL, &blocks[2], 400);
    for (int i = 0; i < 10; i++)
        gpuzone_frame_mark();
    gpuzone_frame_end("explicit");
    gpuzone_frame_begin("explicit");
    gpuzone_thread_name("renamed");
    gpuzone_fiber_enter(2, "second", NULL);

    RESUME();
    {
        GPUZONE_SCOPE("in second");
    }
    gpuzone_fiber_leave();
    {
        GPUZONE_SCOPE_WITH(&physics, "after", gpuzone_flow(7), gpuzone_int("now_ns", now_ns()));
        printf("%lld\n", (long long)now_ns());
    }
    GPUZONE_END();
    GPUZONE_CLOSE(GPUZONE_OPEN(NULL, "slice after", gpuzone_track(1)));
    GPUZONE_CLOSE(slice);
    gpuzone_mutex_unlock(&mutex);
    gpuzone_mutex_lock(&mutex);
    gpuzone_mutex_unlock(&mutex);
    gpuzone_memory_alloc(NULL, &blocks[0], 50);
    gpuzone_memory_free(NULL, &blocks[1], 0);
    gpuzone_memory_free(NULL, &blocks[2], 0);
    gpuzone_frame_mark();
    gpuzone_frame_mark();
    gpuzone_frame_end("explicit");
    gpuzone_frame_begin("explicit");
    gpuzone_frame_end("explicit");
    GPUZONE_END();
}

static atomic_bool is_stopping;
static atomic_uint rounds;

/* Each zone says at its end which one the program thinks that it ends. */
#define ENDS(name) GPUZONE_ANNOTATE(NULL, gpuzone_string("ends", name))

static void race_once(uint64_t id, uint64_t round)
{
    static gpuzone_mutex mutex = GPUZONE_MUTEX_INIT("mutex");
    GPUZONE_BEGIN("outer");
    const gpuzone_zone slice =
        GPUZONE_OPEN(NULL, "slice", gpuzone_track(id), gpuzone_uint("opens", round));
    gpuzone_memory_alloc(NULL, &slice, 8);
    GPUZONE_BEGIN("middle");
    /* Now and then, enough for the reader to take them in bulk. */
    for (int i = 0; i < (round % 8 ? 1 : 60); i++) {
        GPUZONE_SCOPE("leaf");
    }
    gpuzone_mutex_lock(&mutex);
    gpuzone_mutex_unlock(&mutex);
    if (id % 2) {
        gpuzone_fiber_enter(id, "fiber", NULL);
        GPUZONE_BEGIN("on fiber");
        let_pass(1);
        ENDS("on fiber");
        GPUZONE_END();
        gpuzone_fiber_leave();
    } else {
        let_pass(1);
    }
    ENDS("middle");
    GPUZONE_END();
    gpuzone_memory_free(NULL, &slice, 8);
    GPUZONE_CLOSE(slice, gpuzone_uint("closes", round));
    ENDS("outer");
    GPUZONE_END();
}

static void *race_thread(void *id)
{
    for (uint64_t round = 1; !is_stopping; round++) {
        race_once((uintptr_t)id, round);
        if ((uintptr_t)id != 1)
            continue;
        gpuzone_frame_mark();
        GPUZONE_INSTANT(NULL, "in frame", gpuzone_uint("number", round + 1));
        rounds++;
    }
    return NULL;
}

static void await_rounds(unsigned count)
{
    for (const unsigned goal = rounds + count; rounds < goal;)
        let_pass(1);
}

static void race(void)
{
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, race_thread, (void *)(i + 1)); /* NOLINT(performance-*) */
    for (long i = strtol(arguments[3], NULL, 10); i > 0; i--) {
        await_rounds(4);
        PAUSE();
        RESUME();
    }
    await_rounds(4);
    is_stopping = true;
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void *brief_thread(void *unused)
{
    gpuzone_thread_name("brief");
    GPUZONE_SCOPE("unseen");
    return unused;
}

/* Prints the size of what is written, twice. By then the writer has settled. */
static void idle(void)
{
    static const char *const size =
        "cat \"${GPUZONE_OUTPUT%/*}\"/*.gpuz \"$GPUZONE_OUTPUT\" 2>/dev/null | wc -c";
    GPUZONE_BEGIN("open");
    PAUSE();
    let_pass(1300);
    shell(size);
    for (int i = 0; i < 120; i++) {
        char name[32];
        snprintf(name, sizeof name, "track %d", i);
        gpuzone_track_define((uint64_t)i + 1, 0, name);
        for (int zone = 0; zone < 1000; zone++) {
            GPUZONE_SCOPE("unseen");
        }
        gpuzone_frame_mark();
        pthread_t thread;
        pthread_create(&thread, NULL, brief_thread, NULL);
        pthread_join(thread, NULL);
        let_pass(10);
    }
    shell(size);
    RESUME();
    GPUZONE_INSTANT(NULL, "late", gpuzone_track(120));
}

static void child(void)
{
    GPUZONE_SCOPE_WITH(NULL, "child", gpuzone_name(arguments[3]));
}

static void fork_child(char *name)
{
    const pid_t pid = fork();
    arguments[3] = name;
    if (pid == 0) {
        child();
        exit(0);
    }
    waitpid(pid, NULL, 0);
}

static void forks(void)
{
    fork_child("begun paused");
    RESUME();
    fork_child("resumed");
    PAUSE();
    fork_child("paused");
}

#ifdef OWN_CALLOC
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) void *calloc(size_t count, size_t size)
{
    return libc_calloc(count, size);
}
#endif

/* A child of fork() gets its writer at the frame, and one of clone() never. */
static void writerless(void)
{
    const bool is_raw = strcmp(arguments[3], "clone") == 0;
    const pid_t pid = is_raw ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
    if (pid == 0) {
        child();
        shell("\"$G\" pause $P; test $? = 2");
        gpuzone_frame_mark();
        if (!is_raw)
            RESUME();
        exit(0);
    }
    int status;
    if (waitpid(pid, &status, 0) != pid || status != 0)
        exit(4);
}

static void crash(void)
{
    GPUZONE_BEGIN("ended unseen");
    PAUSE();
    GPUZONE_END();
    raise(SIGKILL);
}

/* A zone that is not recorded is all zeros. */
static bool is_capturing(void)
{
    const gpuzone_zone zone = GPUZONE_OPEN(NULL, "probe");
    GPUZONE_CLOSE(zone);
    return zone.recording != 0;
}

/* Asks again if a busy machine made this process miss the whole capture. */
static pid_t resume_for(char *time)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    pid_t asker = 0;
    for (; !asker || !is_capturing(); let_pass(1)) {
        if ((!asker || waitpid(asker, NULL, WNOHANG) == asker) &&
            posix_spawn(&asker, arguments[1], NULL, NULL,
                        (char *[]){"gpuzone", "resume", pid, "--for", time, NULL}, environ))
            exit(3);
    }
    return asker;
}

static void timed(void)
{
    int status;
    pid_t asker = resume_for("60min");
    PAUSE();
    if (waitpid(asker, &status, 0) != asker || status != 0)
        exit(4);
    asker = resume_for("500ms");
    kill(asker, SIGKILL);
    waitpid(asker, NULL, 0);
    while (is_capturing())
        let_pass(1);
    shell("\"$G\" resume $P --for 200ms");
    GPUZONE_INSTANT(NULL, "unseen");
}

static void frames(int count)
{
    while (count--) {
        GPUZONE_BEGIN("work");
        GPUZONE_END();
        gpuzone_frame_mark();
    }
}

/* The pause is longer than a hitch, and than twice what a flight recorder of the tests keeps. */
static void flight(void)
{
    frames(5);
    gpuzone_frame_begin("explicit");
    PAUSE();
    for (int i = 0; i < 3; i++) {
        let_pass(700);
        gpuzone_info("grows", i % 2 ? "odd" : "even");
        gpuzone_flush();
    }
    frames(100);
    shell("\"$G\" snapshot $P");
    RESUME();
    gpuzone_frame_end("explicit");
    frames(5);
}

/* Fills a flight recorder of 1M many times over. */
static void rotate(void)
{
    GPUZONE_BEGIN("ended unseen");
    frames(5);
    PAUSE();
    GPUZONE_END();
    frames(1000);
    RESUME();
    for (int i = 0; i < 200; i++) {
        for (int zone = 0; zone < 5000; zone++) {
            GPUZONE_SCOPE("filler");
        }
        gpuzone_frame_mark();
        if (i == 10) /* a trace starts at the last frame that had been written before it */
            gpuzone_flush();
    }
}

/* Each capture has a zone before its first frame, and one after its last. */
static void halves(void)
{
    PAUSE();
    for (int i = 0; i < 2; i++) {
        RESUME();
        frames(10);
        GPUZONE_BEGIN("work");
        GPUZONE_END();
        PAUSE();
    }
}

static void gpu_span(void)
{
    gpuzone_queue *queue;
    if (gpuzone_queue_create(NULL, &queue))
        exit(4);
    GPUZONE_QUEUE_BEGIN(queue, 0, "epoch");
    gpuzone_queue_timestamp(queue, 0, (uint64_t)now_ns());
    PAUSE();
    RESUME();
    gpuzone_queue_end(queue, 1);
    gpuzone_queue_timestamp(queue, 1, (uint64_t)now_ns());
    const int64_t ns = now_ns();
    gpuzone_queue_clock(queue, (uint64_t)ns, ns, ns);
    gpuzone_queue_destroy(queue);
}

static void excerpt(void)
{
    PAUSE();
    frames(3);
    if (gpuzone_start(&(gpuzone_options){sizeof(gpuzone_options), .output_path = arguments[3]}))
        exit(4);
    frames(3);
    RESUME();
    frames(3);
    PAUSE();
    if (!gpuzone_is_recording() || gpuzone_stop())
        exit(5);
}

int main(int argc, char **argv)
{
#define ROW(name) {#name, name},
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {ROW(straddle) ROW(race) ROW(idle) ROW(child) ROW(forks) ROW(crash) ROW(
        timed) ROW(flight) ROW(rotate) ROW(halves) ROW(gpu_span) ROW(excerpt) ROW(writerless)};
    arguments = argv;
    for (size_t i = 0; argc > 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[2], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
