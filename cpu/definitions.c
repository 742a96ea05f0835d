/* The table of names and sites, and that of keyed records. */
#include "cpu/definitions.h"

#include "cpu/clock.h"
#include "cpu/permanent.h"
#include "cpu/stream.h"
#include "cpu/thread_guard.h"

/* A program that makes up names without end must not be run out of memory by us. */
#define MAX_TOTAL_SIZE ((size_t)256 << 20)
#define MAX_TOTAL_CODE_SIZE ((size_t)1 << 30)
#define FIRST_CAPACITY 256u

/* The id of a site that cannot be kept, since 0 would mean a zone's end. It is never defined, so
 * the reader shows a placeholder. */
#define UNKNOWN_SITE 1u

/* A site's bytes. It is found by its content, so a plug-in that is loaded again gets its old ids.
 */
struct site_key {
    uint32_t name, file, function, line;
};

/* Entries are never removed, and an outgrown table is kept for the threads that still read it. */
struct name_table {
    size_t mask;
    struct name_entry *_Atomic slots[];
};

static struct {
    struct name_table *_Atomic table;
    struct guarded_mutex lock; /* for the fields below, and for the stream */
    struct name_entry *first;
    struct name_entry **end;
    uint32_t last_id;
    size_t total_size, total_code_size;
} names = {.lock.mutex = OS_MUTEX_INIT, .end = &names.first, .last_id = UNKNOWN_SITE};

struct name_key {
    enum record_type type;
    const void *bytes;
    size_t size;
    uint64_t hash;
};

static struct name_entry *table_find(const struct name_key *key)
{
    /* Both loads pair with the stores of the thread that adds under the lock. */
    struct name_table *table = atomic_load_explicit(&names.table, memory_order_acquire);
    for (size_t i = (size_t)key->hash; table; i++) {
        struct name_entry *entry =
            atomic_load_explicit(&table->slots[i & table->mask], memory_order_acquire);
        if (!entry)
            break;
        if (entry->hash == key->hash && entry->type == key->type && entry->size == key->size &&
            memcmp(entry->bytes, key->bytes, key->size) == 0)
            return entry;
    }
    return NULL;
}

static void table_insert(struct name_table *table, struct name_entry *entry)
{
    size_t i = (size_t)entry->hash;
    while (table->slots[i & table->mask])
        i++;
    /* Pairs with the acquire in table_find(). */
    atomic_store_explicit(&table->slots[i & table->mask], entry, memory_order_release);
}

static bool table_make_room(void)
{
    struct name_table *old = names.table;
    if (old && names.last_id < old->mask / 2)
        return true;
    size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
    struct name_table *table = permanent_alloc(sizeof *table + capacity * sizeof table->slots[0]);
    if (!table)
        return false;
    table->mask = capacity - 1;
    for (struct name_entry *entry = names.first; entry; entry = entry->next)
        table_insert(table, entry);
    names.table = table;
    return true;
}

/* With the lock. */
static void entry_write(const struct name_entry *entry)
{
    static uint8_t fields[name_record_max_size + NAME_MAX_SIZE];
    const uint8_t *end;
    if (entry->type != RECORD_NAME && entry->type != RECORD_SITE) {
        if (entry->type == RECORD_CODE)
            STREAM_WRITE(stream_of_definitions(), RECORD_FRAGMENT, clock_ticks(), code_record,
                         entry->id);
        stream_write(stream_of_definitions(), entry->type, clock_ticks(), entry->bytes,
                     entry->size);
        return;
    }
    if (entry->type == RECORD_NAME) {
        end = name_record_put(
            fields,
            &(struct name_record){.id = entry->id, .text = fields_of(entry->bytes, entry->size)});
    } else {
        struct site_key key;
        memcpy(&key, entry->bytes, sizeof key);
        end = site_record_put(fields, &(struct site_record){.id = entry->id,
                                                            .name = key.name,
                                                            .file = key.file,
                                                            .function = key.function,
                                                            .line = key.line});
    }
    stream_write(stream_of_definitions(), entry->type, clock_ticks(), fields,
                 (size_t)(end - fields));
}

static struct name_entry *entry_add(const struct name_key *key)
{
    /* The tables take up to eight slots an entry, the outgrown ones included. */
    size_t cost = sizeof(struct name_entry) + key->size + 8 * sizeof(struct name_entry *);
    const bool is_code = key->type == RECORD_CODE;
    size_t *total = is_code ? &names.total_code_size : &names.total_size;
    if (is_code ? key->size > CODE_MAX_SIZE || *total + cost > MAX_TOTAL_CODE_SIZE
                : *total + cost > MAX_TOTAL_SIZE) {
        loss_count(is_code ? LOSS_TOO_MUCH_CODE : LOSS_TOO_MANY_NAMES, 1);
        return NULL;
    }
    struct name_entry *entry =
        table_make_room() ? permanent_alloc(sizeof *entry + key->size + 1) : NULL;
    if (!entry) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    *entry = (struct name_entry){.hash = key->hash,
                                 .id = ++names.last_id,
                                 .type = (uint16_t)key->type,
                                 .size = (uint32_t)key->size};
    memcpy(entry->bytes, key->bytes, key->size);
    entry->bytes[key->size] = 0;
    *total += cost;
    os_order_for_fork();
    *names.end = entry;
    names.end = &entry->next;
    /* Written before anyone can find it, so that the definition precedes every use. */
    entry_write(entry);
    table_insert(names.table, entry);
    return entry;
}

static struct name_entry *intern(enum record_type type, const void *bytes, size_t size)
{
    const struct name_key key = {type, bytes, size, hash_bytes(type, bytes, size)};
    struct name_entry *entry = table_find(&key);
    if (entry)
        return entry;
    definitions_lock();
    entry = table_find(&key);
    if (!entry)
        entry = entry_add(&key);
    definitions_unlock();
    return entry;
}

size_t text_fit(const char *text, size_t length, size_t limit)
{
    size_t size = length == SIZE_MAX ? strnlen(text, limit + 1) : length;
    if (size <= limit)
        return size;
    loss_count(limit == NAME_MAX_SIZE ? LOSS_NAME_TRUNCATED : LOSS_TEXT_TRUNCATED, 1);
    size = limit;
    while (size > limit - 3 && ((uint8_t)text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

struct name_entry *_Atomic names_by_address[1 << NAME_CACHE_BITS];

struct name_entry *name_find_by_text(const char *name)
{
    struct name_entry *entry = intern(RECORD_NAME, name, text_fit(name, SIZE_MAX, NAME_MAX_SIZE));
    /* Pairs with the acquire in name_if_cached(). */
    atomic_store_explicit(name_slot(name), entry, memory_order_release);
    return entry;
}

uint32_t site_define(gpuzone_site *site)
{
    const struct site_key key = {name_id(site->name), name_id(site->file), name_id(site->function),
                                 site->line};
    const struct name_entry *entry = intern(RECORD_SITE, &key, sizeof key);
    if (!entry)
        return UNKNOWN_SITE;
    /* Pairs with the acquires in site_id() and gpuzone_begin_(). */
    __atomic_store_n(&site->id, entry->id, __ATOMIC_RELEASE);
    return entry->id;
}

uint32_t lasting_record_add(enum record_type type, const void *bytes, size_t size)
{
    const struct name_entry *entry = intern(type, bytes, size);
    return entry ? entry->id : 0;
}

void definitions_write(enum record_type type, uint64_t ticks, const void *fields, size_t size)
{
    definitions_lock();
    stream_write(stream_of_definitions(), type, ticks, fields, size);
    definitions_unlock();
}

#define BUCKET_COUNT 16384u
#define KEYED_MAX_COUNT (1u << 20)

struct keyed_record {
    struct keyed_record *next; /* in the order of definition */
    struct keyed_record *next_in_bucket;
    uint64_t key;
    uint8_t type;
    uint8_t size; /* 0 while the fields change */
    uint8_t fields[];
};

/* Under the definitions' lock. */
static struct {
    struct keyed_record *first;
    struct keyed_record **end;
    uint32_t count;
} keyed = {.end = &keyed.first};
static struct keyed_record **buckets;

static void keyed_record_write(const struct keyed_record *record)
{
    stream_write(stream_of_definitions(), record->type, clock_ticks(), record->fields,
                 record->size);
}

static struct keyed_record *keyed_record_find_or_add(enum record_type type, uint64_t key)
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
    const size_t room = type == RECORD_SHADER ? shader_record_max_size : KEYED_RECORD_MAX_SIZE;
    _Static_assert(shader_record_max_size <= UINT8_MAX, "a keyed record's size is one byte");
    record = keyed.count < KEYED_MAX_COUNT ? permanent_alloc(sizeof *record + room) : NULL;
    if (!record) {
        loss_count(keyed.count < KEYED_MAX_COUNT ? LOSS_OUT_OF_MEMORY : LOSS_TOO_MANY_NAMES, 1);
        return NULL;
    }
    *record = (struct keyed_record){.next_in_bucket = *bucket, .key = key, .type = (uint8_t)type};
    os_order_for_fork();
    *keyed.end = record;
    os_order_for_fork();
    *bucket = record;
    keyed.end = &record->next;
    keyed.count++;
    return record;
}

void keyed_record_set_locked(enum record_type type, const void *fields, size_t size)
{
    const uint64_t key = record_first_field(fields_of(fields, size));
    struct keyed_record *record = keyed_record_find_or_add(type, key);
    if (record && (record->size != size || memcmp(record->fields, fields, size) != 0)) {
        record->size = 0;
        os_order_for_fork();
        memcpy(record->fields, fields, size);
        os_order_for_fork();
        record->size = (uint8_t)size;
        keyed_record_write(record);
    }
}

void keyed_record_set(enum record_type type, const void *fields, size_t size)
{
    definitions_lock();
    keyed_record_set_locked(type, fields, size);
    definitions_unlock();
}

void definitions_write_all(void)
{
    for (const struct name_entry *entry = names.first; entry; entry = entry->next)
        entry_write(entry);
    for (const struct keyed_record *record = keyed.first; record; record = record->next) {
        if (record->size)
            keyed_record_write(record);
    }
}

void definitions_lock(void)
{
    guarded_lock(&names.lock);
}

void definitions_unlock(void)
{
    guarded_unlock(&names.lock);
}

/* A name that was listed but not yet in the table will merely get a second id. */
void definitions_reset_in_child(void)
{
    os_mutex_init(&names.lock.mutex);
    while (*names.end)
        names.end = &(*names.end)->next;
    while (*keyed.end)
        keyed.end = &(*keyed.end)->next;
}
