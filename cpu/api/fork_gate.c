/* Neither side waits for long. The program's own fork handlers take locks, such as its allocator's,
 * and the other side may hold one of those, or need it. */
#include "cpu/api/fork_gate.h"

#include "cpu/os.h"

#define PAUSE_NS (NS_PER_MS / 10)
#define ENTRY_PATIENCE_NS (100 * NS_PER_MS)
#define FORK_PATIENCE_NS NS_PER_S

static atomic_uint inside;
static atomic_uint forks; /* under way */
static _Atomic int64_t last_fork_ns;
static bool is_loader_stuck; /* this process was forked with a thread inside */
static atomic_bool fork_gave_up;

bool fork_gate_enter(void)
{
    for (int64_t deadline_ns = 0; !is_loader_stuck; os_sleep_ns(PAUSE_NS)) {
        if (!forks) {
            inside++;
            if (!forks)
                return true;
            inside--;
        }
        if (!deadline_ns)
            deadline_ns = last_fork_ns + ENTRY_PATIENCE_NS;
        if (os_monotonic_ns() >= deadline_ns)
            break;
    }
    return false;
}

void fork_gate_leave(void)
{
    inside--;
}

static void gate_shut(void)
{
    const int64_t now_ns = os_monotonic_ns();
    last_fork_ns = now_ns;
    forks++;
    while (inside > 0 && os_monotonic_ns() < now_ns + FORK_PATIENCE_NS)
        os_sleep_ns(PAUSE_NS);
    fork_gave_up = os_monotonic_ns() >= now_ns + FORK_PATIENCE_NS && inside > 0;
}

static void gate_open(void)
{
    forks--;
}

static void gate_open_in_child(void)
{
    is_loader_stuck |= fork_gave_up;
    inside = forks = 0;
}

__attribute__((constructor(102))) static void gate_watch_forks(void)
{
    os_on_fork(gate_shut, gate_open, gate_open_in_child);
}
