/* Keeps the library out of sight of a sanitizer in the program.
 *
 * ThreadSanitizer and MemorySanitizer see what we ask of the C library, but not our own stores and
 * atomics, and would judge the one without the other. Our locks would also hide the program's
 * races. So the linker sends each call in libc_calls.inc through a pointer, much as the PLT would,
 * and under those two the pointer leads straight to the C library. */
#include "os/sanitizers.h"

#include "os/linux/caller.h"
#include "os/local.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>

#define WEAK __attribute__((weak, visibility("default")))
WEAK void __tsan_acquire(void *address);
WEAK void __tsan_release(void *address);
WEAK void AnnotateIgnoreWritesBegin(const char *file, int line); /* reads too */
WEAK void AnnotateIgnoreWritesEnd(const char *file, int line);
WEAK int __sanitizer_get_ownership(const volatile void *memory);
WEAK void __lsan_do_leak_check(void);
WEAK void __msan_unpoison(const volatile void *memory, size_t size);
WEAK void __msan_unpoison_param(size_t count);

static bool hides_from_tsan, hides_from_msan;
static __typeof__(&pthread_create) create_thread = pthread_create;
static __typeof__(&pthread_join) join_thread = pthread_join;

#ifdef OS_WRAPS_LIBC /* neither sanitizer runs on 32-bit x86 */

#ifdef __x86_64__
#define JUMP_THROUGH(pointer) "endbr64\n jmp *" pointer "(%rip)\n"
#else /* hint 34 is a landing pad, for a caller that has the function's address */
#define JUMP_THROUGH(pointer) \
    "hint 34\n adrp x16, " pointer "\n ldr x16, [x16, :lo12:" pointer "]\n br x16\n"
#endif

#define DIRECT(name)                                                                            \
    void __real_##name(void);                                                                   \
    static __attribute__((used)) os_function target_##name = __real_##name;                     \
    __asm__(".pushsection .text\n .p2align 4\n .globl __wrap_" #name "\n .hidden __wrap_" #name \
            "\n .type __wrap_" #name ", %function\n __wrap_" #name                              \
            ":\n" JUMP_THROUGH("target_" #name) ".popsection");
#define RACES_ONLY DIRECT
#include "os/linux/libc_calls.inc"
#undef DIRECT
#undef RACES_ONLY

/* A driver's objects pass from thread to thread under the engines' locks, and in their memory. The
 * sanitizer does see what the driver does with those, and so has to be told of that order. */
static void engine_acquire(void *address)
{
    if (!os_is_in_recorder())
        __tsan_acquire(address);
}

static void engine_release(void *address)
{
    if (!os_is_in_recorder())
        __tsan_release(address);
}

static struct {
    __typeof__(&pthread_mutex_trylock) pthread_mutex_trylock;
    __typeof__(&pthread_mutex_timedlock) pthread_mutex_timedlock;
    __typeof__(&pthread_mutex_unlock) pthread_mutex_unlock;
    __typeof__(&aligned_alloc) aligned_alloc;
    __typeof__(&calloc) calloc;
    __typeof__(&free) free;
    __typeof__(&malloc) malloc;
    __typeof__(&posix_memalign) posix_memalign;
    __typeof__(&realloc) realloc;
} libc;

static __typeof__(&realloc) sanitizer_realloc;
static __typeof__(&free) sanitizer_free;

static int lock_taken(pthread_mutex_t *mutex, int error)
{
    if (!error)
        engine_acquire(mutex);
    return error;
}

static int ordered_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return lock_taken(mutex, libc.pthread_mutex_trylock(mutex));
}

static int ordered_pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    return lock_taken(mutex, libc.pthread_mutex_timedlock(mutex, deadline));
}

static int ordered_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    engine_release(mutex);
    return libc.pthread_mutex_unlock(mutex);
}

static void *memory_taken(void *memory)
{
    engine_acquire(&libc);
    return memory;
}

static void *ordered_aligned_alloc(size_t alignment, size_t size)
{
    return memory_taken(libc.aligned_alloc(alignment, size));
}

static void *ordered_calloc(size_t count, size_t size)
{
    return memory_taken(libc.calloc(count, size));
}

static void *ordered_malloc(size_t size)
{
    return memory_taken(libc.malloc(size));
}

static int ordered_posix_memalign(void **memory, size_t alignment, size_t size)
{
    const int error = libc.posix_memalign(memory, alignment, size);
    engine_acquire(&libc);
    return error;
}

/* What the C library allocates for us, as in strdup(), does come from the sanitizer's heap. */
static void *ordered_realloc(void *memory, size_t size)
{
    if (memory && __sanitizer_get_ownership(memory))
        return sanitizer_realloc(memory, size);
    engine_release(&libc);
    return memory_taken(libc.realloc(memory, size));
}

static void ordered_free(void *memory)
{
    if (!memory)
        return;
    engine_release(&libc);
    (__sanitizer_get_ownership(memory) ? sanitizer_free : libc.free)(memory);
}

static void calls_bypass(void *library)
{
    hides_from_tsan = __tsan_acquire != NULL;
    hides_from_msan = __msan_unpoison != NULL;
    if (!sanitizer_is_bypassed())
        return;
#define DIRECT(name) target_##name = (os_function)dlsym(library, #name);
#define RACES_ONLY(name) \
    target_##name = hides_from_tsan ? (os_function)dlsym(library, #name) : target_##name;
#include "os/linux/libc_calls.inc"
    if (!hides_from_tsan)
        return;
    sanitizer_realloc = (__typeof__(sanitizer_realloc))__real_realloc;
    sanitizer_free = (__typeof__(sanitizer_free))__real_free;
#define ORDER(name) \
    (libc.name = (__typeof__(libc.name))target_##name, target_##name = (os_function)ordered_##name)
    ORDER(pthread_mutex_trylock);
    ORDER(pthread_mutex_timedlock);
    ORDER(pthread_mutex_unlock);
    ORDER(aligned_alloc);
    ORDER(calloc);
    ORDER(free);
    ORDER(malloc);
    ORDER(posix_memalign);
    ORDER(realloc);
}

#endif

#ifdef __has_feature
#define HAS_OWN_ASAN __has_feature(address_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define HAS_OWN_ASAN 1
#else
#define HAS_OWN_ASAN 0
#endif

/* A thread of ours that a sanitizer knows of changes what it does in a forked child:
 * ThreadSanitizer forbids threads there, and LeakSanitizer warns of the missing one. */
static void bypass(void)
{
    const bool hides_threads = __tsan_acquire || __lsan_do_leak_check;
    if (OS_IS_INSTRUMENTED || HAS_OWN_ASAN || !(hides_threads || __msan_unpoison))
        return;
    void *library = dlopen(LIBC_SO, RTLD_LAZY);
    if (!library)
        return;
    if (hides_threads) {
        create_thread = (__typeof__(create_thread))dlsym(library, "pthread_create");
        join_thread = (__typeof__(join_thread))dlsym(library, "pthread_join");
    }
#ifdef OS_WRAPS_LIBC
    calls_bypass(library);
#endif
}

OS_BEFORE_CONSTRUCTORS(bypass, 00099);

os_function process_calloc(void)
{
#ifdef OS_WRAPS_LIBC
    return __real_calloc;
#else
    return (os_function)calloc;
#endif
}

bool sanitizer_is_bypassed(void)
{
    return hides_from_tsan || hides_from_msan;
}

bool sanitizer_hides_threads(void)
{
    return hides_from_tsan;
}

void sanitizer_ignore_accesses(bool ignores)
{
    if (hides_from_tsan)
        (ignores ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
}

/* Creating and joining a thread may allocate or free for the C library's cache of stacks. */
int hidden_thread_create(pthread_t *handle, void *(*run)(void *), void *argument)
{
    sanitizer_ignore_accesses(true);
    const int error = create_thread(handle, NULL, run, argument);
    sanitizer_ignore_accesses(false);
    return error;
}

void hidden_thread_join(pthread_t handle)
{
    sanitizer_ignore_accesses(true);
    join_thread(handle, NULL);
    sanitizer_ignore_accesses(false);
}

void os_mark_initialized(const void *memory, size_t size)
{
    if (__msan_unpoison)
        __msan_unpoison(memory, size);
}

/* The sink is the program's code, so it is checked even on a thread whose accesses are ignored. */
int os_call_sink(int (*sink)(void *context, const void *data, size_t size), void *context,
                 const void *data, size_t size)
{
    static char call_order; /* tells ThreadSanitizer that the calls come one at a time */
    KEEP_CALLER_STATE;
    if (os_local.ignores_accesses)
        sanitizer_ignore_accesses(false);
    if (hides_from_tsan)
        __tsan_acquire(&call_order);
    os_mark_initialized(data, size);
    if (hides_from_msan)
        __msan_unpoison_param(3);
    const int result = sink(context, data, size);
    if (hides_from_tsan)
        __tsan_release(&call_order);
    if (os_local.ignores_accesses)
        sanitizer_ignore_accesses(true);
    return result;
}
