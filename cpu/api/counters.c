/* Counters' values and styles. */
#include "cpu/api/usual_event.h"

/* The reader orders values by time, so a counter that several threads set needs an ordered read of
 * the clock, which takes twice as long as a plain one. So a name's counter_writer is 0, then the
 * `storage` of the one thread that has set the counter, and then MANY_WRITERS for good. Whatever
 * puts another thread's value before this thread's also shows that change. */
#define MANY_WRITERS UINT32_MAX

static uint32_t counter_note_writer(const char *key)
{
    struct name_entry *name = name_find(key);
    if (!name)
        return 0;
    uint32_t writer = atomic_load_explicit(&name->counter_writer, memory_order_relaxed);
    if (writer != os_local.storage && writer != MANY_WRITERS &&
        (writer ||
         !atomic_compare_exchange_strong(&name->counter_writer, &writer, os_local.storage)))
        name->counter_writer = MANY_WRITERS;
    return name->id;
}

static inline struct typed_value counter_value(const gpuzone_attribute *counter)
{
    if (counter->type == GPUZONE_DOUBLE_)
        return (struct typed_value){VALUE_DOUBLE, .real = counter->value.real};
    if (counter->type == GPUZONE_UINT_ && counter->value.natural > INT64_MAX)
        return (struct typed_value){VALUE_DOUBLE, .real = (double)counter->value.natural};
    return (struct typed_value){VALUE_INT, .integer = counter->value.integer};
}

static __attribute__((noinline)) void
counters_write(const gpuzone_category *category, const gpuzone_attribute *list, const void *caller)
{
    struct event_record record;
    if (!event_open(&record))
        return;
    struct attributes attributes;
    attributes_read(&attributes, category, list, caller);
    for (size_t i = 0; i < attributes.count; i++) {
        const gpuzone_attribute *counter = &list[i];
        if (counter->type == GPUZONE_TIME_ ||
            !argument_check(counter->type <= GPUZONE_DOUBLE_ && counter->key) ||
            (counter->type == GPUZONE_DOUBLE_ && !finite_check(counter->value.real)))
            continue;
        EVENT_ADD(&record, counter_value_record, .counter = counter_note_writer(counter->key),
                  .value = counter_value(counter));
        attributes_add_place(&record, &attributes);
        event_write(&record, RECORD_COUNTER_VALUE);
    }
    thread_leave();
}

CODEC_INLINE bool usual_counter_write(const gpuzone_category *category,
                                      const gpuzone_attribute *list)
{
    if (!list || list->type == GPUZONE_LAST_ || list->type > GPUZONE_DOUBLE_ ||
        list[1].type != GPUZONE_LAST_ ||
        (list->type == GPUZONE_DOUBLE_ && !isfinite(list->value.real)))
        return false;
    const struct name_entry *name = name_if_cached(list->key);
    const uint32_t writer =
        name ? atomic_load_explicit(&name->counter_writer, memory_order_relaxed) : 0;
    struct stream_room room;
    if (!writer || (writer != os_local.storage && writer != MANY_WRITERS) ||
        !usual_event_enter(&room))
        return false;
    const uint64_t ticks = usual_event_ticks(writer == MANY_WRITERS);
    /* For the commonest type, the encoder's tests fold away. */
    uint8_t *end =
        list->type == GPUZONE_INT_
            ? counter_value_record_put(room.fields,
                                       &(struct counter_value_record){
                                           name->id, {VALUE_INT, .integer = list->value.integer}})
            : counter_value_record_put(
                  room.fields, &(struct counter_value_record){name->id, counter_value(list)});
    room_commit(room, RECORD_COUNTER_VALUE, ticks, category_put(end, category));
    usual_event_leave(room);
    return true;
}

void gpuzone_counter_v1(const gpuzone_category *category, const gpuzone_attribute *list)
{
    if (!usual_counter_write(category, list))
        counters_write(category, list, CALLER);
}

void gpuzone_counter_define(const char *name, const char *unit, uint32_t color, gpuzone_plot plot)
{
    if (!argument_check(name))
        return;
    argument_check((unsigned)plot <= GPUZONE_PLOT_LINE);
    KEYED_RECORD_SET(RECORD_COUNTER_STYLE, counter_style_record, .counter = name_id(name),
                     .unit = name_id(unit), .color = color ? color_field(color) : 0,
                     .is_line = plot == GPUZONE_PLOT_LINE);
}
