/* Getting a pool's file from the command, mapping it, and waiting for its writer. */
#include "cpu/remote.h"

#include "cpu/clock.h"
#include "cpu/losses.h"
#include "cpu/mailbox.h"
#include "cpu/notice.h"
#include "cpu/sandbox.h"
#include "cpu/session_state.h"
#include "cpu/settings.h"
#include "os/files.h"
#include "os/process.h"
#include "os/wait.h"

#include <errno.h>
#include <stdlib.h>

/* A time namespace moves a clock by more than this; two readings of one clock differ by less. */
#define LEAST_CLOCK_LEAD_NS NS_PER_MS

static struct {
    atomic_bool is_open;
    atomic_bool has_failed;
    struct os_file file;
    struct pool_remote *shared; /* in the header, once the first extent is mapped */
    int64_t writer_realtime_lead_ns;
    uint32_t extent_count;
    bool is_cut_off; /* the program has closed the file, and a filter may forbid mremap() */
} remote;

/* The writer samples the tick counter for us, so the pool is refused if its counter is not ours, as
 * under an emulator. */
static struct mailbox_answer pool_ask_for(uint64_t instance)
{
    const struct mailbox_call call = {.kind = CALL_POOL, .instance = instance};
    const uint64_t before_ticks = gpuzone_ticks_();
    struct mailbox_answer answer = mailbox_call(call);
    if (!answer.error && clock_uses_counter &&
        (answer.ticks < before_ticks || answer.ticks > gpuzone_ticks_()))
        answer.error = ETIME;
    return answer;
}

int remote_connect(uint64_t instance)
{
    char path[OS_PATH_SIZE];
    const struct mailbox_answer answer = pool_ask_for(instance);
    mailbox_pool_path(answer.pool_number, path);
    const bool has_no_filter = !sandbox_was_inherited();
    int error = answer.error ? (int)answer.error : os_file_open(&remote.file, path, has_no_filter);
    if (error)
        return error;
    /* A process of the tree that is now another user's could have written the answer. */
    if (has_no_filter && !os_file_belongs_to_user(&remote.file)) {
        os_file_close(&remote.file);
        return EPERM;
    }
    if (has_no_filter)
        os_file_mark_in_use(&remote.file);
    remote.extent_count = 0;
    remote.has_failed = remote.is_cut_off = false;
    remote.writer_realtime_lead_ns = answer.realtime_lead_ns;
    return 0;
}

void remote_finish_connecting(bool is_mapped)
{
    if (!is_mapped) {
        os_file_close(&remote.file);
        return;
    }
    __atomic_store_n(&remote.shared->holds_lock, !sandbox_was_inherited(), __ATOMIC_RELAXED);
    const int64_t lead_ns = remote.writer_realtime_lead_ns - clock_realtime_lead_ns();
    remote.shared->clock_lead_ns = llabs(lead_ns) < LEAST_CLOCK_LEAD_NS ? 0 : lead_ns;
    remote.is_open = true;
}

bool remote_is_open(void)
{
    return atomic_load_explicit(&remote.is_open, memory_order_relaxed);
}

static void state_set(enum remote_state state)
{
    /* Pairs with the writer's acquire. */
    __atomic_store_n(&remote.shared->state, state, __ATOMIC_RELEASE);
    remote_wake();
}

void remote_start(void)
{
    struct pool_remote *header = remote.shared;
    header->keep_ns = settings.keep.ns;
    header->keep_bytes = settings.keep.bytes;
    header->hitch_ns = settings.hitch_ns;
    header->max_size = settings.max_size;
    header->max_snapshots = settings.max_snapshots;
    header->uses_counter = clock_uses_counter;
    state_set(REMOTE_RECORDING);
}

void remote_stop(void)
{
    const struct clock_sample last = clock_sample_host();
    remote.shared->stop_ticks = last.ticks;
    remote.shared->stop_earliest_ns = last.when.earliest_ns;
    remote.shared->stop_latest_ns = last.when.latest_ns;
    state_set(REMOTE_STOPPED);
}

void remote_close(void)
{
    if (atomic_exchange(&remote.is_open, false))
        os_file_close(&remote.file);
}

static bool writer_reports_end(void)
{
    return __atomic_load_n(&remote.shared->has_ended, __ATOMIC_RELAXED);
}

bool remote_has_ended(void)
{
    return remote.has_failed || writer_reports_end() ||
           !os_life_sign_shows(remote.shared->writer.words);
}

void remote_fail(int error)
{
    if (!atomic_exchange(&remote.has_failed, true) && !writer_reports_end()) {
        loss_count(LOSS_WRITE_FAILED, 1);
        if (error == EPIPE)
            notice("recording stopped: the process that writes the trace is stopped or gone");
        else
            notice("recording stopped: the pool cannot grow: %s", os_error_text(error));
    }
    session_flag_set(false);
}

void remote_wake(void)
{
    os_shared_signal(&remote.shared->wake);
}

uint32_t remote_turns(void)
{
    /* Pairs with the writer's release, at the end of each turn. */
    return __atomic_load_n(&remote.shared->turns, __ATOMIC_ACQUIRE);
}

bool remote_await_turn(uint32_t turns)
{
    remote_wake();
    for (int64_t waited_ns = 0; remote_turns() == turns;) {
        /* Another thread may have stopped the recording, which leaves the header as zeroes. */
        if (!__atomic_load_n(&remote.shared->extents_reserved, __ATOMIC_RELAXED))
            return false;
        if (remote_has_ended() || waited_ns >= COMMAND_TIMEOUT_NS) {
            remote_fail(EPIPE);
            return false;
        }
        waited_ns += command_wait_briefly(&remote.shared->turns, turns);
    }
    return true;
}

bool remote_request(uint32_t *requested, const uint32_t *served)
{
    /* Both pair with the writer's accesses. */
    const uint32_t ticket = __atomic_add_fetch(requested, 1, __ATOMIC_RELEASE);
    for (;;) {
        const uint32_t turns = remote_turns();
        if ((int32_t)(__atomic_load_n(served, __ATOMIC_ACQUIRE) - ticket) >= 0)
            return true;
        if (!remote_await_turn(turns))
            return false;
    }
}

/* Waits until the file has that many extents. The writer keeps one ahead, so this seldom waits. */
static int extents_reserve(uint32_t count)
{
    __atomic_store_n(&remote.shared->extents_wanted, count, __ATOMIC_RELAXED);
    remote_wake();
    for (;;) {
        const uint32_t turns = remote_turns();
        if (__atomic_load_n(&remote.shared->extents_reserved, __ATOMIC_RELAXED) >= count)
            return 0;
        const int error = (int)__atomic_load_n(&remote.shared->reserve_error, __ATOMIC_RELAXED);
        if (error || !remote_await_turn(turns))
            return error ? error : EPIPE;
    }
}

int remote_map(void *previous, void **address)
{
    if (remote.is_cut_off)
        return EBADF;
    int error = previous ? extents_reserve(remote.extent_count + 1) : 0;
    if (!error)
        error = os_file_map_next(&remote.file, EXTENT_SIZE, address);
    if (error == EBADF && previous && !*address && sandbox_allows_any_call())
        error = os_map_following((char *)previous + EXTENT_SIZE, EXTENT_SIZE, address);
    if (!error && !remote.shared)
        remote.shared = &((struct pool_header *)*address)->remote;
    remote.is_cut_off = error == EBADF;
    remote.extent_count += !error;
    return error;
}
