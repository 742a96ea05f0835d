/* Counters' values and styles. */
#include "cpu/api/attributes.h"

/* A name's counter_writer is 0, then the `storage` of the one thread that has set the counter, and
 * then this for good. */
#define MANY_WRITERS UINT32_MAX

/* The reader orders values by time, so a counter that several threads set needs an ordered read of
 * the clock, which takes twice as long as a plain one. Whatever puts another thread's value before
 * this one also shows that thread's change of counter_writer. */
static inline uint64_t counter_ticks(struct name_entry *name)
{
    uint32_t writer = atomic_load_explicit(&name->counter_writer, memory_order_relaxed);
    if (__builtin_expect(writer == os_local.storage, true))
        return clock_ticks_leading();
    if (writer != MANY_WRITERS && (writer || !atomic_compare_exchange_strong(
                                                 &name->counter_writer, &writer, os_local.storage)))
        name->counter_writer = MANY_WRITERS;
    return clock_ticks_ordered();
}

static inline struct typed_value counter_value(const gpuzone_attribute *counter)
{
    if (counter->type == GPUZONE_DOUBLE_)
        return (struct typed_value){VALUE_DOUBLE, .real = counter->value.real};
    if (counter->type == GPUZONE_UINT_ && counter->value.natural > INT64_MAX)
        return (struct typed_value){VALUE_DOUBLE, .real = (double)counter->value.natural};
    return (struct typed_value){VALUE_INT, .integer = counter->value.integer};
}

void gpuzone_counter_v1(const gpuzone_category *category, const gpuzone_attribute *list)
{
    struct record_stream *stream = thread_enter_stream();
    if (!stream)
        return;
    struct attributes attributes;
    attributes_read(&attributes, category, list, CALLER);
    for (size_t i = 0; i < attributes.count; i++) {
        const gpuzone_attribute *counter = &list[i];
        if (counter->type == GPUZONE_TIME_ ||
            !argument_check(counter->type <= GPUZONE_DOUBLE_ && counter->key) ||
            (counter->type == GPUZONE_DOUBLE_ && !finite_check(counter->value.real)))
            continue;
        struct name_entry *name = name_find(counter->key);
        struct event_record record;
        record.stream = stream;
        record.ticks = name ? counter_ticks(name) : clock_ticks_ordered();
        event_start(&record);
        EVENT_ADD(&record, counter_value_record, .counter = name ? name->id : 0,
                  .value = counter_value(counter));
        attributes_add_place(&record, &attributes);
        event_write(&record, RECORD_COUNTER_VALUE);
    }
    thread_leave_stream(stream);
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
