/* Two rings for each core: one for stacks, which are large, and one for the rest, so that a flood
 * of stacks cannot cost the record of a new library, and each loss has its cause. */
#include "os/linux/command/sampler/rings.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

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

struct perf_rings {
    struct probes probes;
    ARRAY(struct perf_ring) all;
    ARRAY(struct pollfd) polled;
    uint64_t serial;
};

/* How each record but a sample ends. */
struct record_tail {
    uint32_t pid;
    uint32_t tid;
    uint64_t ns;
    uint64_t id;
};

static void close_all(struct perf_rings *rings)
{
    for (size_t i = 0; i < rings->all.count; i++) {
        const struct perf_ring *ring = &rings->all.items[i];
        if (ring->page)
            munmap(ring->page, ring->mapped_size);
        for (size_t event = 0; event < ring->event_count; event++)
            close(ring->events[event].descriptor);
    }
    rings->all.count = rings->polled.count = 0;
}

/* 0, or an errno. */
static int add_event(struct perf_rings *rings, struct perf_ring *ring, enum probe probe)
{
    const int event = probe_open(&rings->probes.requests[probe], (int)ring->core);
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
    ARRAY_APPEND(rings->polled, ((struct pollfd){.fd = event, .events = POLLIN}));
    return 0;
}

static int open_all(struct perf_rings *rings, size_t core_count, size_t size)
{
    int error = 0;
    for (size_t i = 0; i < 2 * core_count && !error; i++) {
        struct perf_ring *ring = ARRAY_AT(rings->all, i);
        *ring = (struct perf_ring){.core = (uint32_t)(i / 2), .has_stacks = i % 2};
        ring->mapped_size = (size_t)getpagesize() + (ring->has_stacks ? size : size / 4);
        for (enum probe probe = 0; probe < PROBE_COUNT && !error; probe++) {
            if (rings->probes.requests[probe].size && (probe == PROBE_STACKS) == ring->has_stacks)
                error = add_event(rings, ring, probe);
        }
    }
    if (error)
        close_all(rings);
    return error;
}

struct perf_rings *rings_open(unsigned hz, struct text_list *refusals)
{
    struct perf_rings *rings = allocated(calloc(1, sizeof *rings));
    probes_choose(&rings->probes, hz, refusals);
    const size_t core_count = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    size_t size = MAX_RING_SIZE;
    while (size > MIN_RING_SIZE && size * core_count > MAX_TOTAL_SIZE)
        size /= 2;

    /* How much a user may lock depends on what else they run, so only trying tells. */
    int error = EPERM;
    for (; size >= MIN_RING_SIZE && (error == EPERM || error == ENOMEM); size /= 2)
        error = open_all(rings, core_count, size);
    if (error)
        text_list_add(refusals,
                      text_format("call stacks or context switches: %s (%s)",
                                  error == EMFILE ? "`ulimit -Hn` is too low"
                                  : error == EPERM
                                      ? "kernel.perf_event_mlock_kb and `ulimit -l` are too low"
                                      : "the kernel gives no buffer",
                                  strerror(error)));
    return rings;
}

size_t rings_woken_offset(const struct perf_rings *rings)
{
    return rings->probes.woken_offset;
}

void rings_wait(struct perf_rings *rings, int timeout_ms)
{
    poll(rings->polled.items, rings->polled.count, timeout_ms);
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
    *record = (struct kernel_record){.ns = tail.ns,
                                     .pid = tail.pid,
                                     .tid = tail.tid,
                                     .core = ring->core,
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

void rings_drain(struct perf_rings *rings,
                 void (*take)(void *context, struct kernel_record *record), void *context)
{
    for (struct perf_ring *ring = rings->all.items; ring < rings->all.items + rings->all.count;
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
                record->serial = rings->serial++;
                take(context, record);
            }
            tail += header.size;
            /* Pairs with the kernel's read of it, before it writes over these bytes. */
            __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
        }
    }
}

void rings_stop(struct perf_rings *rings)
{
    for (size_t i = 0; i < rings->all.count; i++) {
        for (size_t event = 0; event < rings->all.items[i].event_count; event++)
            ioctl(rings->all.items[i].events[event].descriptor, PERF_EVENT_IOC_DISABLE, 0);
    }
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

uint64_t rings_dropped(const struct perf_rings *rings, bool of_stacks)
{
    uint64_t total = 0;
    for (size_t i = 0; i < rings->all.count; i++) {
        if (rings->all.items[i].has_stacks == of_stacks)
            total += ring_dropped(&rings->all.items[i]);
    }
    return total;
}

void rings_close(struct perf_rings *rings)
{
    close_all(rings);
    free(rings->all.items);
    free(rings->polled.items);
    free(rings);
}
