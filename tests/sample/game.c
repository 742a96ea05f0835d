/* A program that only marks its frames, and has hitches with known causes in known functions.
 * argv[1] picks the scene. */
#include "tests/sample/burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gpuzone/gpuzone.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { HITCH_MS = 150, FRAMES_PER_HITCH = 10 };

static void must(bool is_done)
{
    if (!is_done)
        abort();
}

NAMED_FUNCTION void update(void)
{
    burn(2);
}

static void play(int frame_count)
{
    for (int i = 0; i < frame_count; i++) {
        update();
        gpuzone_frame_mark();
    }
}

NAMED_FUNCTION void search(int ms)
{
    for (struct budget budget = budget_of_ms(ms); budget_remains(&budget);)
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("nop");
}

NAMED_FUNCTION void clear_map(int ms)
{
    static char map[1 << 18];
    for (struct budget budget = budget_of_ms(ms); budget_remains(&budget);)
        __asm__ volatile("" : : "r"(memset(map, 0, sizeof map)) : "memory");
}

/* No one function has most of its time. */
NAMED_FUNCTION void find_path(void)
{
    burn(HITCH_MS / 3);
    search(HITCH_MS / 3);
    clear_map(HITCH_MS / 3);
}

NAMED_FUNCTION void take_nap(int ms)
{
    usleep((useconds_t)ms * 1000);
}

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_ready;
static int channel[2];

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    must(pthread_create(&thread, NULL, run, NULL) == 0 && sem_wait(&is_ready) == 0);
    return thread;
}

NAMED_FUNCTION void *hold_world(void *unused)
{
    pthread_mutex_lock(&world);
    sem_post(&is_ready);
    burn(HITCH_MS);
    pthread_mutex_unlock(&world);
    return unused;
}

NAMED_FUNCTION void lock_world(void)
{
    char scratch[1000];
    __asm__ volatile("" : : "r"(scratch) : "memory");
    pthread_mutex_lock(&world);
    pthread_mutex_unlock(&world);
}

NAMED_FUNCTION void *answer_late(void *unused)
{
    sem_post(&is_ready);
    take_nap(HITCH_MS);
    must(write(channel[1], "", 1) == 1);
    return unused;
}

NAMED_FUNCTION void read_answer(void)
{
    char buffer[6000];
    must(read(channel[0], buffer, 1) == 1);
}

/* The next function finds return addresses in the variables that it does not set. */
NAMED_FUNCTION void leave_traces(int depth)
{
    if (depth)
        leave_traces(depth - 1);
}

NAMED_FUNCTION void *hold_file(void *unused)
{
    const int file = open("saved", O_WRONLY | O_CREAT, 0600);
    must(flock(file, LOCK_EX) == 0);
    sem_post(&is_ready);
    take_nap(HITCH_MS);
    close(file);
    return unused;
}

/* Its frame has no fixed size. */
NAMED_FUNCTION void save_game(size_t size)
{
    char *bytes = __builtin_alloca(size);
    const int file = open("saved", O_WRONLY);
    must(flock(file, LOCK_EX) == 0 && write(file, memset(bytes, 0, size), size) > 0 &&
         fsync(file) == 0);
    close(file);
}

/* Frames 11, 21 and so on are the hitches. */
NAMED_FUNCTION void run_hitches(void)
{
    play(FRAMES_PER_HITCH);
    find_path();
    play(FRAMES_PER_HITCH);
    take_nap(HITCH_MS);
    play(FRAMES_PER_HITCH);
    pthread_t thread = start(hold_world);
    leave_traces(200);
    void (*volatile through_pointer)(void) = lock_world;
    through_pointer();
    pthread_join(thread, NULL);
    play(FRAMES_PER_HITCH);
    thread = start(answer_late);
    leave_traces(200);
    read_answer();
    pthread_join(thread, NULL);
    play(FRAMES_PER_HITCH);
    thread = start(hold_file);
    leave_traces(200);
    save_game(2000);
    pthread_join(thread, NULL);
    play(FRAMES_PER_HITCH);
}

NAMED_FUNCTION void *wait_for_ever(void *unused)
{
    prctl(PR_SET_NAME, "idler");
    sem_post(&is_ready);
    pause();
    return unused;
}

NAMED_FUNCTION void *do_errand(void *unused)
{
    prctl(PR_SET_NAME, "errand");
    sem_post(&is_ready);
    return unused;
}

NAMED_FUNCTION void show_intro(void)
{
    burn(20);
}

/* Slow frames, which leave the cores to others. */
static void idle_for(int ms)
{
    for (; ms > 0; ms -= 10) {
        take_nap(10);
        gpuzone_frame_mark();
    }
}

NAMED_FUNCTION void run_long(int ms)
{
    start(wait_for_ever);
    pthread_join(start(do_errand), NULL);
    show_intro();
    idle_for(ms);
    find_path();
    play(1);
    idle_for(50);
}

/* Tells the test that a step is done, and waits for its word. */
static void take_turns(void)
{
    must(puts(getenv("GPUZONE_OUTPUT")) >= 0 && fflush(stdout) == 0 && getchar() != EOF);
}

NAMED_FUNCTION void hang(void)
{
    play(FRAMES_PER_HITCH);
    read_answer();
}

NAMED_FUNCTION void work_unseen(void)
{
    burn(30);
}

NAMED_FUNCTION void run_with_pause(const char *plugin_path)
{
    play(FRAMES_PER_HITCH);
    take_turns();
    void (*in_plugin)(void);
    must((*(void **)&in_plugin = dlsym(dlopen(plugin_path, RTLD_NOW), "in_plugin")) != NULL);
    start(wait_for_ever);
    pthread_join(start(do_errand), NULL);
    work_unseen();
    take_turns();
    in_plugin();
}

NAMED_FUNCTION void ask_for_snapshot(void)
{
    take_turns();
    show_intro();
    must(gpuzone_snapshot() == GPUZONE_OK);
    work_unseen();
    take_turns();
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    must(pipe(channel) == 0 && sem_init(&is_ready, 0, 0) == 0);
    if (strcmp(scene, "hitches") == 0) {
        run_hitches();
        must(gpuzone_snapshot() == GPUZONE_OK);
    } else if (strcmp(scene, "long") == 0) {
        run_long((int)strtol(argv[2], NULL, 10));
    } else if (strcmp(scene, "hang") == 0) {
        hang();
    } else if (strcmp(scene, "pause") == 0) {
        run_with_pause(argv[2]);
    } else if (strcmp(scene, "ask") == 0) {
        ask_for_snapshot();
    } else {
        return 1;
    }
    return 0;
}
