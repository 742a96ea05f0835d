/* os.h on Linux: time, the process and threads. */
#include "os/linux/os.h"

#include "calibrate/counter.h"
#include "os/linux/sanitizers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/futex.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t os_monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

int64_t os_realtime_ns(void)
{
    return clock_ns(CLOCK_REALTIME);
}

int64_t os_boottime_ns(void)
{
    return clock_ns(CLOCK_BOOTTIME);
}

static uint64_t cpu_clock_ns(clockid_t clock)
{
    const int saved_errno = errno;
    struct timespec cpu;
    const bool is_known = clock_gettime(clock, &cpu) == 0;
    errno = saved_errno;
    return is_known ? (uint64_t)(cpu.tv_sec * NS_PER_S + cpu.tv_nsec) : 0;
}

/* The times of getrusage() are only as fresh as the scheduler's last tick. */
bool os_thread_usage(struct os_thread_usage *usage)
{
    const int saved_errno = errno;
    struct rusage counts;
    const uint64_t cpu_ns = getrusage(RUSAGE_THREAD, &counts) == 0 ? os_thread_cpu_ns() : 0;
    if (cpu_ns)
        *usage =
            (struct os_thread_usage){cpu_ns, (uint64_t)counts.ru_nvcsw, (uint64_t)counts.ru_nivcsw};
    errno = saved_errno;
    return cpu_ns != 0;
}

uint64_t os_thread_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t os_process_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void read_line(const char *path, char *line, size_t size)
{
    SHIELD_CALLER;
    memset(line, 0, size);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (read(descriptor, line, size - 1) > 0)
        line[strcspn(line, "\n")] = 0;
    close(descriptor);
}

/* Without the counter no record is stored inline, where a sanitizer would see half of the story. */
bool os_counter_is_trusted(void)
{
    if (sanitizer_is_bypassed())
        return false;
    char sources[256];
    read_line(CLOCK_SOURCES_PATH, sources, sizeof sources);
    return counter_is_trusted(sources);
}

uint32_t os_process_id(void)
{
    return (uint32_t)getpid();
}

uint32_t os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

const char *os_program_name(void)
{
    return program_invocation_short_name;
}

void os_thread_name(char *name, size_t size)
{
    SHIELD_CALLER;
    char kernel_name[16] = "";
    /* A program that links us statically and imports prctl() would seem to want a sandbox. */
    syscall(SYS_prctl, PR_GET_NAME, kernel_name);
    snprintf(name, size, "%s", kernel_name);
}

void os_host_name(char *name, size_t size)
{
    read_line("/proc/sys/kernel/hostname", name, size); /* a seccomp filter may forbid uname() */
    SHIELD_CALLER;
    if (!*name)
        gethostname(name, size - 1);
}

void os_boot_id(char *id, size_t size)
{
    read_line("/proc/sys/kernel/random/boot_id", id, size);
}

/* The kernel's random bytes for this exec, folded since they are the C library's secrets. */
static uint32_t instance_without_proc(void)
{
    uint32_t words[4];
    memcpy(words, (const void *)getauxval(AT_RANDOM), sizeof words);
    return words[0] ^ words[1] ^ words[2] ^ words[3];
}

uint64_t os_process_instance(void)
{
    enum { FIELD_AFTER_NAME = 3, START_TIME_FIELD = 22 }; /* as proc(5) numbers them */
    SHIELD_CALLER;
    char line[1024];
    read_line("/proc/self/stat", line, sizeof line);
    const char *field = strrchr(line, ')');
    for (int i = FIELD_AFTER_NAME; field && i <= START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    struct stat pid_namespace;
    if (!field || stat("/proc/self/ns/pid", &pid_namespace) != 0)
        return instance_without_proc();
    return (uint64_t)pid_namespace.st_ino << 32 ^ strtoull(field, NULL, 10);
}

uint64_t os_random(void)
{
    SHIELD_CALLER;
    uint64_t bits = 0;
    if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) != sizeof bits)
        bits = (uint64_t)os_realtime_ns() ^ (uint64_t)os_process_id() << 40;
    return bits;
}

const char *os_variable(const char *name)
{
    return secure_getenv(name);
}

char **os_environment(void)
{
    return getauxval(AT_SECURE) ? NULL : environ;
}

static sigset_t signals_block(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

void os_write_stderr(const char *text, size_t size)
{
    SHIELD_CALLER;
    sigset_t before = signals_block();
    sigset_t pending, ours;
    /* Only a blocked signal can be pending, and a seccomp filter may forbid the question. */
    sigemptyset(&pending);
    if (sigismember(&before, SIGPIPE) || sigismember(&before, SIGXFSZ))
        sigpending(&pending);
    if (write(STDERR_FILENO, text, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
        int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;
        sigemptyset(&ours);
        sigaddset(&ours, raised);
        if (!sigismember(&pending, raised))
            sigtimedwait(&ours, NULL, &(struct timespec){0, 0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

const char *os_error_text(int error)
{
    const char *text = strerrordesc_np(error);
    return text ? text : "unknown error";
}

/* What C++'s thread_local uses: exit() runs the calling thread's destructors first. */
int __cxa_thread_atexit_impl(void (*run)(void *), void *argument, void *module);
extern void *__dso_handle;

void os_before_exit_handlers(void (*run)(void *unused))
{
    if (os_thread_id() == os_process_id())
        __cxa_thread_atexit_impl(run, NULL, &__dso_handle);
}

void os_heap_trim(void)
{
    malloc_trim(0);
}

void *__libc_calloc(size_t count, size_t size);

/* By calloc(), which making a thread calls. An executable that is not position-independent moves
 * a function by merely taking its address, as Debian's Python does with malloc(). */
bool os_allocator_is_replaced(void)
{
    return process_calloc() != (os_function)__libc_calloc;
}

int os_call_sink(int (*sink)(void *context, const void *data, size_t size), void *context,
                 const void *data, size_t size)
{
    SHIELD_CALLER;
    sanitizer_enter_sink(data, size);
    const int result = sink(context, data, size);
    sanitizer_leave_sink();
    return result;
}

static os_function library_function(const char *library, int flags, const char *name)
{
    SHIELD_CALLER;
    void *handle = dlopen(library, RTLD_LAZY | flags);
    return handle ? (os_function)dlsym(handle, name) : NULL;
}

os_function os_library_function(const char *library, const char *name)
{
    return library_function(library, 0, name);
}

os_function os_loaded_function(const char *library, const char *name)
{
    return library_function(library, RTLD_NOLOAD, name);
}

void os_event_signal(os_event *event)
{
    if (atomic_exchange(event, 1) == 0)
        syscall(SYS_futex, event, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void os_event_wait(os_event *event, int64_t timeout_ns)
{
    SHIELD_CALLER;
    /* The system call takes longs, whatever the width of time_t. */
    const long timeout[2] = {(long)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    if (timeout_ns > 0)
        syscall(SYS_futex, event, FUTEX_WAIT_PRIVATE, 0, timeout, NULL, 0);
    atomic_exchange(event, 0);
}

static _Atomic uint32_t forsaking_thread;

void os_forsake_locks(void)
{
    forsaking_thread = os_thread_id();
}

/* A thread that waits for itself is in a signal handler, most likely on its way out through exit().
 * A mutex shows no owner for a moment after it is taken. */
static bool is_forsaken(const os_mutex *mutex)
{
    const uint32_t owner = (uint32_t)__atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
    const uint32_t forsaking = forsaking_thread;
    return owner == os_thread_id() || (forsaking && (!owner || owner == forsaking));
}

void os_lock_wait(os_mutex *mutex)
{
    const int64_t patience_ns = 50 * NS_PER_MS;
    for (;;) {
        const int64_t due_ns = os_realtime_ns() + patience_ns;
        const struct timespec due = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S)};
        if (pthread_mutex_timedlock(mutex, &due) == 0)
            return;
        if (is_forsaken(mutex))
            pthread_mutex_unlock(mutex);
    }
}

/* What a driver does on our thread is ordered by atomics, which a sanitizer cannot see. */
static void *thread_enter(void *argument)
{
    os_thread *thread = argument;
    os_local.is_guarded = thread->is_unseen;
    os_local.ignores_accesses = !thread->is_unseen;
    if (os_local.ignores_accesses)
        sanitizer_ignore_accesses(true);
    os_event_signal(&thread->running);
    void *result = thread->run(thread->argument);
    if (os_local.ignores_accesses)
        sanitizer_ignore_accesses(false);
    os_local.ignores_accesses = false;
    return result;
}

static int thread_start(os_thread *thread, const char *name)
{
    SHIELD_CALLER;
    sigset_t before = signals_block();
    int error = thread->is_unseen ? unseen_thread_create(&thread->handle, thread_enter, thread)
                                  : pthread_create(&thread->handle, NULL, thread_enter, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return error;
    pthread_setname_np(thread->handle, name);
    /* A starting thread takes locks in a sanitizer's runtime, which a fork() now would inherit. */
    os_event_wait(&thread->running, 100 * NS_PER_MS);
    return 0;
}

int os_thread_start(os_thread *thread, const char *name, void *(*run)(void *), void *argument)
{
    *thread = (os_thread){.run = run, .argument = argument};
    return thread_start(thread, name);
}

int os_unseen_thread_start(os_thread *thread, const char *name, void *(*run)(void *),
                           void *argument)
{
    *thread = (os_thread){.run = run, .argument = argument, .is_unseen = true};
    return os_is_raw_child() ? ENOTSUP : thread_start(thread, name);
}

void os_thread_stop_preempting(void)
{
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
}

void os_thread_join(const os_thread *thread)
{
    SHIELD_CALLER;
    if (thread->is_unseen)
        unseen_thread_join(thread->handle);
    else
        pthread_join(thread->handle, NULL);
}

/* A first thread that has ended stays in the list of tasks, and has no executable. Nothing is
 * opened until then: the program may be counting on the next descriptor's number. */
bool os_only_our_threads_remain(void)
{
    SHIELD_CALLER;
    char own[16], name[16], own_path[64];
    glob_t paths;
    /* An unseen thread could not run the program's exit handlers. */
    if (sanitizer_hides_threads() || readlink("/proc/self/exe", name, 1) >= 0 || errno != ENOENT ||
        glob("/proc/self/task/*/comm", 0, NULL, &paths) != 0)
        return false;
    os_thread_name(own, sizeof own);
    snprintf(own_path, sizeof own_path, "/proc/self/task/%u/comm", os_thread_id());
    size_t others = 0;
    bool is_chosen = false;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        read_line(paths.gl_pathv[i], name, sizeof name);
        others += strncmp(name, OS_THREAD_PREFIX, strlen(OS_THREAD_PREFIX)) != 0;
        if (strcmp(name, own) == 0)
            is_chosen = strcmp(paths.gl_pathv[i], own_path) == 0;
    }
    /* A list that is read while threads come and go can lack some. */
    struct stat tasks;
    const bool is_whole =
        stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + paths.gl_pathc;
    globfree(&paths);
    return others == 1 && is_chosen && is_whole;
}

static pthread_key_t exit_key;
static bool exit_key_made;
static void (*_Atomic exit_function)(void *);

static void exit_key_make(void)
{
    exit_key_made = pthread_key_create(&exit_key, exit_function) == 0;
}

void os_on_thread_exit(void (*run)(void *))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    exit_function = run;
    pthread_once(&once, exit_key_make);
    if (exit_key_made)
        pthread_setspecific(exit_key, &exit_key);
}
