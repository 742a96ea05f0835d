/* os/command/sampler.h on Linux: two threads with a bounded backlog between them. The collector
 * does what cannot wait: it empties the kernel's rings, which hold a fraction of a second, and
 * reads the machine's meters. The interpreter may take seconds over a large debug file. */
#include "os/command/sampler.h"

#include "os/clocks.h"
#include "os/linux/command/sampler/machine.h"
#include "os/linux/command/sampler/tasks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

enum { COLLECT_EVERY_MS = 20 };

/* Stacks give way first: without the other records, later stacks could not be named. */
#define MAX_BACKLOG_FOR_STACKS ((size_t)96 << 20)
#define MAX_BACKLOG ((size_t)128 << 20)

/* How long after its time a record may reach its ring, and still be put in order. */
#define LATENESS_NS (20 * NS_PER_MS)

typedef ARRAY(struct kernel_record *) kernel_records;

static struct {
    struct probes probes;
    const struct os_system_visitor *visitor;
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
    kernel_records handed;
    meter_readings readings;
    uint64_t complete_ns; /* all records before it have been handed over; UINT64_MAX at the end */
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER, .collected = PTHREAD_COND_INITIALIZER};

static void hand_over(struct kernel_record *record)
{
    const bool is_stack = record->probe == PROBE_STACKS;
    if (sampler.backlog_size > (is_stack ? MAX_BACKLOG_FOR_STACKS : MAX_BACKLOG)) {
        ++*(is_stack ? &sampler.dropped_stacks : &sampler.dropped_others);
        free(record);
        return;
    }
    sampler.backlog_size += sizeof *record + record->size;
    ARRAY_APPEND(sampler.handed, record);
}

static void *collect(void *unused)
{
    for (bool is_last = false; !is_last;) {
        rings_wait(COLLECT_EVERY_MS);
        is_last = sampler.should_stop;
        pthread_mutex_lock(&sampler.lock);
        machine_measure(is_last, &sampler.readings);
        sampler.end_ns = (uint64_t)os_monotonic_ns();
        rings_drain(hand_over);
        sampler.complete_ns = is_last ? UINT64_MAX : sampler.end_ns - LATENESS_NS;
        pthread_mutex_unlock(&sampler.lock);
        pthread_cond_signal(&sampler.collected);
    }
    return unused;
}

static int compare_records(const void *left, const void *right)
{
    const struct kernel_record *a = *(struct kernel_record *const *)left;
    const struct kernel_record *b = *(struct kernel_record *const *)right;
    return a->at.ns != b->at.ns ? COMPARE(a->at.ns, b->at.ns) : COMPARE(a->serial, b->serial);
}

/* Waits until the records are complete well beyond `done_ns`, and returns up to when. Readings need
 * no order, and are written at once. */
static uint64_t receive(kernel_records *waiting, uint64_t done_ns)
{
    pthread_mutex_lock(&sampler.lock);
    while (sampler.complete_ns < done_ns + LATENESS_NS / 2)
        pthread_cond_wait(&sampler.collected, &sampler.lock);
    for (size_t i = 0; i < sampler.handed.count; i++)
        ARRAY_APPEND(*waiting, sampler.handed.items[i]);
    sampler.handed.count = 0;
    const uint64_t complete_ns = sampler.complete_ns;
    const meter_readings readings = sampler.readings;
    sampler.readings = (meter_readings){0};
    pthread_mutex_unlock(&sampler.lock);

    for (size_t i = 0; i < readings.count; i++)
        sampler.visitor->reading(&readings.items[i]);
    free(readings.items);
    return complete_ns;
}

static void *interpret(void *unused)
{
    kernel_records waiting = {0};
    for (uint64_t complete_ns = 0; complete_ns != UINT64_MAX;) {
        complete_ns = receive(&waiting, complete_ns);
        const size_t count = waiting.count;
        array_sort(&waiting, compare_records);
        waiting.count = 0;
        for (size_t i = 0; i < count; i++) {
            struct kernel_record *record = waiting.items[i];
            if (record->at.ns > complete_ns) {
                waiting.items[waiting.count++] = record;
            } else {
                tasks_take(record);
                sampler.backlog_size -= sizeof *record + record->size;
                free(record);
            }
        }
    }
    free(waiting.items);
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
    const uint64_t start_ns = (uint64_t)os_monotonic_ns();
    machine_open(start_ns, refusals);
    return start_ns;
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

static void deliver_rest(void)
{
    rings_stop();
    sampler.should_stop = true;
    finish_thread(sampler.collector, collect);
    finish_thread(sampler.interpreter, interpret);
    sampler.visitor->loss(OS_LOST_SAMPLES, sampler.dropped_stacks + rings_dropped(true));
    sampler.visitor->loss(OS_LOST_OTHER_EVENTS, sampler.dropped_others + rings_dropped(false));
    tasks_close();
}

uint64_t os_sampler_close(void)
{
    if (sampler.visitor)
        deliver_rest();
    rings_close();
    free(sampler.handed.items);
    return sampler.end_ns;
}
