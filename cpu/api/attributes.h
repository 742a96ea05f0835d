/* From a program's list of attributes to a record's. */
#ifndef GPUZONE_CPU_API_ATTRIBUTES_H
#define GPUZONE_CPU_API_ATTRIBUTES_H

#include "cpu/event.h"
#include "format/records.h"

#include <gpuzone/events.h>
#include <stddef.h>
#include <stdint.h>

#define OWN_FRAMES_MAX 8u

struct call_stack {
    size_t first; /* those before it are the recorder's own */
    size_t count;
    void *addresses[OWN_FRAMES_MAX + STACK_MAX_DEPTH];
};

/* A list, with the attributes that decide how an event is recorded picked out. */
struct attributes {
    const gpuzone_attribute *list;
    size_t count;
    uint32_t category; /* a name */
    uint64_t track;
    bool has_time;
    int64_t time_ns;
    bool has_flow;
    bool wants_core;
    enum attribute_type core_type;
    struct call_stack stack;
};

/* The usual event has a category and a few numbers. That much is inline, and these do the rest. */
void attributes_pick_out(struct attributes *attributes, const void *caller);
void attributes_add_whereabouts(struct event_record *record, const struct attributes *attributes);
void attribute_add_other(struct event_record *record, const gpuzone_attribute *attribute);

#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

/* With the thread's stream entered. `category` and `list` may be NULL. `caller` is the return
 * address into the program, at which a call stack starts. */
CODEC_INLINE void attributes_read(struct attributes *attributes, const gpuzone_category *category,
                                  const gpuzone_attribute *list, const void *caller)
{
    memset(attributes, 0, offsetof(struct attributes, stack.addresses));
    size_t count = 0;
    bool has_any_to_pick = false;
    for (; list && list[count].type != GPUZONE_LAST_ && argument_check(count < ATTRIBUTES_MAX);
         count++)
        has_any_to_pick |= list[count].type >= GPUZONE_FLOW_;
    attributes->list = list;
    attributes->count = count;
    attributes->category = category ? category->name_id : 0;
    attributes->core_type = ATTRIBUTE_CORE;
    if (has_any_to_pick)
        attributes_pick_out(attributes, caller);
}

CODEC_INLINE void event_add_number(struct event_record *record, enum attribute_type type,
                                   uint64_t number)
{
    event_add_attribute(record, &(struct record_attribute){.type = type, .number = number}, 0);
}

/* Appends only the track, time and category. */
CODEC_INLINE void attributes_add_place(struct event_record *record,
                                       const struct attributes *attributes)
{
    if (attributes->track)
        event_add_number(record, ATTRIBUTE_TRACK, attributes->track);
    if (attributes->has_time)
        event_add_number(record, ATTRIBUTE_TIME, (uint64_t)attributes->time_ns);
    if (attributes->category)
        event_add_number(record, ATTRIBUTE_CATEGORY, attributes->category);
}

/* Of an argument that is no string. */
CODEC_INLINE struct typed_value argument_value(const gpuzone_attribute *argument)
{
    switch (argument->type) {
    case GPUZONE_BOOL_:
        return (struct typed_value){VALUE_BOOL, .natural = argument->value.natural != 0};
    case GPUZONE_INT_:
        return (struct typed_value){VALUE_INT, .integer = argument->value.integer};
    case GPUZONE_UINT_:
        return (struct typed_value){VALUE_UINT, .natural = argument->value.natural};
    case GPUZONE_DOUBLE_:
        return (struct typed_value){VALUE_DOUBLE, .real = argument->value.real};
    default:
        return (struct typed_value){VALUE_POINTER, .natural = (uintptr_t)argument->value.pointer};
    }
}

CODEC_INLINE void attributes_add(struct event_record *record, const struct attributes *attributes)
{
    attributes_add_place(record, attributes);
    if (attributes->wants_core || attributes->stack.count)
        attributes_add_whereabouts(record, attributes);
    for (size_t i = 0; i < attributes->count; i++) {
        const gpuzone_attribute *each = &attributes->list[i];
        if (each->type >= GPUZONE_STRING_ || !each->key) {
            attribute_add_other(record, each);
            continue;
        }
        const struct argument_record fields = {name_id(each->key), argument_value(each)};
        event_add_attribute(
            record, &(struct record_attribute){.type = ATTRIBUTE_ARGUMENT, .argument = fields}, 0);
    }
}

/* In a record, a colour is 0xRRGGBB + 1. */
static inline uint32_t color_field(uint64_t color)
{
    return (uint32_t)(color & 0xffffff) + 1;
}

#endif
