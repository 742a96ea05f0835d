/* Attributes: what a program says about an event. The macros of events.h take up to 64 of them.
 *
 * A key is a lasting name: it is copied once and kept, so a program should use a limited number.
 * Every other string is copied into the event alone, and may differ each time. It is UTF-8 (char)
 * or wide (wchar_t: UTF-32, or UTF-16 under -fshort-wchar), and ends at a zero unless
 * gpuzone_sized() gives its length. An attribute only points at its strings: they are copied when
 * the event is recorded. */
#ifndef GPUZONE_ATTRIBUTES_H
#define GPUZONE_ATTRIBUTES_H

#include <gpuzone/gpuzone.h>

/* Made by the functions below; the fields are the library's. Programs carry the layout and the
 * numbers for good. */
typedef struct gpuzone_attribute {
    uint32_t type;
    uint32_t wide_size; /* sizeof(wchar_t) for a wide string, and else 0 */
    const char *key;
    size_t length; /* of a string; SIZE_MAX: up to its zero */
    union {
        uint64_t natural;
        int64_t integer;
        double real;
        const void *pointer;
    } value;
} gpuzone_attribute;

enum {
    GPUZONE_LAST_ = 0, /* ends a list */
    GPUZONE_BOOL_ = 1,
    GPUZONE_INT_ = 2,
    GPUZONE_UINT_ = 3,
    GPUZONE_DOUBLE_ = 4,
    GPUZONE_POINTER_ = 5,
    GPUZONE_STRING_ = 6,
    GPUZONE_NAME_ = 7,
    GPUZONE_TEXT_ = 8,
    GPUZONE_COLOR_ = 9,
    GPUZONE_FLOW_ = 10,
    GPUZONE_FLOW_END_ = 11,
    GPUZONE_TRACK_ = 12,
    GPUZONE_TIME_ = 13,
    GPUZONE_CORE_ = 14,
    GPUZONE_STACK_ = 15
};

GPUZONE_INLINE_ gpuzone_attribute gpuzone_attribute_(uint32_t type, const char *key, uint64_t value)
{
    gpuzone_attribute attribute = {type, 0, key, SIZE_MAX, {value}};
    return attribute;
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_narrow_(uint32_t type, const char *key, const char *text)
{
    gpuzone_attribute attribute = gpuzone_attribute_(type, key, 0);
    attribute.value.pointer = text;
    return attribute;
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_wide_(uint32_t type, const char *key, const wchar_t *text)
{
    gpuzone_attribute attribute = gpuzone_attribute_(type, key, 0);
    attribute.wide_size = sizeof(wchar_t);
    attribute.value.pointer = text;
    return attribute;
}

/* Typed arguments. */

GPUZONE_INLINE_ gpuzone_attribute gpuzone_bool(const char *key, bool value)
{
    return gpuzone_attribute_(GPUZONE_BOOL_, key, value);
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_int(const char *key, int64_t value)
{
    gpuzone_attribute attribute = gpuzone_attribute_(GPUZONE_INT_, key, 0);
    attribute.value.integer = value;
    return attribute;
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_uint(const char *key, uint64_t value)
{
    return gpuzone_attribute_(GPUZONE_UINT_, key, value);
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_double(const char *key, double value)
{
    gpuzone_attribute attribute = gpuzone_attribute_(GPUZONE_DOUBLE_, key, 0);
    attribute.value.real = value;
    return attribute;
}

GPUZONE_INLINE_ gpuzone_attribute gpuzone_pointer(const char *key, const void *value)
{
    gpuzone_attribute attribute = gpuzone_attribute_(GPUZONE_POINTER_, key, 0);
    attribute.value.pointer = value;
    return attribute;
}

#define gpuzone_string(key, string) GPUZONE_CHARACTERS_(GPUZONE_STRING_, key, string)

/* Replaces the event's name. */
#define gpuzone_name(string) GPUZONE_CHARACTERS_(GPUZONE_NAME_, GPUZONE_NULL_, string)

/* Free text about a zone or instant, or what a message says. */
#define gpuzone_text(string) GPUZONE_CHARACTERS_(GPUZONE_TEXT_, GPUZONE_NULL_, string)

/* Gives a gpuzone_string(), gpuzone_name() or gpuzone_text() a length, in chars or wchar_ts. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_sized(gpuzone_attribute string, size_t length)
{
    string.length = length;
    return string;
}

/* The event's colour, as 0xRRGGBB. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_color(uint32_t color)
{
    return gpuzone_attribute_(GPUZONE_COLOR_, GPUZONE_NULL_, color);
}

/* An arrow leads here from the last event that had this id, on any thread. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_flow(uint64_t id)
{
    return gpuzone_attribute_(GPUZONE_FLOW_, GPUZONE_NULL_, id);
}

/* As gpuzone_flow(), and the flow ends: its id is free for another. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_flow_end(uint64_t id)
{
    return gpuzone_attribute_(GPUZONE_FLOW_END_, GPUZONE_NULL_, id);
}

/* Puts the event on that track, and not on the calling thread. 0 is the thread. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_track(uint64_t id)
{
    return gpuzone_attribute_(GPUZONE_TRACK_, GPUZONE_NULL_, id);
}

/* The event's time on CLOCK_MONOTONIC, in place of now. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_time(int64_t time_ns)
{
    gpuzone_attribute attribute = gpuzone_int(GPUZONE_NULL_, time_ns);
    attribute.type = GPUZONE_TIME_;
    return attribute;
}

/* Notes the core that the thread is on; for a zone, at its end too. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_core(void)
{
    return gpuzone_attribute_(GPUZONE_CORE_, GPUZONE_NULL_, 0);
}

/* Notes the call stack, to that depth or at most 256. It takes microseconds. */
GPUZONE_INLINE_ gpuzone_attribute gpuzone_stack(uint32_t depth)
{
    return gpuzone_attribute_(GPUZONE_STACK_, GPUZONE_NULL_, depth);
}

/* The rest is what the macros expand to, and not for direct use. A list is made within the call's
 * own expression, so that temporary strings outlive it. */

#define GPUZONE_END_OF_LIST_ gpuzone_attribute_(GPUZONE_LAST_, GPUZONE_NULL_, 0)

#ifdef __cplusplus

extern "C++" {

GPUZONE_INLINE_ gpuzone_attribute gpuzone_characters_(uint32_t type, const char *key,
                                                      const char *text)
{
    return gpuzone_narrow_(type, key, text);
}

/* A template, so that a null pointer constant picks the char overload. */
template <int = 0>
GPUZONE_INLINE_ gpuzone_attribute gpuzone_characters_(uint32_t type, const char *key,
                                                      const wchar_t *text)
{
    return gpuzone_wide_(type, key, text);
}

template <size_t count>
GPUZONE_INLINE_ const gpuzone_attribute *gpuzone_list_(const gpuzone_attribute (&list)[count])
{
    return list;
}
}

#define GPUZONE_CHARACTERS_(type, key, string) gpuzone_characters_(type, key, string)
#define GPUZONE_LIST_(...) gpuzone_list_({__VA_ARGS__})

#else

/* clang-format off */
#define GPUZONE_CHARACTERS_(type, key, string) \
    _Generic((string), \
             wchar_t *: gpuzone_wide_, \
             const wchar_t *: gpuzone_wide_, \
             default: gpuzone_narrow_)(type, key, string)
/* clang-format on */
#define GPUZONE_LIST_(...) ((const gpuzone_attribute[]){__VA_ARGS__})

#endif

#endif
