/* Checking and writing attributes: call stacks with their modules, wide strings, and the rest. */
#include "cpu/api/attributes.h"

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/sandbox.h"
#include "cpu/session_state.h"
#include "cpu/stream.h"
#include "format/hash.h"
#include "os/stacks.h"

#define REPLACEMENT_CHARACTER 0xfffdu
#define UTF8_MAX 4

#define BUILD_ID_MAX_SIZE 64u
#define REMEMBERED_MAX 128u /* modules past these are merely defined again */

/* A module is defined when a call stack first has a frame in it, and again if another has taken
 * its addresses meanwhile. Under the definitions' lock. */
static struct {
    uint32_t recording;
    unsigned added;
    struct defined_module {
        uintptr_t start, end;
        uint64_t hash;
    } list[REMEMBERED_MAX];
} modules;

static uint32_t build_id_name(const struct os_module *module)
{
    static const char digits[] = "0123456789abcdef";
    char text[2 * BUILD_ID_MAX_SIZE + 1] = "";
    for (size_t i = 0; i < module->build_id_size && i < BUILD_ID_MAX_SIZE; i++) {
        text[2 * i] = digits[module->build_id[i] >> 4];
        text[2 * i + 1] = digits[module->build_id[i] & 15];
    }
    return *text ? name_id(text) : 0;
}

/* With the lock. Forgets the modules that were where this one is. */
static bool module_is_defined(const struct defined_module *module)
{
    if (modules.recording != session_recording_number())
        modules.added = 0;
    modules.recording = session_recording_number();
    for (unsigned i = 0; i < modules.added && i < REMEMBERED_MAX; i++) {
        struct defined_module *each = &modules.list[i];
        if (each->start == module->start && each->hash == module->hash)
            return true;
        if (each->start < module->end && module->start < each->end)
            *each = (struct defined_module){0};
    }
    return false;
}

/* Not inlined, so that the path takes room on the stack only when it is needed. */
static __attribute__((noinline)) void module_write(const struct os_module *module)
{
    char path[OS_PATH_SIZE];
    os_module_path(module, sandbox_allows_any_call(), path);
    FIELDS_ENCODE(fields, module_record, .start = module->start, .size = module->size,
                  .bias = module->bias, .path = name_id(path), .build_id = build_id_name(module));
    definitions_write(RECORD_MODULE, clock_ticks(), fields.bytes, fields.size);
}

/* Threads that race here each write the module, so that neither's stack comes before it. */
static void module_define(const struct os_module *module)
{
    uint64_t hash = hash_bytes(module->size, module->name, strlen(module->name));
    if (module->build_id_size)
        hash = hash_bytes(hash, module->build_id, module->build_id_size);
    const struct defined_module defined = {module->start, module->start + module->size, hash};
    definitions_lock();
    const uint32_t recording = session_recording_number();
    const bool is_defined = module_is_defined(&defined);
    definitions_unlock();
    if (is_defined)
        return;
    module_write(module);
    definitions_lock();
    if (!module_is_defined(&defined) && recording == modules.recording)
        modules.list[modules.added++ % REMEMBERED_MAX] = defined;
    definitions_unlock();
}

static void modules_define(void *const *addresses, size_t count)
{
    struct os_module module = {0};
    for (size_t i = 0; i < count; i++) {
        if ((uintptr_t)addresses[i] - module.start >= module.size &&
            os_module_find(addresses[i], &module))
            module_define(&module);
    }
}

/* Takes the stack from the return address `caller` outwards. */
static void call_stack_take(struct call_stack *stack, uint64_t depth, const void *caller)
{
    size_t wanted = depth < STACK_MAX_DEPTH ? (size_t)depth : STACK_MAX_DEPTH;
    size_t found = os_call_stack(stack->addresses, OWN_FRAMES_MAX + wanted);
    size_t first = 0;
    while (first < found && stack->addresses[first] != caller)
        first++;
    if (first == found) {
        /* The stack could not be unwound, but this much of it is known. */
        first = 0;
        found = 1;
        stack->addresses[0] = (void *)caller;
    }
    stack->first = first;
    stack->count = found - first < wanted ? found - first : wanted;
    modules_define(stack->addresses + first, stack->count);
}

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

static bool is_character(uint32_t code)
{
    return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

/* Not wcrtomb(), whose result depends on the program's locale. */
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

static void wide_add(struct event_record *record, const struct record_attribute *head,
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
    event_add_attribute(record, head, size);
    for (size_t next = 0; next < count;)
        record->end = put_utf8(event_room(record, UTF8_MAX), wide_next(string, &next));
}

static void string_add(struct event_record *record, const struct record_attribute *head,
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
    event_add_attribute(record, head, size);
    event_add_bytes(record, string->value.pointer, size);
}

CODEC_INLINE void number_add(struct event_record *record, enum attribute_type type, uint64_t number)
{
    event_add_attribute(record, &(struct record_attribute){.type = type, .number = number}, 0);
}

static void argument_add(struct event_record *record, const gpuzone_attribute *argument)
{
    if (!argument_check(argument->key))
        return;
    const struct argument_record fields = {name_id(argument->key), argument_value(argument)};
    if (fields.value.type == VALUE_TEXT)
        string_add(record,
                   &(struct record_attribute){.type = ATTRIBUTE_ARGUMENT, .argument = fields},
                   argument);
    else
        event_add_attribute(
            record, &(struct record_attribute){.type = ATTRIBUTE_ARGUMENT, .argument = fields}, 0);
}

static void attribute_add(struct event_record *record, const gpuzone_attribute *attribute)
{
    static const struct record_attribute name = {.type = ATTRIBUTE_NAME},
                                         text = {.type = ATTRIBUTE_TEXT};
    if (attribute->type <= GPUZONE_STRING_)
        argument_add(record, attribute);
    else if (attribute->type == GPUZONE_NAME_ || attribute->type == GPUZONE_TEXT_)
        string_add(record, attribute->type == GPUZONE_NAME_ ? &name : &text, attribute);
    else if (attribute->type == GPUZONE_COLOR_)
        number_add(record, ATTRIBUTE_COLOR, color_field(attribute->value.natural));
    else if (attribute->type == GPUZONE_FLOW_)
        number_add(record, ATTRIBUTE_FLOW, attribute->value.natural);
    else if (attribute->type == GPUZONE_FLOW_END_)
        number_add(record, ATTRIBUTE_FLOW_END, attribute->value.natural);
    else /* attributes_read() has picked it out, or it is from a newer header than this library's */
        argument_check(attribute->type <= GPUZONE_STACK_);
}

static void stack_add(struct event_record *record, const struct call_stack *stack)
{
    void *const *addresses = stack->addresses + stack->first;
    size_t size = 0;
    for (size_t i = 0; i < stack->count; i++) {
        FIELDS_ENCODE(fields, stack_address, (uintptr_t)addresses[i]);
        size += fields.size;
    }
    event_add_attribute(record, &(struct record_attribute){.type = ATTRIBUTE_STACK}, size);
    for (size_t i = 0; i < stack->count; i++)
        EVENT_ADD(record, stack_address, (uintptr_t)addresses[i]);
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
