/* A ring for each writer, which needs no lock: either side may be stopped or killed. */
#include "cli/record/gpu_state/feed.h"

#include "os/clocks.h"
#include "os/command/shared_files.h"

enum { RING_SIZE = 64 };

struct feed_slot {
    atomic_int pid; /* 0: free */
    _Atomic int64_t submitted_ns;
    atomic_uint given, taken, lost;
};

/* A ring's pages take no memory until it has a sample. */
static struct {
    _Atomic int64_t round_start_ns;
    struct feed_slot slots[FEED_MAX_USERS];
    struct os_gpu_sample rings[FEED_MAX_USERS][RING_SIZE];
} * feed;

static struct feed_slot *own; /* in a writer */

bool feed_create(void)
{
    return (feed = os_shared_memory_create(sizeof *feed));
}

size_t feed_list_users(struct os_gpu_user users[FEED_MAX_USERS])
{
    size_t count = 0;
    for (const struct feed_slot *slot = feed->slots; slot < feed->slots + FEED_MAX_USERS; slot++) {
        users[count] = (struct os_gpu_user){slot->pid, slot->submitted_ns};
        count += users[count].pid != 0;
    }
    return count;
}

/* A process with two recorders gets each sample once. */
void feed_give(const struct os_gpu_sample *sample)
{
    for (size_t i = 0; i < FEED_MAX_USERS; i++) {
        struct feed_slot *slot = &feed->slots[i];
        if (slot->pid != sample->pid)
            continue;
        if (slot->given - slot->taken < RING_SIZE) {
            feed->rings[i][slot->given % RING_SIZE] = *sample;
            slot->given++;
        } else {
            slot->lost++;
        }
        return;
    }
}

void feed_note_round(int64_t start_ns)
{
    feed->round_start_ns = start_ns;
}

int64_t feed_round_age_ns(void)
{
    const int64_t start_ns = feed->round_start_ns;
    return start_ns ? os_monotonic_ns() - start_ns : 0;
}

void feed_join(int pid, bool has_submitted)
{
    for (size_t i = 0; feed && !own && i < FEED_MAX_USERS; i++)
        if (atomic_compare_exchange_strong(&feed->slots[i].pid, &(int){0}, pid))
            own = &feed->slots[i];
    if (own && has_submitted)
        own->submitted_ns = os_monotonic_ns();
}

void feed_leave(void)
{
    if (!own)
        return;
    own->submitted_ns = 0;
    own->taken = own->given;
    own->lost = 0;
    own->pid = 0;
    own = NULL;
}

/* A sample may still come for the process that had the slot before. */
const struct os_gpu_sample *feed_peek(void)
{
    for (; own && own->taken != own->given; own->taken++) {
        const struct os_gpu_sample *sample =
            &feed->rings[own - feed->slots][own->taken % RING_SIZE];
        if (sample->pid == own->pid)
            return sample;
    }
    return NULL;
}

void feed_drop_oldest(void)
{
    own->taken++;
}

uint32_t feed_take_losses(void)
{
    return own ? atomic_exchange(&own->lost, 0) : 0;
}
