/* A program with no gpuzone in it, whose time goes to known places. argv[1] picks the scene.
 * Each scene fits in the kernel's rings, of 256 stacks, however late `record` empties them. */
#include "tests/sample/burn.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

NAMED_FUNCTION void hot(int ms)
{
    burn(ms);
}

NAMED_FUNCTION void large_caller(void)
{
    hot(150);
}

NAMED_FUNCTION void small_caller(void)
{
    hot(50);
}

NAMED_FUNCTION void in_child(void)
{
    hot(60);
}

NAMED_FUNCTION void on_signal(int number)
{
    (void)number;
    hot(60);
}

NAMED_FUNCTION void interrupted(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
}

NAMED_FUNCTION int compare_slowly(const void *left, const void *right)
{
    hot(60);
    return left != right;
}

NAMED_FUNCTION void read_clock(void)
{
    for (struct budget budget = budget_of_ms(60); budget_remains(&budget);) {
        struct timespec now;
        for (int i = 0; i < 5000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

NAMED_FUNCTION void with_huge_frame(size_t size)
{
    char *bytes = __builtin_alloca(size);
    __asm__ volatile("" : : "r"(bytes) : "memory");
    hot(60);
}

NAMED_FUNCTION void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        hot(60);
}

NAMED_FUNCTION void touch_pages(size_t count)
{
    const size_t page = (size_t)getpagesize();
    volatile char *bytes =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count; i++) {
        bytes[0] = 1;
        madvise((void *)bytes, page, MADV_DONTNEED);
    }
}

/* Until the kernel says that the thread is in that state. */
static void await_state(pid_t tid, char state)
{
    char text[512];
    for (;; usleep(1000)) {
        snprintf(text, sizeof text, "/proc/%d/stat", tid);
        FILE *file = fopen(text, "re");
        if (!file || !fgets(text, sizeof text, file))
            abort();
        fclose(file);
        if (strstr(text, (char[]){')', ' ', state, '\0'}))
            return;
    }
}

static int gate[2];
static _Atomic pid_t sleeper_tid;

NAMED_FUNCTION void *sleeper(void *unused)
{
    char byte;
    prctl(PR_SET_NAME, "sleeper");
    sleeper_tid = gettid();
    return read(gate[0], &byte, 1) == 1 ? NULL : unused;
}

NAMED_FUNCTION void *spinner(void *unused)
{
    prctl(PR_SET_NAME, "spinner");
    hot(150);
    usleep(100000);
    return write(gate[1], "", 1) == 1 ? NULL : unused;
}

static bool run_threads(void)
{
    pthread_t threads[2];
    if (pipe(gate) != 0 || pthread_create(&threads[0], NULL, sleeper, NULL) != 0)
        return false;
    while (!sleeper_tid)
        usleep(1000);
    await_state(sleeper_tid, 'S');
    return pthread_create(&threads[1], NULL, spinner, NULL) == 0 &&
           pthread_join(threads[0], NULL) == 0 && pthread_join(threads[1], NULL) == 0;
}

static bool run_plugin_and_child(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*function)(void) = NULL;
    if (library)
        *(void **)&function = dlsym(library, "in_plugin");
    if (!function)
        return false;
    function();
    dlclose(library);
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    return wait(NULL) > 0;
}

/* So that all records go to one core's rings. */
static void stay_on_this_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static void take_names(int count)
{
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "renamed %07d", i % 1000000);
        prctl(PR_SET_NAME, name);
    }
}

/* Too much for the rings, with `record`, its parent, held still. */
static void run_unwatched(void)
{
    stay_on_this_core();
    kill(getppid(), SIGSTOP);
    await_state(getppid(), 'T');
    hot(200);
    take_names(60000);
    kill(getppid(), SIGCONT);
}

static int rally[2][2];
static atomic_bool is_rally_over;

/* Each turn takes a context switch. */
NAMED_FUNCTION void *play_rally(void *is_second)
{
    const int own = is_second != NULL;
    for (char is_over = 0; !is_over && read(rally[own][0], &is_over, 1) == 1;) {
        const char is_last = (char)(is_over || is_rally_over);
        if (write(rally[!own][1], &is_last, 1) != 1)
            abort();
    }
    return NULL;
}

NAMED_FUNCTION void wait_in_flood(void)
{
    usleep(100000);
}

static bool run_flood(void)
{
    pthread_t threads[2];
    stay_on_this_core();
    if (pipe(rally[0]) != 0 || pipe(rally[1]) != 0 || write(rally[0][1], "", 1) != 1 ||
        pthread_create(&threads[0], NULL, play_rally, NULL) != 0 ||
        pthread_create(&threads[1], NULL, play_rally, rally) != 0)
        return false;
    usleep(300000);
    wait_in_flood();
    is_rally_over = true;
    return pthread_join(threads[0], NULL) == 0 && pthread_join(threads[1], NULL) == 0;
}

/* As a container does. */
static void run_without_perf_events(char **arguments)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execv(arguments[0], arguments);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "callers") == 0) {
        large_caller();
        small_caller();
    } else if (strcmp(scene, "awkward") == 0) {
        int numbers[2] = {0};
        qsort(numbers, 2, sizeof numbers[0], compare_slowly);
        interrupted();
        read_clock();
    } else if (strcmp(scene, "huge") == 0) {
        with_huge_frame(100000);
    } else if (strcmp(scene, "deep") == 0) {
        recurse(400);
    } else if (strcmp(scene, "verbose") == 0) {
        recurse(400);
        take_names(30000);
        recurse(400);
    } else if (strcmp(scene, "faults") == 0) {
        stay_on_this_core();
        touch_pages(50000);
    } else if (strcmp(scene, "threads") == 0) {
        return !run_threads();
    } else if (strcmp(scene, "family") == 0) {
        return !run_plugin_and_child(argv[2]);
    } else if (strcmp(scene, "flood") == 0) {
        return !run_flood();
    } else if (strcmp(scene, "secretive") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        for (int i = 0; i < 10; i++)
            usleep(10000);
    } else if (strcmp(scene, "unwatched") == 0) {
        run_unwatched();
    } else {
        if (strcmp(scene, "forbid") == 0)
            run_without_perf_events(argv + 2);
        return 1;
    }
    return 0;
}
