/* os/command/sampler.h on Linux: two threads with a bounded backlog between them. The collector
 * does what cannot wait: it empties the kernel's rings, which hold a fraction of a second, and
 * reads sleeping threads and the machine's meters. The interpreter may take seconds over a large
 * debug file. */
#include "os/command/sampler.h"

#include "os/clocks.h"
#include "os/linux/command/sampler/machine.h"
#include "os/linux/command/sampler/sleepers.h"
#include "os/linux/command/sampler/tasks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAUSED_ROUND_MS = 10 };

/* How often the collector hands over, and how often the visitor hears of progress. */
#define BATCH_NS (20 * NS_PER_MS)

/* Stacks give way first: without the other records, later stacks could not be named. */
#define MAX_BACKLOG_FOR_STACKS ((size_t)96 << 20)
#define MAX_BACKLOG ((size_t)128 << 20)

/* How long after its time a record may reach its ring, and still be put in order. */
#define LATENESS_NS (20 * NS_PER_MS)

typedef ARRAY(struct kernel_record *) kernel_records;

struct batch {
    kernel_records records;
    meter_readings readings;
    uint64_t complete_ns; /* all records before it have been collected; UINT64_MAX at the end */
    uint64_t lost_stacks, lost_others; /* since the start */
};

static struct {
    struct probes probes;
    const struct os_system_visitor *visitor;
    pthread_t collector;
    pthread_t interpreter;
    atomic_bool should_stop;
    atomic_size_t backlog_size;

    /* The collector's own. */
    uint32_t own_pid;
    bool is_paused;
    bool must_tell_rings; /* of the pause or its end, again */
    uint64_t dropped_stacks;
    uint64_t dropped_others;
    uint64_t start_ns, end_ns;
    struct batch collected;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_batch;
    struct batch handed;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_batch = PTHREAD_COND_INITIALIZER};

static void keep(struct kernel_record *record)
{
    const bool is_stack = record->probe == PROBE_STACKS;
    if (sampler.backlog_size > (is_stack ? MAX_BACKLOG_FOR_STACKS : MAX_BACKLOG) &&
        record->header.type != RECORD_OF_PAUSE && record->header.type != RECORD_OF_RESUMING) {
        ++*(is_stack ? &sampler.dropped_stacks : &sampler.dropped_others);
        free(record);
        return;
    }
    sampler.backlog_size += sizeof *record + record->size;
    ARRAY_APPEND(sampler.collected.records, record);
}

static void take_from_ring(struct kernel_record *record)
{
    if (record->at.pid == sampler.own_pid) {
        free(record);
        return;
    }
    sampler.must_tell_rings |= sampler.is_paused && record->probe != PROBE_TASKS;
    sleepers_note(record);
    keep(record);
}

static void add_mark(uint32_t type, uint64_t ns)
{
    struct kernel_record *record = allocated(malloc(sizeof *record));
    *record = (struct kernel_record){.at.ns = ns, .probe = PROBE_TASKS, .header.type = type};
    keep(record);
}

/* The probes are on for all of the time between a resuming and a pause. */

static void pause_at(uint64_t ns)
{
    add_mark(RECORD_OF_PAUSE, ns);
    rings_pause(true);
    sampler.end_ns = ns;
    sampler.is_paused = sampler.must_tell_rings = true;
}

static void resume(void)
{
    rings_pause(false);
    const uint64_t ns = (uint64_t)os_monotonic_ns();
    add_mark(RECORD_OF_RESUMING, ns);
    rings_drain(take_from_ring);
    sleepers_look_again(ns);
    sampler.is_paused = false;
    sampler.must_tell_rings = true;
}

static void set_paused(bool is_paused)
{
    meter_readings *readings = &sampler.collected.readings;
    const size_t reading_count = readings->count;
    if (is_paused == sampler.is_paused)
        return;
    machine_measure(true, readings);
    if (is_paused) {
        pause_at((uint64_t)os_monotonic_ns());
    } else {
        readings->count = reading_count; /* those were of the pause */
        resume();
    }
}

/* Leaves `from` empty. */
static void batch_move(struct batch *to, struct batch *from)
{
    for (size_t i = 0; i < from->records.count; i++)
        ARRAY_APPEND(to->records, from->records.items[i]);
    for (size_t i = 0; i < from->readings.count; i++)
        ARRAY_APPEND(to->readings, from->readings.items[i]);
    from->records.count = from->readings.count = 0;
    to->complete_ns = from->complete_ns;
    to->lost_stacks = from->lost_stacks;
    to->lost_others = from->lost_others;
}

static void batch_free(struct batch *batch)
{
    free(batch->records.items);
    free(batch->readings.items);
}

static void hand_over(uint64_t complete_ns)
{
    const bool is_last = complete_ns == UINT64_MAX;
    sampler.collected.complete_ns = complete_ns;
    sampler.collected.lost_stacks = sampler.dropped_stacks + rings_dropped(true, is_last);
    sampler.collected.lost_others = sampler.dropped_others + rings_dropped(false, is_last);
    pthread_mutex_lock(&sampler.lock);
    batch_move(&sampler.handed, &sampler.collected);
    pthread_mutex_unlock(&sampler.lock);
    pthread_cond_signal(&sampler.has_batch);
}

static void *collect(void *unused)
{
    if (sampler.visitor->should_pause())
        pause_at(sampler.start_ns);
    while (!sampler.should_stop) {
        if (sampler.must_tell_rings)
            rings_pause(sampler.is_paused);
        sampler.must_tell_rings = false;
        set_paused(sampler.visitor->should_pause());
        rings_wait(sampler.is_paused ? PAUSED_ROUND_MS : SLEEPERS_READ_EVERY_MS);
        const uint64_t complete_ns = (uint64_t)os_monotonic_ns() - LATENESS_NS;
        rings_drain(take_from_ring);
        if (!sampler.is_paused) {
            sleepers_read(keep);
            machine_measure(false, &sampler.collected.readings);
        }
        if (complete_ns >= sampler.collected.complete_ns + BATCH_NS)
            hand_over(complete_ns);
    }
    /* To the threads that live on, the end is a pause. */
    set_paused(true);
    rings_stop();
    rings_drain(take_from_ring);
    hand_over(UINT64_MAX);
    return unused;
}

static int compare_records(const void *left, const void *right)
{
    const struct kernel_record *a = *(struct kernel_record *const *)left;
    const struct kernel_record *b = *(struct kernel_record *const *)right;
    return a->at.ns != b->at.ns ? COMPARE(a->at.ns, b->at.ns) : COMPARE(a->serial, b->serial);
}

/* Waits for the next batch, and adds it to what is left of the last. */
static void receive(struct batch *batch)
{
    const uint64_t lost_stacks = batch->lost_stacks, lost_others = batch->lost_others;
    pthread_mutex_lock(&sampler.lock);
    while (sampler.handed.complete_ns == batch->complete_ns)
        pthread_cond_wait(&sampler.has_batch, &sampler.lock);
    batch_move(batch, &sampler.handed);
    pthread_mutex_unlock(&sampler.lock);
    sampler.visitor->loss(OS_LOST_SAMPLES, batch->lost_stacks - lost_stacks);
    sampler.visitor->loss(OS_LOST_OTHER_EVENTS, batch->lost_others - lost_others);
}

/* Delivers the readings up to `ns`, and tells of the progress. */
static void advance(meter_readings *readings, uint64_t ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < readings->count; i++) {
        if (readings->items[i].ns > ns)
            readings->items[kept++] = readings->items[i];
        else
            sampler.visitor->reading(&readings->items[i]);
    }
    readings->count = kept;
    tasks_advance(ns);
}

static void *interpret(void *unused)
{
    struct batch batch = {0};
    for (uint64_t advanced_ns = 0; batch.complete_ns != UINT64_MAX;) {
        receive(&batch);
        kernel_records *waiting = &batch.records;
        const size_t count = waiting->count;
        array_sort(waiting, compare_records);
        waiting->count = 0;
        for (size_t i = 0; i < count; i++) {
            struct kernel_record *record = waiting->items[i];
            if (record->at.ns > batch.complete_ns) {
                waiting->items[waiting->count++] = record;
                continue;
            }
            if (record->at.ns >= advanced_ns + 2 * BATCH_NS ||
                record->header.type == RECORD_OF_PAUSE)
                advance(&batch.readings, advanced_ns = record->at.ns);
            tasks_take(record);
            sampler.backlog_size -= sizeof *record + record->size;
            free(record);
        }
        if (batch.complete_ns != UINT64_MAX)
            advance(&batch.readings, advanced_ns = batch.complete_ns);
    }
    batch_free(&batch);
    return unused;
}

bool os_sampler_try(unsigned hz, struct text_list *refusals)
{
    struct probes probes;
    probes_choose(&probes, hz, refusals);
    return probes.requests[PROBE_STACKS].size;
}

uint64_t os_sampler_open(unsigned hz, struct text_list *refusals)
{
    /* Sampling takes several descriptors for each core, and one for each file of code. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    probes_choose(&sampler.probes, hz, refusals);
    rings_open(&sampler.probes, refusals);
    sleepers_open(hz, refusals);
    sampler.own_pid = (uint32_t)getpid();
    sampler.start_ns = (uint64_t)os_monotonic_ns();
    machine_open(sampler.start_ns, refusals);
    return sampler.start_ns;
}

const char *os_sampler_start(const struct os_system_visitor *visitor)
{
    sampler.visitor = visitor;
    machine_describe(visitor);
    const char *failure = tasks_open(visitor, sampler.probes.woken_offset);
    /* Without a thread, the close does its work, and what did not fit is counted as lost. */
    if (pthread_create(&sampler.collector, NULL, collect, NULL) != 0)
        sampler.collector = pthread_self();
    if (pthread_create(&sampler.interpreter, NULL, interpret, NULL) != 0)
        sampler.interpreter = pthread_self();
    return failure;
}

static void finish_thread(pthread_t thread, void *(*work)(void *))
{
    if (pthread_equal(thread, pthread_self()))
        work(NULL);
    else
        pthread_join(thread, NULL);
}

void os_sampler_deliver_waits(uint64_t ns)
{
    tasks_deliver_waits(ns);
}

uint64_t os_sampler_close(struct text_list *refusals)
{
    if (sampler.visitor) {
        sampler.should_stop = true;
        finish_thread(sampler.collector, collect);
        finish_thread(sampler.interpreter, interpret);
        tasks_close();
    }
    sleepers_close(refusals);
    rings_close();
    batch_free(&sampler.collected);
    batch_free(&sampler.handed);
    return sampler.end_ns;
}
