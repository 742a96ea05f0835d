/* /proc gives a sleeping thread's stack pointer and program counter, and process_vm_readv() the
 * stack. The thread may wake meanwhile: its context switches tell afterwards whether it did. */
#include "os/linux/command/sampler/sleepers.h"

#include "base/map.h"
#include "os/clocks.h"
#include "os/command/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

/* Copies may be saved up to this many, for when a pool of threads falls asleep at once. */
#define MOST_CREDIT 128.0

/* Until then, an earlier record of a thread that has ended may still come from another ring. */
#define FORGET_AFTER_NS NS_PER_S

struct watched_thread {
    struct map_entry entry; /* by tid */
    uint32_t pid;
    uint64_t since_ns;
    enum watch { NEEDS_NOTHING, NEEDS_READING, HAS_ENDED } watch;
};

static struct {
    unsigned hz; /* 0: no stack can be had */
    double credit;
    uint64_t credited_ns;
    uint64_t copied_count, refused_count;
    struct map threads;
    ARRAY(struct watched_thread *) due;
} sleepers;

void sleepers_open(unsigned hz, struct text_list *refusals)
{
    sleepers.hz = os_own_pid() == getpid() ? hz : 0;
    if (!sleepers.hz)
        text_list_format(refusals, "stacks of blocked threads: /proc is of another pid namespace");
}

void sleepers_close(struct text_list *refusals)
{
    /* A thread that is exiting is refused too, so a few mean nothing. */
    if (sleepers.refused_count > sleepers.copied_count)
        text_list_format(refusals,
                         "stacks of blocked threads: the program has changed its user or is not "
                         "dumpable, or kernel.yama.ptrace_scope is above 1");
    map_clear(&sleepers.threads);
    free(sleepers.due.items);
}

static void watch(uint32_t pid, uint32_t tid, uint64_t ns, enum watch watch)
{
    struct watched_thread *thread =
        allocated(map_get(&sleepers.threads, NULL, tid, sizeof *thread));
    if (ns < thread->since_ns)
        return;
    thread->pid = pid;
    thread->since_ns = ns;
    thread->watch = watch;
}

void sleepers_note(const struct kernel_record *record)
{
    const struct os_moment at = record->at;
    const struct fork_body *birth = (const void *)record->body;
    const uint32_t type = sleepers.hz ? record->header.type : 0;
    if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_COMM)
        watch(at.pid, at.tid, at.ns,
              type == PERF_RECORD_SWITCH && switch_kind(record) == OS_SWITCH_SLEEPING
                  ? NEEDS_READING
                  : NEEDS_NOTHING);
    else if (type == PERF_RECORD_FORK)
        watch(birth->pid, birth->tid, at.ns, NEEDS_NOTHING);
    else if (type == PERF_RECORD_EXIT)
        watch(at.pid, at.tid, at.ns, HAS_ENDED);
}

void sleepers_look_again(uint64_t ns)
{
    for (MAP_EACH(watched_thread, thread, &sleepers.threads))
        if (thread->watch != HAS_ENDED)
            watch(thread->pid, (uint32_t)thread->entry.number, ns, NEEDS_READING);
}

/* The file says "running", or ends with the two registers. Returns 0 or an error number. */
static int registers_read(const struct watched_thread *thread, struct user_state *state)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%u/task/%u/syscall", thread->pid,
             (uint32_t)thread->entry.number);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    const ssize_t size = read(file, text, sizeof text - 1);
    const int error = errno;
    close(file);
    if (size < 0)
        return error;
    text[size] = '\0';
    *state = (struct user_state){0};
    for (char *word = text; (word = strchr(word, ' '));) {
        state->registers[USER_SP] = state->registers[USER_PC];
        state->registers[USER_PC] = strtoull(++word, NULL, 16);
    }
    state->abi =
        state->registers[USER_SP] > UINT32_MAX ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
    return state->registers[USER_SP] ? 0 : EAGAIN;
}

/* Returns 0 or an error number. */
static int stack_copy(const struct watched_thread *thread,
                      void (*take)(struct kernel_record *record))
{
    const uint32_t tid = (uint32_t)thread->entry.number;
    const struct sample_head head = {.pid = thread->pid, tid, .ns = (uint64_t)os_monotonic_ns()};
    struct user_state state;
    const int error = registers_read(thread, &state);
    if (error)
        return error;
    const size_t fixed_size = sizeof head + sizeof state;
    struct kernel_record *record = allocated(malloc(sizeof *record + fixed_size + STACK_COPY_SIZE));
    const struct iovec to = {
        mempcpy(mempcpy(record->body, &head, sizeof head), &state, sizeof state), STACK_COPY_SIZE};
    const struct iovec from = {(void *)(uintptr_t)state.registers[USER_SP], STACK_COPY_SIZE};
    /* It ends at the first page that is not mapped, or is a device's. */
    const ssize_t size = process_vm_readv((pid_t)tid, &to, 1, &from, 1, 0);
    if (size < 0) {
        const int copy_error = errno;
        free(record);
        return copy_error;
    }
    *record = (struct kernel_record){.at = {(uint64_t)os_monotonic_ns(), -1, thread->pid, tid},
                                     .probe = PROBE_STACKS,
                                     .header.type = RECORD_OF_SLEEPER,
                                     .size = fixed_size + (size_t)size};
    take(record);
    return 0;
}

static int compare_sleepers(const void *left, const void *right)
{
    return COMPARE((*(struct watched_thread *const *)left)->since_ns,
                   (*(struct watched_thread *const *)right)->since_ns);
}

static void list_due(uint64_t now_ns)
{
    sleepers.due.count = 0;
    for (struct watched_thread *thread = map_first(&sleepers.threads), *next; thread;
         thread = next) {
        next = map_next(thread);
        if (thread->watch == NEEDS_READING)
            ARRAY_APPEND(sleepers.due, thread);
        else if (thread->watch == HAS_ENDED && thread->since_ns + FORGET_AFTER_NS < now_ns)
            map_remove(&sleepers.threads, thread);
    }
    array_sort(&sleepers.due, compare_sleepers);
}

/* The longest asleep go first, and half of the credit is theirs alone. So however many short waits
 * there are, a long one gets its stack. */
void sleepers_read(void (*take)(struct kernel_record *record))
{
    const uint64_t now_ns = (uint64_t)os_monotonic_ns();
    sleepers.credit += (double)(now_ns - sleepers.credited_ns) * sleepers.hz / NS_PER_S;
    sleepers.credit = sleepers.credit < MOST_CREDIT ? sleepers.credit : MOST_CREDIT;
    sleepers.credited_ns = now_ns;
    list_due(now_ns);
    for (size_t i = 0; i < sleepers.due.count; i++) {
        struct watched_thread *thread = sleepers.due.items[i];
        const bool is_long = thread->since_ns + SURE_WAIT_NS <= now_ns;
        if (sleepers.credit < (is_long ? 1 : MOST_CREDIT / 2))
            break;
        sleepers.credit--;
        const int error = stack_copy(thread, take);
        sleepers.copied_count += !error;
        sleepers.refused_count += error == EACCES || error == EPERM;
        thread->watch = error == ENOENT || error == ESRCH ? HAS_ENDED : NEEDS_NOTHING;
    }
}
