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

#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

/* With the thread's stream entered. `category` and `list` may be NULL. `caller` is the return
 * address into the program, at which a call stack starts. */
void attributes_read(struct attributes *attributes, const gpuzone_category *category,
                     const gpuzone_attribute *list, const void *caller);

/* The first appends only the track, time and category, and the second every attribute. */
void attributes_add_place(struct event_record *record, const struct attributes *attributes);
void attributes_add(struct event_record *record, const struct attributes *attributes);

/* Of a string, it gives only the type. */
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
    case GPUZONE_POINTER_:
        return (struct typed_value){VALUE_POINTER, .natural = (uintptr_t)argument->value.pointer};
    default:
        return (struct typed_value){.type = VALUE_TEXT};
    }
}

/* In a record, a colour is 0xRRGGBB + 1. */
static inline uint32_t color_field(uint64_t color)
{
    return (uint32_t)(color & 0xffffff) + 1;
}

#endif
