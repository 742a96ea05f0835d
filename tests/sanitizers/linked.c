/* `linked SCENARIO`: a program that uses gpuzone, and is built with a sanitizer. It has no fault of
 * its own, but in the scenarios whose names say so. */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), _exit(9)))

enum { THREADS = 3, ZONES = 30000 };

GPUZONE_CATEGORY(work, "work");

static void every_event(unsigned number)
{
    char name[32];
    (void)snprintf(name, sizeof name, "name %u", number);
    gpuzone_thread_name(name);
    gpuzone_info(name, "value");
    GPUZONE_SCOPE_WITH(&work, "outer", gpuzone_text(name), gpuzone_stack(8));
    GPUZONE_COUNTER(gpuzone_category_get(name), gpuzone_uint(name, number));
    gpuzone_mutex mutex = GPUZONE_MUTEX_INIT("own");
    gpuzone_mutex_lock(&mutex);
    gpuzone_memory_alloc(name, name, sizeof name);
    gpuzone_memory_free(name, name, 0);
    gpuzone_mutex_unlock(&mutex);
    gpuzone_frame_mark();
}

static void use_queue(void)
{
    gpuzone_queue *queue;
    REQUIRE(gpuzone_queue_create(NULL, &queue) == GPUZONE_OK && queue);
    GPUZONE_QUEUE_BEGIN(queue, 0, "on a queue");
    gpuzone_queue_end(queue, 1);
    gpuzone_queue_timestamp(queue, 0, 100);
    gpuzone_queue_timestamp(queue, 1, 200);
    gpuzone_queue_destroy(queue);
}

/* Enough zones that the threads get each other's chunks. */
static void *worker(void *unused)
{
    static atomic_uint count;
    every_event(atomic_fetch_add_explicit(&count, 1, memory_order_relaxed));
    for (int i = 0; i < ZONES; i++) {
        GPUZONE_SCOPE("zone");
        if (i % 10000 == 0)
            gpuzone_flush();
    }
    use_queue();
    return unused;
}

static void run_threads(void *(*run)(void *))
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, run, NULL) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* ThreadSanitizer allows threads only in the child of a process that it knows to have had one. */
static void fork_and_run_threads(void)
{
    worker(NULL);
    const pid_t child = fork();
    if (child == 0) {
        run_threads(worker);
        exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static size_t zero_bytes;

static int sink(void *context, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (((const char *)data)[i] == 0)
            zero_bytes++;
    }
    return context != NULL;
}

static void record_to_sink(void)
{
    REQUIRE(gpuzone_start(&(gpuzone_options){sizeof(gpuzone_options), .sink = sink}) == GPUZONE_OK);
    run_threads(worker);
    REQUIRE(gpuzone_stop() == GPUZONE_OK && zero_bytes);
}

/* The threads take turns, by means that order nothing, and go through gpuzone's locks in between.
 */
static void *race(void *unused)
{
    static atomic_uint arrived, turn;
    static volatile unsigned shared;
    const unsigned number = atomic_fetch_add_explicit(&arrived, 1, memory_order_relaxed);
    while (atomic_load_explicit(&turn, memory_order_relaxed) != number)
        sched_yield();
    every_event(number);
    shared = shared + 1;
    every_event(number + THREADS);
    gpuzone_flush();
    atomic_store_explicit(&turn, number + 1, memory_order_relaxed);
    return unused;
}

static void *leak(void *unused)
{
    gpuzone_memory_alloc(NULL, malloc(4321), 4321);
    return unused; /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void read_unset(void)
{
    volatile char *memory = malloc(1);
    every_event(0);
    REQUIRE(*memory != 77); /* NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult) */
    free((void *)memory);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    if (strcmp(argv[1], "events") == 0) {
        fork_and_run_threads();
        run_threads(worker);
        gpuzone_snapshot();
    } else if (strcmp(argv[1], "sink") == 0) {
        record_to_sink();
    } else if (strcmp(argv[1], "own race") == 0) {
        run_threads(race);
    } else if (strcmp(argv[1], "own leak") == 0) {
        run_threads(leak);
    } else {
        read_unset();
    }
    return 0;
}
