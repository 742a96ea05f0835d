/* Arrow ids, and the little that is kept so that no id is listed twice. */
#include "trace/catalog/flows.h"

#include "format/hash.h"

#define ID_BITS 53u

/* A Bloom filter of the ids that the prepass saw. A false hit is harmless: it lists an id whose
 * arrow lacks its other end. */
#define FILTER_INDEX_BITS 25u
#define FILTER_BITS ((uint64_t)1 << FILTER_INDEX_BITS)

/* So many consecutive submits have their bits side by side, and so mostly in the cache. */
#define FILTER_RUN 2048u

#define PAGE_BITS (FILTER_BITS / FLOW_FILTER_PAGES)

#define MIN_SLOTS 64u
#define MAX_SLOTS 16384u

/* The waits of one consumer (a queue, or all threads together) for one queue, the producer. */
struct flow_link {
    struct map_entry entry; /* by producer and consumer */
    struct flow_link *next; /* of the producer */
    uint64_t salt;
    /* The highest submit that has its arrow, among those equal modulo slot_count. So no id is
     * listed twice, and a wait goes without only if it is a whole round of slots out of order. */
    uint64_t *taken;
    size_t slot_count;
};

struct flow_producer {
    struct map_entry entry; /* by source and queue id */
    struct flow_link *links;
    uint32_t link_count;
};

enum { SALT_SUBMIT, SALT_THREADS, SALT_FIRST_QUEUE };

static uint64_t flow_id(struct submit_key work, uint64_t salt)
{
    const uint64_t words[] = {work.source->id, work.queue, work.submit, salt};
    uint64_t id = hash_bytes(0, words, sizeof words) >> (64 - ID_BITS);
    return id ? id : 1;
}

uint64_t flow_id_of(const struct source *source, uint64_t number)
{
    return flow_id((struct submit_key){source, 0, number}, UINT64_MAX);
}

/* Two numbers of FILTER_INDEX_BITS. */
static uint64_t filter_indices(struct submit_key work, uint64_t salt)
{
    const uint64_t within = work.submit % FILTER_RUN;
    work.submit -= within;
    return flow_id(work, salt) ^ within ^ within << FILTER_INDEX_BITS;
}

static void filter_add(struct flows *flows, struct submit_key work, uint64_t salt)
{
    uint64_t index = filter_indices(work, salt);
    for (int i = 0; i < 2; i++, index >>= FILTER_INDEX_BITS) {
        uint8_t **page = &flows->filter[index % FILTER_BITS / PAGE_BITS];
        if (!*page)
            *page = calloc(PAGE_BITS / 8, 1);
        if (check_memory(flows->errors, *page))
            (*page)[index % PAGE_BITS / 8] |= (uint8_t)(1u << index % 8);
    }
}

static bool filter_has(const struct flows *flows, struct submit_key work, uint64_t salt)
{
    uint64_t index = filter_indices(work, salt);
    bool has = true;
    for (int i = 0; i < 2 && has; i++, index >>= FILTER_INDEX_BITS) {
        const uint8_t *page = flows->filter[index % FILTER_BITS / PAGE_BITS];
        has = page && page[index % PAGE_BITS / 8] >> index % 8 & 1;
    }
    return has;
}

void flows_note_submit(struct flows *flows, struct submit_key work)
{
    filter_add(flows, work, SALT_SUBMIT);
}

static struct flow_link *add_link(struct flows *flows, struct flow_producer *producer,
                                  const struct queue_entry *consumer)
{
    if (consumer && producer->link_count >= MAX_CONSUMERS) {
        if (producer->link_count == MAX_CONSUMERS)
            error_log_warn(flows->errors,
                           "over %u queues wait for one queue: the others get no arrows from it",
                           MAX_CONSUMERS);
        producer->link_count = MAX_CONSUMERS + 1;
        return NULL;
    }
    struct flow_link *link =
        map_get_or_fail(&flows->links, producer, (uintptr_t)consumer, sizeof *link, flows->errors);
    if (!link)
        return NULL;
    link->salt = consumer ? SALT_FIRST_QUEUE + producer->link_count++ : SALT_THREADS;
    link->slot_count = MIN_SLOTS;
    link->next = producer->links;
    return producer->links = link;
}

void flows_note_wait(struct flows *flows, struct submit_key work,
                     const struct queue_entry *consumer)
{
    struct flow_producer *producer = map_get_or_fail(&flows->producers, work.source, work.queue,
                                                     sizeof *producer, flows->errors);
    if (!producer)
        return;
    struct flow_link *link = map_find(&flows->links, producer, (uintptr_t)consumer);
    if (!link)
        link = add_link(flows, producer, consumer);
    if (!link)
        return;
    if (link->slot_count < MAX_SLOTS)
        link->slot_count += 4;
    filter_add(flows, work, link->salt);
}

void flows_rewind(struct flows *flows)
{
    for (MAP_EACH(flow_link, link, &flows->links)) {
        free(link->taken);
        link->taken = NULL;
    }
}

void flows_free(struct flows *flows)
{
    flows_rewind(flows);
    map_clear(&flows->links);
    map_clear(&flows->producers);
    for (size_t i = 0; i < FLOW_FILTER_PAGES; i++)
        free(flows->filter[i]);
}

static void add_id(struct flows *flows, flow_ids *ids, uint64_t id)
{
    check_memory(flows->errors, array_push(ids, id));
}

void flows_add_submitter(struct flows *flows, struct flow_lists *lists, struct submit_key work)
{
    add_id(flows, &lists->outgoing, flow_id(work, SALT_SUBMIT));
}

void flows_add_work(struct flows *flows, struct flow_lists *lists, struct submit_key work)
{
    if (filter_has(flows, work, SALT_SUBMIT))
        add_id(flows, &lists->incoming, flow_id(work, SALT_SUBMIT));
    const struct flow_producer *producer = map_find(&flows->producers, work.source, work.queue);
    for (const struct flow_link *link = producer ? producer->links : NULL; link;
         link = link->next) {
        if (filter_has(flows, work, link->salt))
            add_id(flows, &lists->outgoing, flow_id(work, link->salt));
    }
}

void flows_add_waiter(struct flows *flows, struct flow_lists *lists, struct submit_key work,
                      const struct queue_entry *consumer)
{
    const struct flow_producer *producer = map_find(&flows->producers, work.source, work.queue);
    struct flow_link *link = map_find(&flows->links, producer, (uintptr_t)consumer);
    if (!link)
        return;
    if (!link->taken)
        link->taken = calloc(link->slot_count, sizeof *link->taken);
    if (!check_memory(flows->errors, link->taken))
        return;
    uint64_t *taken = &link->taken[work.submit % link->slot_count];
    if (work.submit > *taken) {
        *taken = work.submit;
        add_id(flows, &lists->incoming, flow_id(work, link->salt));
    }
}
