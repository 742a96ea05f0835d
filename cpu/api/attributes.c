/* The encoding of enum attribute_type. */
#include "cpu/api/attributes.h"

#include "cpu/definitions.h"
#include "os/os.h"

#define REPLACEMENT_CHARACTER 0xfffdu
#define UTF8_MAX 4

void attributes_read(struct attributes *attributes, const gpuzone_category *category,
                     const gpuzone_attribute *list, const void *caller)
{
    memset(attributes, 0, offsetof(struct attributes, stack.addresses));
    attributes->list = list;
    attributes->category = category ? category->name_id : 0;
    attributes->core_type = ATTRIBUTE_CORE;
    uint64_t depth = 0;
    for (const gpuzone_attribute *each = list; each && each->type != GPUZONE_LAST_; each++) {
        if (!argument_check(attributes->count < ATTRIBUTES_MAX))
            break;
        attributes->count++;
        if (each->type == GPUZONE_TRACK_) {
            attributes->track = each->value.natural;
        } else if (each->type == GPUZONE_TIME_ && argument_check(each->value.integer >= 0)) {
            attributes->has_time = true;
            attributes->time_ns = each->value.integer;
        } else if (each->type == GPUZONE_FLOW_ || each->type == GPUZONE_FLOW_END_) {
            attributes->has_flow = true;
        } else if (each->type == GPUZONE_CORE_) {
            attributes->wants_core = true;
        } else if (each->type == GPUZONE_STACK_) {
            depth = each->value.natural;
        }
    }
    if (depth)
        call_stack_take(&attributes->stack, depth, caller);
}

/* The fields of an attribute that come before its text, if it has any. */
struct head {
    enum attribute_type type;
    uint8_t *end;
    uint8_t bytes[3 * VARINT_MAX];
};

static void head_add(struct event_record *record, const struct head *head, size_t text_size)
{
    size_t size = (size_t)(head->end - head->bytes);
    uint8_t *out = event_room(record, 2 * VARINT_MAX + sizeof head->bytes);
    out = put_uint(put_uint(out, head->type), size + text_size);
    memcpy(out, head->bytes, sizeof head->bytes);
    record->end = out + size;
}

static void number_add(struct event_record *record, enum attribute_type type, uint64_t value)
{
    uint8_t *out = event_room(record, 2 + VARINT_MAX);
    record->end = put_uint(out + 2, value);
    out[0] = (uint8_t)type;
    out[1] = (uint8_t)(record->end - out - 2);
}

static bool is_character(uint32_t code)
{
    return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

/* By hand, since what the C library makes of a wchar_t depends on the program's locale. */
static uint8_t *put_utf8(uint8_t *out, uint32_t code)
{
    if (!is_character(code))
        code = REPLACEMENT_CHARACTER;
    static const uint8_t leads[UTF8_MAX] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (unsigned)(code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    *out++ = (uint8_t)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (uint8_t)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static uint32_t wide_unit(const gpuzone_attribute *string, size_t index)
{
    if (string->wide_size == sizeof(uint16_t))
        return ((const uint16_t *)string->value.pointer)[index];
    return ((const uint32_t *)string->value.pointer)[index];
}

static bool wide_ends_at(const gpuzone_attribute *string, size_t index)
{
    return string->length == SIZE_MAX ? wide_unit(string, index) == 0 : index >= string->length;
}

/* The character at *index, which moves past it. */
static uint32_t wide_next(const gpuzone_attribute *string, size_t *index)
{
    uint32_t code = wide_unit(string, (*index)++);
    if (string->wide_size != sizeof(uint16_t) || (code & 0xfc00) != 0xd800 ||
        wide_ends_at(string, *index) || (wide_unit(string, *index) & 0xfc00) != 0xdc00)
        return code;
    return 0x10000 + ((code & 0x3ff) << 10 | (wide_unit(string, (*index)++) & 0x3ff));
}

static void wide_add(struct event_record *record, const struct head *head,
                     const gpuzone_attribute *string, size_t limit)
{
    size_t count = 0;
    size_t size = 0;
    bool valid = true;
    for (size_t next = 0; !wide_ends_at(string, count); count = next) {
        uint8_t bytes[UTF8_MAX];
        uint32_t code = wide_next(string, &next);
        size_t grown = size + (size_t)(put_utf8(bytes, code) - bytes);
        if (grown > limit) {
            loss_count(limit == NAME_MAX_SIZE ? LOSS_NAME_TRUNCATED : LOSS_TEXT_TRUNCATED, 1);
            break;
        }
        size = grown;
        valid = valid && is_character(code);
    }
    if (!valid)
        loss_count(LOSS_INVALID_TEXT, 1);
    head_add(record, head, size);
    for (size_t next = 0; next < count;)
        record->end = put_utf8(event_room(record, UTF8_MAX), wide_next(string, &next));
}

static void string_add(struct event_record *record, const struct head *head,
                       const gpuzone_attribute *string)
{
    size_t limit = head->type == ATTRIBUTE_NAME ? NAME_MAX_SIZE : TEXT_MAX_SIZE;
    if (!argument_check(string->value.pointer || string->length == 0))
        return;
    if (string->wide_size) {
        wide_add(record, head, string, limit);
        return;
    }
    size_t size = text_fit(string->value.pointer, string->length, limit);
    head_add(record, head, size);
    event_add_bytes(record, string->value.pointer, size);
}

static void argument_add(struct event_record *record, const gpuzone_attribute *argument)
{
    if (!argument_check(argument->key))
        return;
    struct head head = {.type = ATTRIBUTE_ARGUMENT};
    uint8_t *out = put_uint(head.bytes, name_id(argument->key));
    switch (argument->type) {
    case GPUZONE_BOOL_:
        head.end = put_uint(put_uint(out, VALUE_BOOL), argument->value.natural != 0);
        break;
    case GPUZONE_INT_:
        head.end = put_int(put_uint(out, VALUE_INT), argument->value.integer);
        break;
    case GPUZONE_UINT_:
        head.end = put_uint(put_uint(out, VALUE_UINT), argument->value.natural);
        break;
    case GPUZONE_DOUBLE_:
        head.end = put_double(put_uint(out, VALUE_DOUBLE), argument->value.real);
        break;
    case GPUZONE_POINTER_:
        head.end = put_uint(put_uint(out, VALUE_POINTER), (uintptr_t)argument->value.pointer);
        break;
    default:
        head.end = put_uint(out, VALUE_TEXT);
        string_add(record, &head, argument);
        return;
    }
    head_add(record, &head, 0);
}

static void attribute_add(struct event_record *record, const gpuzone_attribute *attribute)
{
    if (attribute->type <= GPUZONE_STRING_) {
        argument_add(record, attribute);
    } else if (attribute->type == GPUZONE_NAME_ || attribute->type == GPUZONE_TEXT_) {
        struct head head = {.type =
                                attribute->type == GPUZONE_NAME_ ? ATTRIBUTE_NAME : ATTRIBUTE_TEXT};
        head.end = head.bytes;
        string_add(record, &head, attribute);
    } else if (attribute->type == GPUZONE_COLOR_) {
        number_add(record, ATTRIBUTE_COLOR, color_field(attribute->value.natural));
    } else if (attribute->type == GPUZONE_FLOW_) {
        number_add(record, ATTRIBUTE_FLOW, attribute->value.natural);
    } else if (attribute->type == GPUZONE_FLOW_END_) {
        number_add(record, ATTRIBUTE_FLOW_END, attribute->value.natural);
    } else {
        /* Picked out by attributes_read(), or from a newer header than this library's. */
        argument_check(attribute->type <= GPUZONE_STACK_);
    }
}

static void stack_add(struct event_record *record, const struct call_stack *stack)
{
    void *const *addresses = stack->addresses + stack->first;
    size_t size = 0;
    for (size_t i = 0; i < stack->count; i++) {
        uint8_t bytes[VARINT_MAX];
        size += (size_t)(put_uint(bytes, (uintptr_t)addresses[i]) - bytes);
    }
    event_add(record, ATTRIBUTE_STACK);
    event_add(record, size);
    for (size_t i = 0; i < stack->count; i++)
        event_add(record, (uintptr_t)addresses[i]);
}

void attributes_add_place(struct event_record *record, const struct attributes *attributes)
{
    if (attributes->track)
        number_add(record, ATTRIBUTE_TRACK, attributes->track);
    if (attributes->has_time)
        number_add(record, ATTRIBUTE_TIME, (uint64_t)attributes->time_ns);
    if (attributes->category)
        number_add(record, ATTRIBUTE_CATEGORY, attributes->category);
}

void attributes_add(struct event_record *record, const struct attributes *attributes)
{
    attributes_add_place(record, attributes);
    int core = attributes->wants_core ? os_core() : -1;
    if (core >= 0)
        number_add(record, attributes->core_type, (uint64_t)core);
    if (attributes->stack.count)
        stack_add(record, &attributes->stack);
    for (size_t i = 0; i < attributes->count; i++)
        attribute_add(record, &attributes->list[i]);
}
