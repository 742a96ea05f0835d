/* The table of kept records, and the calls that only fill it. */
#include "cpu/api/kept.h"

#include "cpu/api/attributes.h"
#include "cpu/definitions.h"
#include "cpu/losses.h"
#include "cpu/permanent.h"
#include "cpu/thread.h"
#include "os/os.h"

#define BUCKET_COUNT 16384u
#define MAX_COUNT (1u << 20)

struct kept {
    struct kept *next; /* in the order of definition */
    struct kept *next_in_bucket;
    uint64_t key;
    uint8_t type;
    uint8_t size; /* 0 while the fields change */
    uint8_t fields[KEPT_MAX_SIZE];
};

/* Under the definitions' lock. */
static struct {
    struct kept *first;
    struct kept **end;
    uint32_t count;
} list = {.end = &list.first};
static struct kept **buckets;

static void kept_write(const struct kept *kept)
{
    uint8_t fields[VARINT_MAX + KEPT_MAX_SIZE];
    uint8_t *rest = put_uint(fields, kept->key);
    memcpy(rest, kept->fields, kept->size);
    stream_write(stream_of_definitions(), kept->type, clock_ticks(), fields,
                 (size_t)(rest - fields) + kept->size);
}

static struct kept *kept_find_or_add(enum record_type type, uint64_t key)
{
    if (!buckets && !(buckets = permanent_alloc(BUCKET_COUNT * sizeof(struct kept *)))) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    struct kept **bucket = &buckets[hash_word(hash_word(0, key), type) % BUCKET_COUNT];
    struct kept *kept = *bucket;
    while (kept && (kept->key != key || kept->type != type))
        kept = kept->next_in_bucket;
    if (kept)
        return kept;
    kept = list.count < MAX_COUNT ? permanent_alloc(sizeof *kept) : NULL;
    if (!kept) {
        loss_count(list.count < MAX_COUNT ? LOSS_OUT_OF_MEMORY : LOSS_TOO_MANY_NAMES, 1);
        return NULL;
    }
    *kept = (struct kept){.next_in_bucket = *bucket, .key = key, .type = (uint8_t)type};
    os_order_for_fork();
    *list.end = kept;
    os_order_for_fork();
    *bucket = kept;
    list.end = &kept->next;
    list.count++;
    return kept;
}

void kept_set(enum record_type type, uint64_t key, const uint8_t *fields, const uint8_t *end)
{
    size_t size = (size_t)(end - fields);
    definitions_lock();
    struct kept *kept = kept_find_or_add(type, key);
    if (kept && (kept->size != size || memcmp(kept->fields, fields, size) != 0)) {
        kept->size = 0;
        os_order_for_fork();
        memcpy(kept->fields, fields, size);
        os_order_for_fork();
        kept->size = (uint8_t)size;
        kept_write(kept);
    }
    definitions_unlock();
}

void kept_write_all(void)
{
    for (const struct kept *kept = list.first; kept; kept = kept->next) {
        if (kept->size)
            kept_write(kept);
    }
}

void kept_reset_in_child(void)
{
    while (*list.end)
        list.end = &(*list.end)->next;
}

void gpuzone_info(const char *key, const char *value)
{
    if (!argument_check(key && value) || !thread_enter())
        return;
    uint8_t fields[KEPT_MAX_SIZE];
    kept_set(RECORD_INFO, name_id(key), fields, put_uint(fields, name_id(value)));
    thread_leave();
}

void gpuzone_track_define(uint64_t id, uint64_t parent, const char *name)
{
    if (!argument_check(id != 0) || !thread_enter())
        return;
    uint8_t fields[KEPT_MAX_SIZE];
    kept_set(RECORD_TRACK, id, fields, put_uint(put_uint(fields, parent), name_id(name)));
    thread_leave();
}

void gpuzone_counter_define(const char *name, const char *unit, uint32_t color, gpuzone_plot plot)
{
    if (!argument_check(name) || !thread_enter())
        return;
    argument_check((unsigned)plot <= GPUZONE_PLOT_LINE);
    uint8_t fields[KEPT_MAX_SIZE];
    uint8_t *end = put_uint(put_uint(fields, name_id(unit)), color ? color_field(color) : 0);
    kept_set(RECORD_COUNTER_STYLE, name_id(name), fields, put_uint(end, plot == GPUZONE_PLOT_LINE));
    thread_leave();
}
