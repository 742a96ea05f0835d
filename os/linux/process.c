/* The calling process on Linux. */
#include "os/process.h"

#include "os/clocks.h"
#include "os/files.h"
#include "os/linux/caller.h"
#include "os/sanitizers.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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
    KEEP_CALLER_STATE;
    char kernel_name[16] = "";
    /* A program that links us statically and imports prctl() would seem to want a sandbox. */
    syscall(SYS_prctl, PR_GET_NAME, kernel_name);
    snprintf(name, size, "%s", kernel_name);
}

void os_host_name(char *name, size_t size)
{
    os_read_line("/proc/sys/kernel/hostname", name, size); /* a seccomp filter may forbid uname() */
    KEEP_CALLER_STATE;
    if (!*name)
        gethostname(name, size - 1);
}

void os_boot_id(char *id, size_t size)
{
    os_read_line("/proc/sys/kernel/random/boot_id", id, size);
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
    KEEP_CALLER_STATE;
    char line[1024];
    os_read_line("/proc/self/stat", line, sizeof line);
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
    KEEP_CALLER_STATE;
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

void os_write_stderr(const char *text, size_t size)
{
    KEEP_CALLER_STATE;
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

void *os_aligned_realloc(void *memory, size_t size, size_t alignment)
{
    void *moved = NULL;
    if (size && posix_memalign(&moved, alignment < sizeof moved ? sizeof moved : alignment, size))
        return NULL;
    if (moved && memory) {
        const size_t old_size = malloc_usable_size(memory);
        memcpy(moved, memory, old_size < size ? old_size : size);
    }
    free(memory);
    return moved;
}

void *__libc_calloc(size_t count, size_t size);

/* Compares calloc(), which making a thread calls. malloc() would mislead: an executable that is not
 * position-independent moves a function by merely taking its address, as Debian's Python does. */
bool os_allocator_is_replaced(void)
{
    return process_calloc() != (os_function)__libc_calloc;
}
