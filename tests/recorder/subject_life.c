/* Scenarios: the ways in which a process lives and ends. */
#include "tests/recorder/subject.h"
#include "tests/support/await.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int ends_by(const char *way)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    work(10000);
    GPUZONE_SCOPE("last words");
    gpuzone_frame_mark();
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "segv") == 0 && signal(SIGSEGV, SIG_DFL) != SIG_ERR)
        raise(SIGSEGV);
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "exec") == 0)
        execl("/bin/true", "true", (char *)NULL);
    if (strcmp(way, "interrupt") == 0 && kill(0, SIGINT) == 0)
        pause();
    _exit(0);
}

static void *storm_thread(void *argument)
{
    static atomic_int next_index;
    struct storm_counts *counts = argument;
    int index = next_index++;
    counts->threads[index].tid = (uint64_t)syscall(SYS_gettid);
    for (uint64_t count = 1;; count++) {
        atomic_store_explicit(&counts->threads[index].about_to_begin, count, memory_order_release);
        work(1);
        atomic_store_explicit(&counts->threads[index].ended, count, memory_order_release);
        /* New names, so that definitions are caught half way too; and pauses, to stay small. */
        if (count % 2048 == 0) {
            char name[32];
            snprintf(name, sizeof name, "storm %d.%d", index, (int)count);
            gpuzone_thread_name(name);
            usleep(50);
        }
    }
    return NULL;
}

static int storm(const char *counts_path)
{
    void *counts = mmap(NULL, sizeof(struct storm_counts), PROT_READ | PROT_WRITE, MAP_SHARED,
                        open(counts_path, O_RDWR), 0);
    REQUIRE(counts != MAP_FAILED);
    run_threads(STORM_THREADS, storm_thread, counts);
    return 0;
}

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static int forks(const char *argument)
{
    (void)argument;
    GPUZONE_SCOPE("around the forks");
    work(100);
    pid_t silent = fork();
    if (silent == 0)
        _exit(0);
    wait_for(silent);

    /* A daemon: its parent is gone, and it has a session of its own. */
    int done[2];
    REQUIRE(pipe(done) == 0);
    pid_t child = fork();
    if (child == 0) {
        work(20);
        if (fork() == 0 && setsid() > 0 && chdir("/") == 0)
            work(3);
        return 0;
    }
    close(done[1]);
    wait_for(child);
    REQUIRE(read(done[0], done, 1) == 0);
    work(100);
    return 0;
}

static void *brief_thread(void *unused)
{
    work(2);
    return unused;
}

static int short_threads(const char *count)
{
    for (long left = strtol(count, NULL, 10); left > 0; left -= 10)
        run_threads(10, brief_thread, NULL);
    /* The pool is reused, not grown. */
    char path[4096];
    struct stat pool;
    snprintf(path, sizeof path, "%s.pool", getenv("GPUZONE_OUTPUT"));
    REQUIRE(stat(path, &pool) == 0 && pool.st_size <= 1 << 20);
    return 0;
}

static void *live_thread(void *barrier)
{
    GPUZONE_SCOPE("alive");
    pthread_barrier_wait(barrier);
    work(2);
    return NULL;
}

static int live_threads(const char *count)
{
    pthread_barrier_t barrier;
    int threads = (int)strtol(count, NULL, 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    run_threads(threads, live_thread, &barrier);
    return 0;
}

__attribute__((constructor)) static void before_main(void)
{
    if (getenv("SUBJECT_HANDLERS")) {
        GPUZONE_SCOPE("constructor");
    }
}

__attribute__((destructor)) static void after_main(void)
{
    if (getenv("SUBJECT_HANDLERS")) {
        GPUZONE_SCOPE("destructor");
    }
}

static void exit_handler(void)
{
    GPUZONE_SCOPE("exit handler");
}

static pthread_key_t key;

/* It runs twice: once before the recorder's own handler, and once after. */
static void thread_exit_handler(void *value)
{
    if (value == &key) {
        GPUZONE_END();
        pthread_setspecific(key, "again");
    }
    GPUZONE_SCOPE("thread exit handler");
}

static void *thread_with_handler(void *unused)
{
    GPUZONE_BEGIN("whole thread");
    pthread_setspecific(key, &key);
    return unused;
}

static int handlers(const char *argument)
{
    (void)argument;
    REQUIRE(atexit(exit_handler) == 0 && pthread_key_create(&key, thread_exit_handler) == 0);
    run_threads(1, thread_with_handler, NULL);
    return 0;
}

static int plugin_loop(const char *path)
{
    for (int i = 0; i < 200; i++) {
        void *plugin = dlopen(path, RTLD_NOW);
        REQUIRE(plugin);
        ((void (*)(void))dlsym(plugin, "plugin_run"))();
        REQUIRE(dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    }
    return 0;
}

/* Every number that the recorder had comes to mean the program's own file, which must stay empty.
 */
static int closes_descriptors(const char *own_path)
{
    enum { LAST = 300 };
    work(1000);
    REQUIRE(chdir("/") == 0);
    int own = open(own_path, O_RDWR | O_CREAT, 0600);
    /* The free ones first, so that none that the recorder opens meanwhile is among them. */
    while (dup(own) < LAST)
        continue;
    /* Nothing can protect a write that is under way. */
    await_other_threads_asleep();
    gpuzone_flush();
    for (int i = STDERR_FILENO + 1; i < LAST; i++)
        REQUIRE(dup2(own, i) == i);
    work(150000);
    gpuzone_flush();
    for (int i = STDERR_FILENO + 1; i < LAST; i++)
        REQUIRE(fcntl(i, F_GETFD) == 0);
    sleep_ms(150);
    await_other_threads_asleep();
    gpuzone_flush();
    closefrom(STDERR_FILENO + 1);
    work(150000);
    return (int)gpuzone_stop();
}

/* Prints the status of each thread, once ours has got going. */
static int shows_threads(const char *argument)
{
    (void)argument;
    work(1);
    await_other_threads_asleep();
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char text[4096];
        snprintf(text, sizeof text, "/proc/self/task/%s/status", task->d_name);
        FILE *status = task->d_name[0] == '.' ? NULL : fopen(text, "r");
        while (status && fgets(text, sizeof text, status))
            fputs(text, stdout);
        if (status)
            fclose(status);
    }
    return closedir(tasks);
}

static void *outlives_main(void *unused)
{
    sleep_ms(50);
    work(5);
    return unused;
}

static int main_leaves_first(const char *argument)
{
    (void)argument;
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, outlives_main, NULL) == 0 && pthread_detach(thread) == 0);
    pthread_exit(NULL);
}

static void tick_ignore(int signal_number)
{
    (void)signal_number;
}

/* Prints a line, and goes on once it has read one; with an argument, under a hail of signals. */
static int resumes(const char *argument)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick_ignore, .sa_flags = SA_RESTART},
              NULL);
    if (*argument)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    work(1000);
    REQUIRE(gpuzone_flush() == GPUZONE_OK && puts("ready") >= 0 && fflush(stdout) == 0);
    REQUIRE(getchar() == '\n');
    work(RESUMED_WORK - 1000);
    puts("done");
    return OWN_STATUS;
}

const struct scenario life_scenarios[] = {
    {"ends_by", ends_by},
    {"storm", storm},
    {"forks", forks},
    {"short_threads", short_threads},
    {"live_threads", live_threads},
    {"handlers", handlers},
    {"plugin_loop", plugin_loop},
    {"closes_descriptors", closes_descriptors},
    {"shows_threads", shows_threads},
    {"main_leaves_first", main_leaves_first},
    {"resumes", resumes},
    {NULL, NULL},
};
