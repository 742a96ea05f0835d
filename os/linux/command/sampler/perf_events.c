/* Builds the requests, tries each and finds out why the kernel refuses one; then opens the events
 * that it allows, and empties their rings. */
#include "os/linux/command/sampler/perf_events.h"

#include "os/command/files.h"
#include "os/common.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WAKEUP_FOLDER "/sys/kernel/tracing/events/sched/sched_waking"

enum { COUNTER_HZ = 100, WAKE_AT_BYTES = 64 * 1024 };

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} facts[PROBE_COUNT] = {
    [PROBE_STACKS] = {"cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    [PROBE_TASKS] = {"tasks", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
    [PROBE_SWITCHES] = {"context switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
    [PROBE_WAKEUPS] = {"wake-ups", PERF_TYPE_TRACEPOINT, 0},
    [PROBE_PAGE_FAULTS] = {"page faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    [PROBE_CYCLES] = {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    [PROBE_INSTRUCTIONS] = {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    [PROBE_CACHE_MISSES] = {"cache misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    [PROBE_BRANCH_MISSES] = {"branch misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

const char *probe_name(enum probe probe)
{
    return facts[probe].name;
}

/* For this thread and what it starts, on one core. A descriptor, or -1 with errno set. */
static int probe_open(const struct perf_event_attr *request, int core)
{
    return (int)syscall(SYS_perf_event_open, request, 0, core, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr request_for(enum probe probe, unsigned hz)
{
    struct perf_event_attr request = {
        .size = sizeof request,
        .type = facts[probe].type,
        .config = facts[probe].config,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
        .read_format = PERF_FORMAT_LOST,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = probe != PROBE_STACKS && probe != PROBE_WAKEUPS,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = WAKE_AT_BYTES,
    };
    if (probe == PROBE_STACKS) {
        request.sample_period = (uint64_t)NS_PER_S / hz;
        request.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        request.sample_regs_user = USER_REGISTER_MASK;
        request.sample_stack_user = STACK_COPY_SIZE;
        request.wakeup_watermark = 4 * STACK_COPY_SIZE;
    } else if (probe == PROBE_TASKS) {
        request.mmap = request.mmap2 = request.comm = request.comm_exec = request.task = 1;
    } else if (probe == PROBE_SWITCHES) {
        request.context_switch = 1;
    } else if (probe == PROBE_WAKEUPS) {
        request.sample_type |= PERF_SAMPLE_RAW;
    } else if (probe == PROBE_PAGE_FAULTS) {
        /* Asked for the period, the kernel would sample every fault. */
        request.sample_period = PAGE_FAULTS_PER_SAMPLE;
        request.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    } else {
        request.freq = 1;
        request.sample_freq = hz < COUNTER_HZ ? hz : COUNTER_HZ;
    }
    return request;
}

/* 0, or why the kernel refuses. */
static int try_request(struct perf_event_attr *request)
{
    int event = probe_open(request, sched_getcpu());
    if (event < 0 && errno == EINVAL) {
        request->read_format = 0; /* before Linux 6.0 */
        event = probe_open(request, sched_getcpu());
    }
    if (event < 0)
        return errno;
    close(event);
    return 0;
}

static void refuse(struct text_list *refusals, const char *missing, int error, long needed_level)
{
    char level[32];
    os_text_read(level, sizeof level, "/proc/sys/kernel/perf_event_paranoid");
    const bool is_denied = error == EACCES || error == EPERM;
    if (is_denied && level[0] && strtol(level, NULL, 10) > needed_level)
        text_list_format(refusals, "%s: kernel.perf_event_paranoid is %s, and must be %ld or less",
                         missing, level, needed_level);
    else if (is_denied || (error == ENOSYS && level[0]))
        text_list_format(
            refusals,
            "%s: a seccomp filter or security module forbids perf_event_open (in a container, "
            "add CAP_PERFMON)",
            missing);
    else if (error == ENOSYS)
        text_list_format(refusals, "%s: the kernel was built without CONFIG_PERF_EVENTS", missing);
    else
        text_list_format(refusals, "%s: perf_event_open: %s", missing, strerror(error));
}

static void choose_stacks(struct perf_event_attr *request, struct text_list *refusals)
{
    int error = try_request(request);
    if (!error)
        return;
    request->exclude_kernel = 1;
    const int user_error = try_request(request);
    if (user_error) {
        refuse(refusals, "call stacks", user_error, 2);
        request->size = 0;
    } else {
        refuse(refusals, "samples of time in the kernel", error, 1);
    }
}

static bool choose_wakeups(struct perf_event_attr *request, size_t *woken_offset,
                           struct text_list *refusals)
{
    static const char field[] = " pid;\toffset:";
    char id[32];
    char format[4096];
    if (!os_text_read(id, sizeof id, WAKEUP_FOLDER "/id") ||
        !os_text_read(format, sizeof format, WAKEUP_FOLDER "/format")) {
        text_list_format(
            refusals,
            "wake-ups: they need tracefs mounted and readable at /sys/kernel/tracing (%s), and "
            "kernel.perf_event_paranoid at -1",
            strerror(errno));
        return false;
    }
    const char *found = strstr(format, field);
    request->config = strtoull(id, NULL, 10);
    *woken_offset = found ? strtoul(found + strlen(field), NULL, 10) : 0;
    const int error = found ? try_request(request) : ENOTSUP;
    if (error)
        refuse(refusals, "wake-ups", error, -1);
    return !error;
}

static void choose_counters(struct probes *probes, struct text_list *refusals)
{
    char *missing = NULL;
    int error = 0;
    for (enum probe probe = PROBE_PAGE_FAULTS; probe < PROBE_COUNT; probe++) {
        const int refusal = try_request(&probes->requests[probe]);
        if (!refusal)
            continue;
        error = refusal;
        probes->requests[probe].size = 0;
        text_append(&missing, ", ", "%s%s", missing ? "" : "hardware counters for ",
                    probe_name(probe));
    }
    if (!missing)
        return;
    if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
        text_list_format(
            refusals, "%s: the processor offers none (a virtual machine needs its PMU turned on)",
            missing);
    else
        refuse(refusals, missing, error, 2);
    free(missing);
}

void probes_choose(struct probes *probes, unsigned hz, struct text_list *refusals)
{
    for (enum probe probe = 0; probe < PROBE_COUNT; probe++)
        probes->requests[probe] = request_for(probe, hz);
    int error = try_request(&probes->requests[PROBE_TASKS]);
    error = error ? error : try_request(&probes->requests[PROBE_SWITCHES]);
    if (error) {
        refuse(refusals, "call stacks, context switches, wake-ups or hardware counters", error, 2);
        *probes = (struct probes){0};
        return;
    }
    choose_stacks(&probes->requests[PROBE_STACKS], refusals);
    if (!choose_wakeups(&probes->requests[PROBE_WAKEUPS], &probes->woken_offset, refusals))
        probes->requests[PROBE_WAKEUPS].size = 0;
    choose_counters(probes, refusals);
}

/* Each core has two rings: one for stacks, which are large, and one for the rest, so that a flood
 * of stacks cannot cost the record of a new library, and each loss has its cause. */

/* Of a ring of stacks. The other has a quarter of it. */
#define MAX_RING_SIZE ((size_t)8 << 20)
#define MIN_RING_SIZE ((size_t)256 << 10)
#define MAX_TOTAL_SIZE ((size_t)128 << 20)

struct perf_ring {
    uint32_t core;
    bool has_stacks;
    struct perf_event_mmap_page *page; /* the data follows it */
    size_t mapped_size;
    uint64_t dropped; /* as the ring itself has told so far */
    size_t event_count;
    struct {
        int descriptor; /* the first owns the ring */
        enum probe probe;
        uint64_t id;
    } events[PROBE_COUNT];
};

static struct {
    const struct probes *probes;
    ARRAY(struct perf_ring) all;
    ARRAY(struct pollfd) polled;
    uint64_t serial;
} rings;

/* How each record but a sample ends. */
struct record_tail {
    uint32_t pid;
    uint32_t tid;
    uint64_t ns;
    uint64_t id;
};

static void close_all(void)
{
    for (size_t i = 0; i < rings.all.count; i++) {
        const struct perf_ring *ring = &rings.all.items[i];
        if (ring->page)
            munmap(ring->page, ring->mapped_size);
        for (size_t event = 0; event < ring->event_count; event++)
            close(ring->events[event].descriptor);
    }
    rings.all.count = rings.polled.count = 0;
}

/* 0, or an errno. */
static int add_event(struct perf_ring *ring, enum probe probe)
{
    const int event = probe_open(&rings.probes->requests[probe], (int)ring->core);
    /* A core may be off line, or of a kind that lacks this counter. */
    if (event < 0)
        return errno == ENODEV || errno == ENOENT ? 0 : errno;
    ring->events[ring->event_count].descriptor = event;
    ring->events[ring->event_count].probe = probe;
    if (ioctl(event, PERF_EVENT_IOC_ID, &ring->events[ring->event_count++].id) != 0)
        return errno;
    if (ring->page)
        return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->events[0].descriptor) ? errno : 0;
    void *page = mmap(NULL, ring->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (page == MAP_FAILED)
        return errno;
    ring->page = page;
    ARRAY_APPEND(rings.polled, ((struct pollfd){.fd = event, .events = POLLIN}));
    return 0;
}

static int open_all(size_t core_count, size_t size)
{
    int error = 0;
    for (size_t i = 0; i < 2 * core_count && !error; i++) {
        struct perf_ring *ring = ARRAY_AT(rings.all, i);
        *ring = (struct perf_ring){.core = (uint32_t)(i / 2), .has_stacks = i % 2};
        ring->mapped_size = (size_t)getpagesize() + (ring->has_stacks ? size : size / 4);
        for (enum probe probe = 0; probe < PROBE_COUNT && !error; probe++) {
            if (rings.probes->requests[probe].size && (probe == PROBE_STACKS) == ring->has_stacks)
                error = add_event(ring, probe);
        }
    }
    if (error)
        close_all();
    return error;
}

void rings_open(const struct probes *probes, struct text_list *refusals)
{
    rings.probes = probes;
    const size_t core_count = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    size_t size = MAX_RING_SIZE;
    while (size > MIN_RING_SIZE && size * core_count > MAX_TOTAL_SIZE)
        size /= 2;

    /* How much a user may lock depends on what else they run, so only trying tells. */
    int error = EPERM;
    for (; size >= MIN_RING_SIZE && (error == EPERM || error == ENOMEM); size /= 2)
        error = open_all(core_count, size);
    if (error)
        text_list_format(refusals, "call stacks or context switches: %s (%s)",
                         error == EMFILE  ? "`ulimit -Hn` is too low"
                         : error == EPERM ? "kernel.perf_event_mlock_kb and `ulimit -l` are too low"
                                          : "the kernel gives no buffer",
                         strerror(error));
}

void rings_wait(int timeout_ms)
{
    poll(rings.polled.items, rings.polled.count, timeout_ms);
}

static void copy_out(const struct perf_ring *ring, uint64_t position, void *out, size_t size)
{
    const uint8_t *data = (const uint8_t *)ring->page + ring->page->data_offset;
    const size_t offset = position % ring->page->data_size;
    const size_t to_end = ring->page->data_size - offset;
    const size_t first = size < to_end ? size : to_end;
    memcpy(mempcpy(out, data + offset, first), data, size - first);
}

/* The kernel reserves the whole copy of a stack, and says in the last word how much it filled. */
static size_t used_size(const struct perf_ring *ring, uint64_t body, size_t size)
{
    const size_t fixed = sizeof(struct sample_head) + sizeof(struct user_state);
    uint64_t filled = 0;
    if (size <= fixed)
        return size;
    copy_out(ring, body + size - sizeof filled, &filled, sizeof filled);
    return filled < size - fixed ? fixed + filled : size;
}

static struct kernel_record *copy_record(const struct perf_ring *ring, uint64_t body,
                                         struct perf_event_header header)
{
    const bool is_sample = header.type == PERF_RECORD_SAMPLE;
    size_t size = header.size - sizeof header;
    struct record_tail tail;
    if (is_sample) {
        struct sample_head head;
        copy_out(ring, body, &head, offsetof(struct sample_head, period));
        tail = (struct record_tail){head.pid, head.tid, head.ns, head.id};
        size = ring->has_stacks ? used_size(ring, body, size) : size;
    } else {
        size -= sizeof tail;
        copy_out(ring, body + size, &tail, sizeof tail);
    }
    struct kernel_record *record = allocated(malloc(sizeof *record + size));
    *record = (struct kernel_record){.at = {tail.ns, (int32_t)ring->core, tail.pid, tail.tid},
                                     .probe = ring->events[0].probe,
                                     .header = header,
                                     .size = size};
    for (size_t i = 0; i < ring->event_count; i++) {
        if (ring->events[i].id == tail.id)
            record->probe = ring->events[i].probe;
    }
    copy_out(ring, body, record->body, size);
    return record;
}

void rings_drain(void (*take)(struct kernel_record *record))
{
    for (struct perf_ring *ring = rings.all.items; ring < rings.all.items + rings.all.count;
         ring++) {
        if (!ring->page)
            continue;
        /* Pairs with the kernel's barrier before it moves the head: see perf_event_open(2). */
        const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t tail = ring->page->data_tail; tail < head;) {
            struct perf_event_header header;
            copy_out(ring, tail, &header, sizeof header);
            if (header.type == PERF_RECORD_LOST) {
                uint64_t id_and_count[2];
                copy_out(ring, tail + sizeof header, id_and_count, sizeof id_and_count);
                ring->dropped += id_and_count[1];
            } else {
                struct kernel_record *record = copy_record(ring, tail + sizeof header, header);
                record->serial = rings.serial++;
                take(record);
            }
            tail += header.size;
            /* Pairs with the kernel's read of it, before it writes over these bytes. */
            __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
        }
    }
}

static void control_all(unsigned long request, enum probe exception)
{
    for (size_t i = 0; i < rings.all.count; i++) {
        const struct perf_ring *ring = &rings.all.items[i];
        for (size_t event = 0; event < ring->event_count; event++)
            if (ring->events[event].probe != exception)
                ioctl(ring->events[event].descriptor, request, 0);
    }
}

void rings_pause(bool is_paused)
{
    control_all(is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, PROBE_TASKS);
}

void rings_stop(void)
{
    control_all(PERF_EVENT_IOC_DISABLE, PROBE_COUNT);
}

/* A ring tells of a loss only with the next record that fits, so the events are asked too. */
static uint64_t ring_dropped(const struct perf_ring *ring)
{
    uint64_t total = 0;
    for (size_t i = 0; i < ring->event_count; i++) {
        uint64_t value_and_lost[2];
        if (read(ring->events[i].descriptor, value_and_lost, sizeof value_and_lost) ==
            sizeof value_and_lost)
            total += value_and_lost[1];
    }
    return total > ring->dropped ? total : ring->dropped;
}

uint64_t rings_dropped(bool of_stacks, bool is_last)
{
    uint64_t total = 0;
    for (size_t i = 0; i < rings.all.count; i++) {
        if (rings.all.items[i].has_stacks == of_stacks)
            total += is_last ? ring_dropped(&rings.all.items[i]) : rings.all.items[i].dropped;
    }
    return total;
}

void rings_close(void)
{
    close_all();
    free(rings.all.items);
    free(rings.polled.items);
}
