/* `locked_heap early|late WORK` forks while a thread does that work. Its allocator reports with its
 * lock held, and takes that lock in fork handlers from before or after gpuzone's were registered.
 */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>
#include <gpuzone/memory.h>

#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

void *__libc_realloc(void *memory, size_t size);

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool takes_stacks;

static void heap_lock(void)
{
    pthread_mutex_lock(&heap);
}

static void heap_unlock(void)
{
    pthread_mutex_unlock(&heap);
}

static __attribute__((noinline)) void *reallocate(void *memory, size_t size)
{
    heap_lock();
    gpuzone_memory_free(NULL, memory, 0);
    void *result = memory || size ? __libc_realloc(memory, size) : NULL;
    gpuzone_memory_alloc(NULL, result, size);
    if (takes_stacks)
        GPUZONE_INSTANT(NULL, "in the allocator", gpuzone_stack(4));
    heap_unlock();
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t size)
{
    return reallocate(NULL, size + 1);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    void *memory = reallocate(NULL, count * size + 1);
    return memory ? memset(memory, 0, count * size) : NULL;
}

EXPORTED void *realloc(void *memory, size_t size)
{
    return reallocate(memory, size);
}

EXPORTED void free(void *memory)
{
    reallocate(memory, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void watch_forks_if(const char *given, const char *now)
{
    if (strcmp(given, now) == 0)
        pthread_atfork(heap_lock, heap_unlock, heap_unlock);
}

static void before_libraries(int argc, char **argv)
{
    if (argc == 3)
        watch_forks_if(argv[1], "early");
}

__attribute__((section(".preinit_array"), used)) static void (*early)(int,
                                                                      char **) = before_libraries;

static void *allocate(void *unused)
{
    void *volatile memory = malloc(9);
    free(memory);
    return unused;
}

static void run_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, allocate, NULL) == 0)
        pthread_join(thread, NULL);
}

static gpuzone_queue *queue;

static void run_queue(void)
{
    GPUZONE_QUEUE_BEGIN(queue, 1, "zone");
    gpuzone_queue_end(queue, 2);
    gpuzone_queue_timestamp(queue, 1, 1);
    gpuzone_queue_timestamp(queue, 2, 2);
}

static void take_stack(void)
{
    takes_stacks = true;
    allocate(NULL);
    takes_stacks = false;
}

static atomic_bool is_over;

static void *keep_working(void *name)
{
    void (*work)(void) = strcmp(name, "threads") == 0 ? run_thread
                         : strcmp(name, "queue") == 0 ? run_queue
                                                      : take_stack;
    for (unsigned round = 1; !is_over; round++) {
        work();
        if (round % 64 == 0)
            usleep(50); /* or the forks would never get the heap's lock */
    }
    return NULL;
}

/* Without an emulator's own. */
static size_t count_threads(void)
{
    const size_t foreign = getenv("GPUZONE_TEST_EMULATOR") != NULL;
    glob_t tasks;
    return glob("/proc/self/task/*", 0, NULL, &tasks) == 0 ? tasks.gl_pathc - foreign : 0;
}

/* Its first event comes from inside malloc(), so its writer has to wait for the frame. */
static int child_run(void)
{
    allocate(NULL);
    run_queue();
    if (count_threads() != 1)
        return 1;
    gpuzone_frame_mark();
    return count_threads() != 2 || gpuzone_stop() != GPUZONE_OK;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 3 || gpuzone_queue_create(NULL, &queue) != GPUZONE_OK)
        return 1;
    watch_forks_if(argv[1], "late");
    if (pthread_create(&thread, NULL, keep_working, argv[2]) != 0)
        return 1;
    int status = 0;
    for (int i = 0; i < 100 && status == 0; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(child_run());
        if (waitpid(child, &status, 0) != child)
            status = 1;
    }
    is_over = true;
    pthread_join(thread, NULL);
    return status != 0;
}
