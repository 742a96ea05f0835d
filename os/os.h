/* Everything that the recorder and the engines ask of the operating system.
 * No function here changes errno or can be cancelled: both belong to the traced program. */
#ifndef GPUZONE_OS_OS_H
#define GPUZONE_OS_OS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OS_PATH_SIZE 4096
#define NS_PER_MS ((int64_t)1000000)
#define NS_PER_S (1000 * NS_PER_MS)

/* Time. */

int64_t os_monotonic_ns(void);
int64_t os_realtime_ns(void);
int64_t os_boottime_ns(void);

/* Whether the processor's counter, which gpuzone_ticks_() reads, is steady across cores. */
bool os_counter_is_trusted(void);

/* What the calling thread has done in all its life. */
struct os_thread_usage {
    uint64_t cpu_ns;
    uint64_t sleeps; /* voluntary context switches */
    uint64_t preemptions;
};

/* Takes two system calls. False if either is refused. */
bool os_thread_usage(struct os_thread_usage *usage);

/* Its CPU time alone; 0 if refused. */
uint64_t os_thread_cpu_ns(void);

/* Of all threads, living or not; 0 if refused. The more threads there are, the longer it takes. */
uint64_t os_process_cpu_ns(void);

/* The process. Text is cut to fit, and empty if unknown. */

uint32_t os_process_id(void);
uint32_t os_thread_id(void);
const char *os_program_name(void);
void os_thread_name(char *name, size_t size);
void os_host_name(char *name, size_t size);
void os_boot_id(char *id, size_t size);

/* Tells this process from any other with its id since boot, as in another container. */
uint64_t os_process_instance(void);
uint64_t os_random(void);

/* NULL if unset, or if the program runs with more rights than its user. */
const char *os_variable(const char *name);
char **os_environment(void);

/* Never raises a signal, even if nobody reads stderr. */
void os_write_stderr(const char *text, size_t size);

/* In English, whatever the program's locale. */
const char *os_error_text(int error);

/* If the calling thread is the process's first, and later calls exit(), `run` comes before every
 * exit handler and static destructor, whenever those are registered. */
void os_before_exit_handlers(void (*run)(void *unused));

/* Hold no lock from `before` onwards: other libraries' handlers then run, and may wait for a thread
 * that needs it. So what a lock guards must be usable in a child at every step of a change.
 * A raw child, made by clone() or _Fork(), gets only `in_child`, from os_notice_fork(). */
void os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* On a page that the kernel zeroes in every child. */
extern struct os_process {
    intptr_t thread_offset; /* for the inline path: from a thread's pointer to its os_local */
    atomic_bool is_settled; /* the fork handlers have run */
    atomic_bool is_settling;
} * os_process __attribute__((visibility("hidden")));

void os_settle_raw_child(void);

/* Call on the way into the library, before touching what a child shares with its parent. */
static inline void os_notice_fork(void)
{
    /* Pairs with the release in settle(). */
    if (__builtin_expect(!atomic_load_explicit(&os_process->is_settled, memory_order_acquire), 0))
        os_settle_raw_child();
}

/* Whether this process runs in its parent's memory, as after vfork(). */
bool os_borrows_memory(void);

/* Between two stores: a child that is forked meanwhile never has the second without the first. */
static inline void os_order_for_fork(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* At file scope, for a static mutex whose holder leaves nothing half done. */
#define OS_UNLOCK_IN_CHILD(mutex)                                     \
    static void unlock_in_child(void)                                 \
    {                                                                 \
        os_mutex_init(mutex);                                         \
    }                                                                 \
    __attribute__((constructor)) static void unlock_after_forks(void) \
    {                                                                 \
        os_on_fork(NULL, NULL, unlock_in_child);                      \
    }

/* Whether malloc() is not the C library's, and so may be calling us with its lock held. */
bool os_allocator_is_replaced(void);

/* Gives the system the free pages of the heap. Other threads' malloc() may wait meanwhile. */
void os_heap_trim(void);

/* Calls the program's sink. errno is kept, and a cancellation of the thread has to wait. */
int os_call_sink(int (*sink)(void *context, const void *data, size_t size), void *context,
                 const void *data, size_t size);

/* Tells MemorySanitizer, if the program has it, that we have written this memory of the program's.
 */
void os_mark_initialized(const void *memory, size_t size);

/* Loads the library for good if need be. NULL if it, or the function, is missing. */
typedef void (*os_function)(void);
os_function os_library_function(const char *library, const char *name);

/* The same, but only from a library that the program has loaded. */
os_function os_loaded_function(const char *library, const char *name);

/* Threads. */

typedef pthread_mutex_t os_mutex;
#define OS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

/* A mutex needs no destruction. */
static inline void os_mutex_init(os_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

/* All of the library's thread-local data: what must work with no memory, and the way to the rest,
 * which cpu/thread_area.h describes. It starts as the inline path's gpuzone_thread does. */
extern __thread struct os_local {
    void *chunk;
    bool is_guarded;
    uint8_t recorder_locks_held;
    uint8_t locks_held;
    bool was_guarded_at_fork : 1;
    bool has_ended : 1; /* the C library may still call the program's free() */
    bool ignores_accesses : 1;
    uint32_t place;
} os_local;

/* How many the calling thread holds or waits for. It is above 0 in the program's code only if that
 * has interrupted ours, as a signal handler or a callback does. */
#define os_locks_held (os_local.locks_held)

/* An engine records, and calls the program, with its locks held. The recorder does not. */
static inline bool os_is_in_recorder(void)
{
    /* One load of both would have to wait for the last store to either. */
    return __atomic_load_n(&os_local.is_guarded, __ATOMIC_RELAXED) || os_local.recorder_locks_held;
}

static inline void os_count_locks(int change)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    os_locks_held = (uint8_t)(os_locks_held + change);
#ifdef OS_IN_RECORDER /* the build defines it for the files of cpu/ */
    os_local.recorder_locks_held = (uint8_t)(os_local.recorder_locks_held + change);
#endif
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

void os_lock_wait(os_mutex *mutex);

/* Whether the library itself is built with ThreadSanitizer or MemorySanitizer. */
#ifdef __has_feature
#define OS_IS_INSTRUMENTED (__has_feature(thread_sanitizer) || __has_feature(memory_sanitizer))
#elif defined(__SANITIZE_THREAD__)
#define OS_IS_INSTRUMENTED 1
#else
#define OS_IS_INSTRUMENTED 0
#endif

static inline void os_lock(os_mutex *mutex)
{
    os_notice_fork();
    os_count_locks(1);
#if OS_IS_INSTRUMENTED /* no other call has the order of locks checked */
    pthread_mutex_lock(mutex);
#else
    if (pthread_mutex_trylock(mutex) != 0)
        os_lock_wait(mutex);
#endif
}

static inline bool os_try_lock(os_mutex *mutex)
{
    os_notice_fork();
    os_count_locks(1);
    const bool is_taken = pthread_mutex_trylock(mutex) == 0;
    if (!is_taken)
        os_count_locks(-1);
    return is_taken;
}

static inline void os_unlock(os_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
    os_count_locks(-1);
}

/* The calling thread will never return to the code that holds its locks. Whoever waits for one of
 * them gets it, after a moment. */
void os_forsake_locks(void);

/* Wakes one thread. A signal given while it is awake ends its next wait. Starts as zero. */
typedef atomic_uint os_event;
void os_event_signal(os_event *event);
void os_event_wait(os_event *event, int64_t timeout_ns);

/* May return early. */
static inline void os_sleep_ns(int64_t span_ns)
{
    os_event never = 0;
    os_event_wait(&never, span_ns);
}

typedef struct {
    pthread_t handle;
    void *(*run)(void *);
    void *argument;
    os_event running;
    bool is_unseen;
} os_thread;

#define OS_THREAD_PREFIX "gpuzone "

/* The thread blocks every signal. Its name starts with the prefix. Returns 0 or an error number. */
int os_thread_start(os_thread *thread, const char *name, void *(*run)(void *), void *argument);

/* The same, for a thread that calls no code of the program's or a driver's, and nothing in the C
 * library that allocates by itself, such as fopen(). A sanitizer is not told of it. A raw child
 * gets none, since the C library's locks may be stuck there. */
int os_unseen_thread_start(os_thread *thread, const char *name, void *(*run)(void *),
                           void *argument);

void os_thread_join(const os_thread *thread);

/* From now on the calling thread, when woken, does not take the core from the thread that has it.
 */
void os_thread_stop_preempting(void);

/* Whether the program's last thread has ended, and ours alone keep the process from exiting. Those
 * of another copy of the library count as ours, and of the threads of one name only one is told. */
bool os_only_our_threads_remain(void);

/* Has `run` called when the calling thread exits. Always pass the same function. */
void os_on_thread_exit(void (*run)(void *));

/* Where the calling thread is. */

/* Its core, or -1. */
int os_core(void);

/* Fills in the return addresses, innermost first, and returns how many. This and the next two take
 * no lock and do not allocate. */
size_t os_call_stack(void **addresses, size_t capacity);

/* Whether the caller is in a signal handler, which interrupted a library that may hold a lock. */
bool os_has_interrupted_library(void);

struct os_module {
    uintptr_t start;
    uintptr_t size;
    uintptr_t bias;   /* what the loader added to the file's addresses */
    const char *name; /* as the loader has it */
    const uint8_t *build_id;
    size_t build_id_size;
};

/* The module around an address of the caller's own stack, which therefore stays loaded. */
bool os_module_find(const void *address, struct os_module *module);

/* Absolute, if that needs no system call or one may be made. */
void os_module_path(const struct os_module *module, bool may_ask_kernel, char path[OS_PATH_SIZE]);

/* Files. Functions that can fail return 0 or an error number. One thread at a time per file. */

/* Survives a program that closes our descriptor, and perhaps reuses its number. */
struct os_file {
    int descriptor;
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    char path[OS_PATH_SIZE];
};

int os_absolute_path(const char *path, char absolute[OS_PATH_SIZE]);

/* EEXIST if the path is taken. */
int os_file_create(struct os_file *file, const char *absolute_path);
int os_file_create_private(struct os_file *file, const char *absolute_path); /* to its user */
void os_file_close(struct os_file *file);
void os_remove(const char *path);
bool os_exists(const char *path);

/* Whether writing to a mapping of that file or folder's system can fail for lack of space. */
bool os_copies_on_write(int descriptor);

/* For a file that is written through a mapping. Its name has an ending, and may become a link. */
int os_pool_file_create(struct os_file *file, const char *absolute_path);
void os_pool_file_remove(const struct os_file *file, const char *absolute_path);

/* Replaces whatever has that name. */
int os_file_rename(struct os_file *file, const char *absolute_path);

/* A second handle, which stays with the file when that is renamed over. */
int os_file_duplicate(struct os_file *file, struct os_file *duplicate);
int os_file_read(struct os_file *file, uint64_t offset, void *data, size_t size);

/* Tells other processes that the file is in use, until it is closed and unmapped. */
void os_file_mark_in_use(struct os_file *file);

int os_file_empty(struct os_file *file);

/* Writes all of the data or none. */
int os_file_append(struct os_file *file, const void *data, size_t size);

/* Adds `size` zero bytes, with the disk space for them, and maps them: at *address, replacing what
 * is there, or anywhere if that is NULL. */
int os_file_append_mapped(struct os_file *file, size_t size, void **address);

/* Maps private zeroes, in the same way. Other threads may be using what they replace. */
int os_map_private(size_t size, void **address);
void os_unmap(void *address, size_t size);

#endif
