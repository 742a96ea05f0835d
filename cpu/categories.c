/* The list of categories, and the rules that switch them. */
#include "cpu/categories.h"

#include "cpu/definitions.h"
#include "cpu/permanent.h"
#include "cpu/thread_guard.h"
#include "os/process.h"

#include <gpuzone/events.h>

#define BUCKET_COUNT 1024u

struct category_rule {
    struct category_rule *older;
    bool on;
    size_t size;
    char pattern[];
};

struct dynamic_category {
    gpuzone_category category;
    struct dynamic_category *next_in_bucket;
    char name[];
};

/* Changed under the definitions' lock. */
static struct {
    gpuzone_category *first;
    struct category_rule *newest_rule;
    bool variable_read;
    bool off_by_default;
    bool recording;
    struct dynamic_category *_Atomic buckets[BUCKET_COUNT]; /* read without it */
} categories;

static bool rule_matches(const struct category_rule *rule, const char *name)
{
    if (rule->size && rule->pattern[rule->size - 1] == '*')
        return strncmp(name, rule->pattern, rule->size - 1) == 0;
    return strcmp(name, rule->pattern) == 0;
}

static void category_update(gpuzone_category *category)
{
    const struct category_rule *rule = categories.newest_rule;
    while (rule && !rule_matches(rule, category->name))
        rule = rule->older;
    bool on = rule ? rule->on : !categories.off_by_default;
    __atomic_store_n(&category->on, on && categories.recording, __ATOMIC_RELAXED);
}

/* Makes this the newest rule. A pattern that is given again takes no more memory. */
static void rule_add(const char *pattern, size_t size, bool on)
{
    struct category_rule **link = &categories.newest_rule;
    while (*link && ((*link)->size != size || memcmp((*link)->pattern, pattern, size) != 0))
        link = &(*link)->older;
    struct category_rule *rule = *link ? *link : permanent_alloc(sizeof *rule + size + 1);
    if (!rule) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    *link = rule->older;
    os_order_for_fork();
    rule->older = categories.newest_rule;
    rule->on = on;
    rule->size = size;
    memcpy(rule->pattern, pattern, size);
    os_order_for_fork();
    categories.newest_rule = rule;
}

/* Reads GPUZONE_CATEGORIES once, such as "physics,render.*,-render.debug". A list that starts by
 * switching on means "only these". */
static void variable_read(void)
{
    if (categories.variable_read)
        return;
    categories.variable_read = true;
    for (const char *next = os_variable("GPUZONE_CATEGORIES"); next && *next;) {
        const char *pattern = next + strspn(next, ", ");
        bool on = *pattern != '-';
        pattern += !on;
        size_t size = strcspn(pattern, ",");
        next = pattern + size;
        while (size && pattern[size - 1] == ' ')
            size--;
        if (size && !categories.newest_rule)
            categories.off_by_default = on;
        if (size)
            rule_add(pattern, size, on);
    }
}

void categories_follow(bool recording)
{
    categories.recording = recording;
    for (gpuzone_category *category = categories.first; category; category = category->next)
        category_update(category);
}

void categories_switch_off(void)
{
    definitions_lock();
    categories_follow(false);
    definitions_unlock();
}

static void category_add(gpuzone_category *category, uint32_t name)
{
    variable_read();
    category->name_id = name;
    category->next = categories.first;
    os_order_for_fork();
    categories.first = category;
    category_update(category);
}

void gpuzone_category_add_v1(gpuzone_category *category)
{
    if (!thread_enter())
        return;
    uint32_t name = name_id(category->name);
    definitions_lock();
    /* Two shared libraries that define the same variable both add the first one's. */
    if (category->module_count++ == 0)
        category_add(category, name);
    definitions_unlock();
    thread_leave();
}

void gpuzone_category_remove_v1(gpuzone_category *category)
{
    if (!thread_enter())
        return;
    definitions_lock();
    gpuzone_category **link = &categories.first;
    while (*link && *link != category)
        link = &(*link)->next;
    if (*link && --category->module_count == 0)
        *link = category->next;
    definitions_unlock();
    thread_leave();
}

static gpuzone_category *dynamic_find(uint32_t name)
{
    struct dynamic_category *each = categories.buckets[name % BUCKET_COUNT];
    while (each && each->category.name_id != name)
        each = each->next_in_bucket;
    return each ? &each->category : NULL;
}

static gpuzone_category *dynamic_add(uint32_t name, const char *text)
{
    size_t size = strnlen(text, NAME_MAX_SIZE);
    struct dynamic_category *added = permanent_alloc(sizeof *added + size + 1);
    if (!added) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    added->category.name = memcpy(added->name, text, size);
    category_add(&added->category, name);
    added->next_in_bucket = categories.buckets[name % BUCKET_COUNT];
    categories.buckets[name % BUCKET_COUNT] = added;
    return &added->category;
}

gpuzone_category *gpuzone_category_get(const char *name)
{
    if (!name || !thread_enter())
        return NULL;
    uint32_t id = name_id(name);
    gpuzone_category *category = dynamic_find(id);
    if (!category && id) {
        definitions_lock();
        category = dynamic_find(id);
        if (!category)
            category = dynamic_add(id, name);
        definitions_unlock();
    }
    thread_leave();
    return category;
}

void gpuzone_category_switch(const char *pattern, bool on)
{
    if (!argument_check(pattern) || !thread_enter())
        return;
    definitions_lock();
    variable_read();
    rule_add(pattern, strnlen(pattern, NAME_MAX_SIZE), on);
    categories_follow(categories.recording);
    definitions_unlock();
    thread_leave();
}
