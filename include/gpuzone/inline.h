/* What the macros of gpuzone.h compile into a program. Not for direct use.
 *
 * Programs carry this code for good, so the layouts and the symbols that end in _v1 never change:
 * a different scheme gets new names beside them. */
#ifndef GPUZONE_INLINE_H
#define GPUZONE_INLINE_H

#ifndef GPUZONE_GPUZONE_H
#error "include <gpuzone/gpuzone.h> instead"
#endif

typedef struct gpuzone_site {
    const char *name;
    const char *file;
    const char *function;
    uint32_t line;
    uint32_t id; /* 0 until the library has copied the strings */
} gpuzone_site;

/* The start of the calling thread's buffer. Its records begin GPUZONE_RECORDS_OFFSET_ bytes in. */
typedef struct gpuzone_chunk {
    uint32_t used;
    uint32_t limit; /* a record may start below this; 0 sends every record to the library */
} gpuzone_chunk;

/* The start of the library's thread-local data. gpuzone_chunk_v1 is its first field. */
typedef struct gpuzone_thread {
    gpuzone_chunk *chunk;
    unsigned char is_busy; /* a signal handler that finds it set must leave the chunk alone */
} gpuzone_thread;

#define GPUZONE_RECORDS_OFFSET_ 64u
#define GPUZONE_RECORD_SIZE_ 12u

GPUZONE_EXPORT_ extern int gpuzone_recording_v1;
GPUZONE_EXPORT_ extern __thread gpuzone_chunk *gpuzone_chunk_v1
    __attribute__((tls_model("initial-exec")));

/* How far a thread's gpuzone_thread is from its thread pointer. 0 sends every record to the
 * library, and the kernel makes it 0 in a child process, whose chunk is still its parent's. */
GPUZONE_EXPORT_ extern const intptr_t *gpuzone_thread_offset_v1;

GPUZONE_EXPORT_ void gpuzone_begin_v1(gpuzone_site *site);
GPUZONE_EXPORT_ void gpuzone_end_v1(void);
GPUZONE_EXPORT_ void gpuzone_next_v1(gpuzone_site *site);

#define GPUZONE_SITE_(name)                   \
    {                                         \
        name, __FILE__, __func__, __LINE__, 0 \
    }

/* Under -masm=intel, gcc spells out an operand's size and clang does not. */
#ifdef __clang__
#define GPUZONE_DWORD_ "dword ptr "
#else
#define GPUZONE_DWORD_ ""
#endif

GPUZONE_INLINE_ int gpuzone_recording_(void)
{
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
    /* Compilers do not fold an atomic load into its comparison. Either assembler dialect. */
    int recording;
    __asm__ __volatile__("cmp{l $0, %1| " GPUZONE_DWORD_ "%1, 0}"
                         : "=@ccne"(recording)
                         : "m"(gpuzone_recording_v1));
    return recording;
#else
    return __atomic_load_n(&gpuzone_recording_v1, __ATOMIC_RELAXED);
#endif
}

/* The processor's counter. The library allows inline records only if it uses this counter too. */
GPUZONE_INLINE_ uint64_t gpuzone_ticks_(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

/* The thread pointer is read anew each time. A compiler may keep the address of a thread-local
 * variable across a call, although a fiber switch can return on another thread. */
GPUZONE_INLINE_ uintptr_t gpuzone_thread_pointer_(void)
{
    uintptr_t pointer = 0;
#if defined(__x86_64__)
    __asm__ __volatile__("mov {%%fs:0, %0|%0, fs:[0]}" : "=r"(pointer));
#elif defined(__i386__)
    __asm__ __volatile__("mov {%%gs:0, %0|%0, gs:[0]}" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

GPUZONE_INLINE_ int gpuzone_store_in_(gpuzone_chunk *chunk, uint32_t tag, int end_first)
{
    const uint32_t end_tag = 0;
    const uint32_t lead = end_first ? GPUZONE_RECORD_SIZE_ : 0;
    uint32_t used = __atomic_load_n(&chunk->used, __ATOMIC_RELAXED);
    if (__builtin_expect(used + lead >= __atomic_load_n(&chunk->limit, __ATOMIC_RELAXED), 0))
        return 0;
#ifdef __cplusplus
    char *record = reinterpret_cast<char *>(chunk) + GPUZONE_RECORDS_OFFSET_ + used;
#else
    char *record = (char *)chunk + GPUZONE_RECORDS_OFFSET_ + used;
#endif
    uint64_t ticks = gpuzone_ticks_();
    if (end_first) {
        __builtin_memcpy(record, &end_tag, sizeof end_tag);
        __builtin_memcpy(record + sizeof end_tag, &ticks, sizeof ticks);
    }
    __builtin_memcpy(record + lead, &tag, sizeof tag);
    __builtin_memcpy(record + lead + sizeof tag, &ticks, sizeof ticks);
    /* Pairs with the acquire of whoever writes the chunk out: it sees whole records only. */
    __atomic_store_n(&chunk->used, used + lead + GPUZONE_RECORD_SIZE_, __ATOMIC_RELEASE);
    return 1;
}

/* Stores a record, and an end before it if asked. Returns 0 where the library must do it. */
GPUZONE_INLINE_ int gpuzone_store_(uint32_t tag, int end_first)
{
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
    const intptr_t offset = __atomic_load_n(gpuzone_thread_offset_v1, __ATOMIC_RELAXED);
#ifdef __cplusplus
    gpuzone_thread *thread = reinterpret_cast<gpuzone_thread *>(
        reinterpret_cast<char *>(gpuzone_thread_pointer_()) + offset);
#else
    gpuzone_thread *thread = (gpuzone_thread *)(void *)((char *)gpuzone_thread_pointer_() + offset);
#endif
    if (__builtin_expect(!offset || thread->is_busy, 0))
        return 0;
    thread->is_busy = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    const int is_stored = gpuzone_store_in_(thread->chunk, tag, end_first);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->is_busy = 0;
    return is_stored;
#else
    (void)tag, (void)end_first;
    return 0;
#endif
}

GPUZONE_INLINE_ int gpuzone_begin_(gpuzone_site *site)
{
    if (!gpuzone_recording_())
        return 0;
    /* Pairs with the release that publishes the id: the name is in the trace before its use. */
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (__builtin_expect(id == 0, 0) || !gpuzone_store_(id, 0))
        gpuzone_begin_v1(site);
    return 1;
}

GPUZONE_INLINE_ void gpuzone_end_(void)
{
    if (gpuzone_recording_() && !gpuzone_store_(0, 0))
        gpuzone_end_v1();
}

GPUZONE_INLINE_ void gpuzone_next_(gpuzone_site *site)
{
    if (!gpuzone_recording_())
        return;
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE); /* as in gpuzone_begin_() */
    if (__builtin_expect(id == 0, 0) || !gpuzone_store_(id, 1))
        gpuzone_next_v1(site);
}

GPUZONE_INLINE_ void gpuzone_scope_end_(const int *begun)
{
    if (*begun)
        gpuzone_end_();
}

#endif
