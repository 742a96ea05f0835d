/* Two threads with a bounded backlog between them. The collector does what cannot wait: it empties
 * the kernel's rings, which hold a fraction of a second, and reads the machine's meters. The
 * interpreter may take seconds over a large debug file. */
#include "cli/record/sample/sampler.h"

#include "cli/record/sample/common.h"
#include "cli/record/sample/machine.h"
#include "cli/record/sample/probes.h"
#include "cli/record/sample/tasks.h"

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

struct records {
    ARRAY(struct kernel_record *) all;
};

struct sampler {
    struct rings *rings;
    struct machine *machine;
    struct part *part;
    struct tasks *tasks;
    uint64_t start_ns;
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
    struct records handed;
    struct readings readings;
    uint64_t complete_ns; /* all records before it have been handed over; UINT64_MAX at the end */
};

static void hand_over(void *context, struct kernel_record *record)
{
    struct sampler *sampler = context;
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
    struct sampler *sampler = context;
    for (bool is_last = false; !is_last;) {
        rings_wait(sampler->rings, COLLECT_EVERY_MS);
        is_last = sampler->should_stop;
        pthread_mutex_lock(&sampler->lock);
        machine_measure(sampler->machine, is_last, &sampler->readings);
        sampler->end_ns = clock_ns(CLOCK_MONOTONIC);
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
static uint64_t receive(struct sampler *sampler, struct records *waiting, uint64_t done_ns)
{
    pthread_mutex_lock(&sampler->lock);
    while (sampler->complete_ns < done_ns + LATENESS_NS / 2)
        pthread_cond_wait(&sampler->collected, &sampler->lock);
    for (size_t i = 0; i < sampler->handed.all.count; i++)
        ARRAY_APPEND(waiting->all, sampler->handed.all.items[i]);
    sampler->handed.all.count = 0;
    const uint64_t complete_ns = sampler->complete_ns;
    const struct readings readings = sampler->readings;
    sampler->readings = (struct readings){0};
    pthread_mutex_unlock(&sampler->lock);

    for (size_t i = 0; i < readings.all.count; i++)
        reading_write(&readings.all.items[i], sampler->part);
    free(readings.all.items);
    return complete_ns;
}

static void *interpret(void *context)
{
    struct sampler *sampler = context;
    struct records waiting = {0};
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

bool sampler_try(unsigned hz)
{
    struct probes probes;
    probes_choose(&probes, hz);
    return probes.requests[PROBE_STACKS].size;
}

struct sampler *sampler_open(unsigned hz)
{
    /* Several for each core, and one for each file of code. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    struct sampler *sampler = allocated(calloc(1, sizeof *sampler));
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_cond_init(&sampler->collected, NULL);
    sampler->rings = rings_open(hz);
    sampler->start_ns = clock_ns(CLOCK_MONOTONIC);
    sampler->machine = machine_open(sampler->start_ns);
    return sampler;
}

void sampler_start(struct sampler *sampler, const char *folder, pid_t program, const char *name,
                   uint64_t max_size)
{
    if (!sampler)
        return;
    sampler->part = part_open(folder, (uint32_t)program, sampler->start_ns, max_size);
    if (!sampler->part)
        return;
    part_name_process(sampler->part, name);
    machine_describe(sampler->part);
    sampler->tasks =
        tasks_open(sampler->part, (uint32_t)program, rings_woken_offset(sampler->rings));
    /* Without a thread, sampler_close() does its work, and what did not fit is counted as lost. */
    if (pthread_create(&sampler->collector, NULL, collect, sampler) != 0)
        sampler->collector = pthread_self();
    if (pthread_create(&sampler->interpreter, NULL, interpret, sampler) != 0)
        sampler->interpreter = pthread_self();
}

static void finish_thread(pthread_t thread, void *(*work)(void *), struct sampler *sampler)
{
    if (pthread_equal(thread, pthread_self()))
        work(sampler);
    else
        pthread_join(thread, NULL);
}

static bool finish_part(struct sampler *sampler)
{
    rings_stop(sampler->rings);
    sampler->should_stop = true;
    finish_thread(sampler->collector, collect, sampler);
    finish_thread(sampler->interpreter, interpret, sampler);
    part_lose(sampler->part, LOSS_SAMPLES_DROPPED,
              sampler->dropped_stacks + rings_dropped(sampler->rings, true));
    part_lose(sampler->part, LOSS_SYSTEM_EVENTS_DROPPED,
              sampler->dropped_others + rings_dropped(sampler->rings, false));
    tasks_close(sampler->tasks);
    return part_close(sampler->part, sampler->end_ns);
}

bool sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return true;
    const bool is_whole = sampler->part && finish_part(sampler);
    rings_close(sampler->rings);
    machine_close(sampler->machine);
    pthread_cond_destroy(&sampler->collected);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler->handed.all.items);
    free(sampler);
    return is_whole;
}
