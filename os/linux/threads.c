/* Threads on Linux. */
#include "os/threads.h"

#include "os/files.h"
#include "os/forks.h"
#include "os/linux/caller.h"
#include "os/local.h"
#include "os/process.h"
#include "os/sanitizers.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ThreadSanitizer ignores a visible thread's accesses: what a driver does there is ordered by our
 * atomics, which it cannot see. */
static void *thread_main(void *argument)
{
    os_thread *thread = argument;
    os_local.is_guarded = thread->is_hidden;
    os_local.ignores_accesses = !thread->is_hidden;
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
    KEEP_CALLER_STATE;
    sigset_t before = signals_block();
    int error = thread->is_hidden ? hidden_thread_create(&thread->handle, thread_main, thread)
                                  : pthread_create(&thread->handle, NULL, thread_main, thread);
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

int os_hidden_thread_start(os_thread *thread, const char *name, void *(*run)(void *),
                           void *argument)
{
    *thread = (os_thread){.run = run, .argument = argument, .is_hidden = true};
    return os_is_raw_child() ? ENOTSUP : thread_start(thread, name);
}

void os_thread_stop_preempting(void)
{
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
}

void os_thread_join(const os_thread *thread)
{
    KEEP_CALLER_STATE;
    if (thread->is_hidden)
        hidden_thread_join(thread->handle);
    else
        pthread_join(thread->handle, NULL);
}

/* A main thread that has ended stays in the list of tasks, and /proc/self/exe then fails. Nothing
 * is opened before that: the program may be counting on the next descriptor's number. */
bool os_only_our_threads_remain(void)
{
    KEEP_CALLER_STATE;
    char own[16], name[16], own_path[64];
    glob_t paths;
    /* A hidden thread could not run the program's exit handlers. */
    if (sanitizer_hides_threads() || readlink("/proc/self/exe", name, 1) >= 0 || errno != ENOENT ||
        glob("/proc/self/task/*/comm", 0, NULL, &paths) != 0)
        return false;
    os_thread_name(own, sizeof own);
    snprintf(own_path, sizeof own_path, "/proc/self/task/%u/comm", os_thread_id());
    size_t others = 0;
    bool is_last_of_its_name = false;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        os_read_line(paths.gl_pathv[i], name, sizeof name);
        others += strncmp(name, OS_THREAD_PREFIX, strlen(OS_THREAD_PREFIX)) != 0;
        if (strcmp(name, own) == 0)
            is_last_of_its_name = strcmp(paths.gl_pathv[i], own_path) == 0;
    }
    /* A list that is read while threads come and go can lack some. */
    struct stat tasks;
    const bool list_is_complete =
        stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + paths.gl_pathc;
    globfree(&paths);
    return others == 1 && is_last_of_its_name && list_is_complete;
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
