/* Flow ids, and the little that is kept per pair of tracks to list each id once. */
#include "trace/flows.h"

#define ID_BITS 53u

/* A Bloom filter of the ids that the survey saw. A false hit only lists an id that lacks an end. */
#define FILTER_INDEX_BITS 25u
#define FILTER_BITS ((uint64_t)1 << FILTER_INDEX_BITS)

#define PAGE_BITS (FILTER_BITS / FLOW_FILTER_PAGES)

#define MIN_SLOTS 64u
#define MAX_SLOTS 16384u

/* The waits of one consumer for one queue. */
struct link {
    struct map_entry entry; /* by producer and consumer */
    struct link *next;      /* of the producer */
    uint64_t salt;
    /* The highest submit that has its arrow, among those equal modulo slot_count. So no id is
     * listed twice, and a wait goes without only if it is a whole round of slots out of order. */
    uint64_t *taken;
    size_t slot_count;
};

struct producer {
    struct map_entry entry; /* by source and queue id */
    struct link *links;
    uint32_t link_count;
};

enum { SALT_SUBMIT, SALT_THREADS, SALT_FIRST_QUEUE };

static uint64_t flow_id(struct submit_name work, uint64_t salt)
{
    const uint64_t words[] = {work.source->id, work.queue, work.submit, salt};
    uint64_t id = hash_bytes(0, words, sizeof words) >> (64 - ID_BITS);
    return id ? id : 1;
}

uint64_t flow_id_of(const struct source *source, uint64_t number)
{
    return flow_id((struct submit_name){source, 0, number}, UINT64_MAX);
}

static void filter_add(struct trace *trace, uint64_t id)
{
    for (int i = 0; i < 2; i++, id >>= FILTER_INDEX_BITS) {
        uint8_t **page = &trace->flow_filter[id % FILTER_BITS / PAGE_BITS];
        if (!*page)
            *page = calloc(PAGE_BITS / 8, 1);
        if (check_memory(&trace->report, *page))
            (*page)[id % PAGE_BITS / 8] |= (uint8_t)(1u << id % 8);
    }
}

static bool filter_has(const struct trace *trace, uint64_t id)
{
    bool has = true;
    for (int i = 0; i < 2 && has; i++, id >>= FILTER_INDEX_BITS) {
        const uint8_t *page = trace->flow_filter[id % FILTER_BITS / PAGE_BITS];
        has = page && page[id % PAGE_BITS / 8] >> id % 8 & 1;
    }
    return has;
}

void flows_note_submit(struct trace *trace, struct submit_name work)
{
    filter_add(trace, flow_id(work, SALT_SUBMIT));
}

static struct link *add_link(struct trace *trace, struct producer *producer,
                             const struct queue *consumer)
{
    if (consumer && producer->link_count >= MAX_CONSUMERS) {
        if (producer->link_count == MAX_CONSUMERS)
            report_warning(&trace->report,
                           "over %u queues wait for one queue: the others get no arrows from it",
                           MAX_CONSUMERS);
        producer->link_count = MAX_CONSUMERS + 1;
        return NULL;
    }
    struct link *link =
        map_get(&trace->links, producer, (uintptr_t)consumer, sizeof *link, &trace->report);
    if (!link)
        return NULL;
    link->salt = consumer ? SALT_FIRST_QUEUE + producer->link_count++ : SALT_THREADS;
    link->slot_count = MIN_SLOTS;
    link->next = producer->links;
    return producer->links = link;
}

void flows_note_wait(struct trace *trace, struct submit_name work, const struct queue *consumer)
{
    struct producer *producer =
        map_get(&trace->producers, work.source, work.queue, sizeof *producer, &trace->report);
    if (!producer)
        return;
    struct link *link = map_find(&trace->links, producer, (uintptr_t)consumer);
    if (!link)
        link = add_link(trace, producer, consumer);
    if (!link)
        return;
    if (link->slot_count < MAX_SLOTS)
        link->slot_count += 4;
    filter_add(trace, flow_id(work, link->salt));
}

void flows_rewind(struct trace *trace)
{
    for (MAP_EACH(link, link, &trace->links)) {
        free(link->taken);
        link->taken = NULL;
    }
}

void flows_free(struct trace *trace)
{
    flows_rewind(trace);
    map_clear(&trace->links);
    map_clear(&trace->producers);
    for (size_t i = 0; i < FLOW_FILTER_PAGES; i++)
        free(trace->flow_filter[i]);
}

static void add_id(struct trace *trace, flow_ids *ids, uint64_t id)
{
    check_memory(&trace->report, array_push(ids, id));
}

void flows_add_submitter(struct trace *trace, struct flow_lists *lists, struct submit_name work)
{
    add_id(trace, &lists->outgoing, flow_id(work, SALT_SUBMIT));
}

void flows_add_work(struct trace *trace, struct flow_lists *lists, struct submit_name work)
{
    uint64_t id = flow_id(work, SALT_SUBMIT);
    if (filter_has(trace, id))
        add_id(trace, &lists->incoming, id);
    const struct producer *producer = map_find(&trace->producers, work.source, work.queue);
    for (const struct link *link = producer ? producer->links : NULL; link; link = link->next) {
        id = flow_id(work, link->salt);
        if (filter_has(trace, id))
            add_id(trace, &lists->outgoing, id);
    }
}

void flows_add_waiter(struct trace *trace, struct flow_lists *lists, struct submit_name work,
                      const struct queue *consumer)
{
    const struct producer *producer = map_find(&trace->producers, work.source, work.queue);
    struct link *link = map_find(&trace->links, producer, (uintptr_t)consumer);
    if (!link)
        return;
    if (!link->taken)
        link->taken = calloc(link->slot_count, sizeof *link->taken);
    if (!check_memory(&trace->report, link->taken))
        return;
    uint64_t *taken = &link->taken[work.submit % link->slot_count];
    if (work.submit > *taken) {
        *taken = work.submit;
        add_id(trace, &lists->incoming, flow_id(work, link->salt));
    }
}
