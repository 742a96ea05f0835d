/* The table of keyed records. */
#include "cpu/keyed_records.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/permanent.h"

#define BUCKET_COUNT 16384u
#define MAX_COUNT (1u << 20)

struct keyed_record {
    struct keyed_record *next; /* in the order of definition */
    struct keyed_record *next_in_bucket;
    uint64_t key;
    uint8_t type;
    uint8_t size; /* 0 while the fields change */
    uint8_t fields[KEYED_RECORD_MAX_SIZE];
};

/* Under the definitions' lock. */
static struct {
    struct keyed_record *first;
    struct keyed_record **end;
    uint32_t count;
} list = {.end = &list.first};
static struct keyed_record **buckets;

static void record_write(const struct keyed_record *record)
{
    stream_write(stream_of_definitions(), record->type, clock_ticks(), record->fields,
                 record->size);
}

static struct keyed_record *record_find_or_add(enum record_type type, uint64_t key)
{
    if (!buckets && !(buckets = permanent_alloc(BUCKET_COUNT * sizeof(struct keyed_record *)))) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    struct keyed_record **bucket = &buckets[hash_word(hash_word(0, key), type) % BUCKET_COUNT];
    struct keyed_record *record = *bucket;
    while (record && (record->key != key || record->type != type))
        record = record->next_in_bucket;
    if (record)
        return record;
    record = list.count < MAX_COUNT ? permanent_alloc(sizeof *record) : NULL;
    if (!record) {
        loss_count(list.count < MAX_COUNT ? LOSS_OUT_OF_MEMORY : LOSS_TOO_MANY_NAMES, 1);
        return NULL;
    }
    *record = (struct keyed_record){.next_in_bucket = *bucket, .key = key, .type = (uint8_t)type};
    os_order_for_fork();
    *list.end = record;
    os_order_for_fork();
    *bucket = record;
    list.end = &record->next;
    list.count++;
    return record;
}

void keyed_record_set(enum record_type type, const void *fields, size_t size)
{
    const uint64_t key = record_first_field(fields_of(fields, size));
    definitions_lock();
    struct keyed_record *record = record_find_or_add(type, key);
    if (record && (record->size != size || memcmp(record->fields, fields, size) != 0)) {
        record->size = 0;
        os_order_for_fork();
        memcpy(record->fields, fields, size);
        os_order_for_fork();
        record->size = (uint8_t)size;
        record_write(record);
    }
    definitions_unlock();
}

void keyed_records_write_all(void)
{
    for (const struct keyed_record *record = list.first; record; record = record->next) {
        if (record->size)
            record_write(record);
    }
}

void keyed_records_reset_in_child(void)
{
    while (*list.end)
        list.end = &(*list.end)->next;
}
