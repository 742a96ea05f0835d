/* A program whose malloc() calls gpuzone with its own lock held, from before main() to the last
 * free() of each thread. A recorder that called malloc() in there would hang. */
#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

void *__libc_realloc(void *memory, size_t size);

static gpuzone_mutex heap_lock = GPUZONE_MUTEX_INIT("heap");

static void *heap_reallocate(void *context, void *memory, size_t size)
{
    (void)context;
    return __libc_realloc(memory, size);
}

static __attribute__((noinline)) void *traced(void *memory, size_t size)
{
    static const gpuzone_allocator heap = {.reallocate = heap_reallocate};
    if (!memory && !size)
        return NULL;
    GPUZONE_SCOPE("malloc");
    gpuzone_mutex_lock(&heap_lock);
    void *result = gpuzone_reallocate(&heap, memory, size);
    gpuzone_mutex_unlock(&heap_lock);
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t size)
{
    return traced(NULL, size ? size : 1);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    void *memory = traced(NULL, count * size + 1);
    return memory ? memset(memory, 0, count * size) : NULL;
}

EXPORTED void *realloc(void *memory, size_t size)
{
    return traced(memory, size);
}

EXPORTED void free(void *memory)
{
    traced(memory, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *churn(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        void *volatile memory = malloc(12345);
        free(memory);
    }
    /* The C library frees this text after the thread's destructors have run. */
    (void)strerror(-1);
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        if (pthread_create(&threads[i], NULL, churn, NULL))
            return 1;
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    GPUZONE_INSTANT(NULL, "stack", gpuzone_stack(4));

    pid_t child = fork();
    if (child == 0) {
        churn(NULL);
        return 0;
    }
    int status;
    return waitpid(child, &status, 0) != child || status != 0;
}
