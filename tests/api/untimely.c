/* `untimely SCENARIO`: calls gpuzone from signal handlers, and from children that are half made. */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void zones(int count)
{
    for (int i = 0; i < count; i++) {
        if (i % 2) {
            GPUZONE_SCOPE_WITH(NULL, "zone", gpuzone_int("index", i));
        } else {
            GPUZONE_SCOPE("zone");
        }
    }
}

static gpuzone_queue *queue;

/* The queue's clock is the host's. */
static uint64_t queue_ticks(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static void use_queue(void)
{
    GPUZONE_QUEUE_BEGIN(queue, 0, "on the queue");
    gpuzone_queue_end(queue, 1);
    gpuzone_queue_timestamp(queue, 0, queue_ticks());
    gpuzone_queue_timestamp(queue, 1, queue_ticks());
}

static void on_timer(void (*handler)(int), long first_us, long every_us)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, every_us}, {0, first_us}}, NULL);
}

static volatile sig_atomic_t signals;

static void record_in_handler(int number)
{
    (void)number;
    GPUZONE_SCOPE("handler");
    gpuzone_frame_mark_named("handler");
    signals = signals + 1;
}

/* Prints how many zones and signals there were. Each signal is asked for after the last. */
static int interrupt_zones(void)
{
    int count = 0;
    while (signals < 100) {
        const int before = signals;
        on_timer(record_in_handler, 1 + before % 16, 0);
        for (int i = 0; i < 4; i++, count += 50)
            zones(50);
        use_queue();
        while (signals == before)
            continue;
    }
    printf("%d %d\n", count, (int)signals);
    return 0;
}

static void exit_in_handler(int number)
{
    (void)number;
    exit(0);
}

static void *keep_marking(void *is_over)
{
    while (!*(atomic_bool *)is_over) {
        gpuzone_frame_mark();
        usleep(100);
    }
    return NULL;
}

static pthread_t marker;
static atomic_bool is_marker_over;

static void wind_up(void)
{
    is_marker_over = true;
    pthread_join(marker, NULL);
    gpuzone_frame_mark();
    gpuzone_queue *other;
    if (gpuzone_queue_create(NULL, &other) == GPUZONE_OK)
        gpuzone_queue_destroy(other);
}

static _Noreturn void exit_inside(void (*work)(void))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&marker, NULL, keep_marking, &is_marker_over);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    atexit(wind_up);
    work();
    on_timer(exit_in_handler, 500, 0);
    for (;;)
        work();
}

static void mark_often(void)
{
    gpuzone_frame_mark();
}

static void sample_clock(void)
{
    gpuzone_queue_info(queue, "key", 1);
}

static int wait_for(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) != child || status != 0;
}

static void *record_first(void *unused)
{
    zones(1000);
    return unused;
}

/* The parent has 5,000 zones, and the child 4,000. */
static int make_raw_child(const char *way)
{
    zones(1000);
    const pid_t child =
        strcmp(way, "clone") == 0 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : _Fork();
    int count = 4000;
    if (child == 0 && strcmp(way, "_Fork and thread") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, record_first, NULL);
        pthread_join(thread, NULL);
        count -= 1000;
    }
    zones(count);
    use_queue();
    if (child == 0)
        _exit(gpuzone_stop() != GPUZONE_OK);
    return wait_for(child);
}

static sem_t in_loader, has_forked;

static int stay_in_loader(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    sem_post(&in_loader);
    sem_wait(&has_forked);
    return 1;
}

static void *enter_loader(void *unused)
{
    dl_iterate_phdr(stay_in_loader, NULL);
    return unused;
}

static int take_stack_in_child(void)
{
    pthread_t thread;
    sem_init(&in_loader, 0, 0);
    sem_init(&has_forked, 0, 0);
    pthread_create(&thread, NULL, enter_loader, NULL);
    sem_wait(&in_loader);
    const pid_t child = fork();
    if (child == 0) {
        GPUZONE_INSTANT(NULL, "stack", gpuzone_stack(8));
        _exit(gpuzone_stop() != GPUZONE_OK);
    }
    sem_post(&has_forked);
    pthread_join(thread, NULL);
    return wait_for(child);
}

int main(int argc, char **argv)
{
    if (argc != 2 || gpuzone_queue_create(NULL, &queue) != GPUZONE_OK)
        return 1;
    const uint64_t now = queue_ticks();
    gpuzone_queue_clock(queue, now, (int64_t)now, (int64_t)now);
    if (strcmp(argv[1], "signals") == 0)
        return interrupt_zones();
    if (strcmp(argv[1], "exit in the recorder") == 0)
        exit_inside(mark_often);
    if (strcmp(argv[1], "exit in an engine") == 0)
        exit_inside(sample_clock);
    if (strcmp(argv[1], "stack") == 0)
        return take_stack_in_child();
    return make_raw_child(argv[1]);
}
