/* os/command/sampler.h on Linux: two threads with a bounded backlog between them. The collector
 * does what cannot wait: it empties the kernel's rings, which hold a fraction of a second, and
 * reads the machine's meters. The interpreter may take seconds over a large debug file. */
#include "os/command/sampler.h"

#include "os/clocks.h"
#include "os/linux/command/sampler/machine.h"
#include "os/linux/command/sampler/tasks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { COLLECT_EVERY_MS = 20 };

/* Stacks give way first: without the other records, later stacks could not be named. */
#define MAX_BACKLOG_FOR_STACKS ((size_t)96 << 20)
#define MAX_BACKLOG ((size_t)128 << 20)

/* How long after its time a record may reach its ring, and still be put in order. */
#define LATENESS_NS (20 * NS_PER_MS)

struct kernel_records {
    ARRAY(struct kernel_record *) all;
};

struct os_sampler {
    struct perf_rings *rings;
    struct machine *machine;
    const struct os_system_visitor *visitor;
    struct tasks *tasks;
    pthread_t collector;
    pthread_t interpreter;
    atomic_bool should_stop;
    atomic_size_t backlog_size;

    /* The collector's own. */
    uint64_t dropped_stacks;
    uint64_t dropped_others;
    uint64_t end_ns;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t collected;
    struct kernel_records handed;
    struct meter_readings readings;
    uint64_t complete_ns; /* all records before it have been handed over; UINT64_MAX at the end */
};

static void hand_over(void *context, struct kernel_record *record)
{
    struct os_sampler *sampler = context;
    const bool is_stack = record->probe == PROBE_STACKS;
    if (sampler->backlog_size > (is_stack ? MAX_BACKLOG_FOR_STACKS : MAX_BACKLOG)) {
        ++*(is_stack ? &sampler->dropped_stacks : &sampler->dropped_others);
        free(record);
        return;
    }
    sampler->backlog_size += sizeof *record + record->size;
    ARRAY_APPEND(sampler->handed.all, record);
}

static void *collect(void *context)
{
    struct os_sampler *sampler = context;
    for (bool is_last = false; !is_last;) {
        rings_wait(sampler->rings, COLLECT_EVERY_MS);
        is_last = sampler->should_stop;
        pthread_mutex_lock(&sampler->lock);
        machine_measure(sampler->machine, is_last, &sampler->readings);
        sampler->end_ns = (uint64_t)os_monotonic_ns();
        rings_drain(sampler->rings, hand_over, sampler);
        sampler->complete_ns = is_last ? UINT64_MAX : sampler->end_ns - LATENESS_NS;
        pthread_mutex_unlock(&sampler->lock);
        pthread_cond_signal(&sampler->collected);
    }
    return NULL;
}

static int compare_records(const void *left, const void *right)
{
    const struct kernel_record *a = *(struct kernel_record *const *)left;
    const struct kernel_record *b = *(struct kernel_record *const *)right;
    return a->ns != b->ns ? COMPARE(a->ns, b->ns) : COMPARE(a->serial, b->serial);
}

/* Waits until the records are complete well beyond `done_ns`, and returns up to when. Readings need
 * no order, and are written at once. */
static uint64_t receive(struct os_sampler *sampler, struct kernel_records *waiting,
                        uint64_t done_ns)
{
    pthread_mutex_lock(&sampler->lock);
    while (sampler->complete_ns < done_ns + LATENESS_NS / 2)
        pthread_cond_wait(&sampler->collected, &sampler->lock);
    for (size_t i = 0; i < sampler->handed.all.count; i++)
        ARRAY_APPEND(waiting->all, sampler->handed.all.items[i]);
    sampler->handed.all.count = 0;
    const uint64_t complete_ns = sampler->complete_ns;
    const struct meter_readings readings = sampler->readings;
    sampler->readings = (struct meter_readings){0};
    pthread_mutex_unlock(&sampler->lock);

    for (size_t i = 0; i < readings.all.count; i++)
        sampler->visitor->reading(&readings.all.items[i]);
    free(readings.all.items);
    return complete_ns;
}

static void *interpret(void *context)
{
    struct os_sampler *sampler = context;
    struct kernel_records waiting = {0};
    for (uint64_t complete_ns = 0; complete_ns != UINT64_MAX;) {
        complete_ns = receive(sampler, &waiting, complete_ns);
        const size_t count = waiting.all.count;
        if (count)
            qsort(waiting.all.items, count, sizeof *waiting.all.items, compare_records);
        waiting.all.count = 0;
        for (size_t i = 0; i < count; i++) {
            struct kernel_record *record = waiting.all.items[i];
            if (record->ns > complete_ns) {
                waiting.all.items[waiting.all.count++] = record;
            } else {
                tasks_take(sampler->tasks, record);
                sampler->backlog_size -= sizeof *record + record->size;
                free(record);
            }
        }
    }
    free(waiting.all.items);
    return NULL;
}

bool os_sampler_try(unsigned hz, struct text_list *refusals)
{
    struct probes probes;
    probes_choose(&probes, hz, refusals);
    return probes.requests[PROBE_STACKS].size;
}

struct os_sampler *os_sampler_open(unsigned hz, uint64_t *start_ns, struct text_list *refusals)
{
    /* Sampling takes several descriptors for each core, and one for each file of code. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    struct os_sampler *sampler = allocated(calloc(1, sizeof *sampler));
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_cond_init(&sampler->collected, NULL);
    sampler->rings = rings_open(hz, refusals);
    *start_ns = (uint64_t)os_monotonic_ns();
    sampler->machine = machine_open(*start_ns, refusals);
    return sampler;
}

const char *os_sampler_start(struct os_sampler *sampler, const struct os_system_visitor *visitor)
{
    const char *failure;
    sampler->visitor = visitor;
    machine_describe(visitor);
    sampler->tasks = tasks_open(visitor, rings_woken_offset(sampler->rings), &failure);
    /* Without a thread, the close does its work, and what did not fit is counted as lost. */
    if (pthread_create(&sampler->collector, NULL, collect, sampler) != 0)
        sampler->collector = pthread_self();
    if (pthread_create(&sampler->interpreter, NULL, interpret, sampler) != 0)
        sampler->interpreter = pthread_self();
    return failure;
}

static void finish_thread(pthread_t thread, void *(*work)(void *), struct os_sampler *sampler)
{
    if (pthread_equal(thread, pthread_self()))
        work(sampler);
    else
        pthread_join(thread, NULL);
}

static void deliver_rest(struct os_sampler *sampler)
{
    rings_stop(sampler->rings);
    sampler->should_stop = true;
    finish_thread(sampler->collector, collect, sampler);
    finish_thread(sampler->interpreter, interpret, sampler);
    sampler->visitor->loss(OS_LOST_SAMPLES,
                           sampler->dropped_stacks + rings_dropped(sampler->rings, true));
    sampler->visitor->loss(OS_LOST_OTHER_EVENTS,
                           sampler->dropped_others + rings_dropped(sampler->rings, false));
    tasks_close(sampler->tasks);
}

uint64_t os_sampler_close(struct os_sampler *sampler)
{
    if (sampler->visitor)
        deliver_rest(sampler);
    const uint64_t end_ns = sampler->end_ns;
    rings_close(sampler->rings);
    machine_close(sampler->machine);
    pthread_cond_destroy(&sampler->collected);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler->handed.all.items);
    free(sampler);
    return end_ns;
}
