/* Reads and checks the fields of one line of JSON Lines. */
#include "cli/input/jsonl/fields.h"

#include "trace/limits.h"

#include <stdlib.h>
#include <string.h>

#define WHOLE_NUMBER "a whole number that is not negative"
#define NANOSECONDS "a number of nanoseconds from 0 to 2^61"

void reject_field(struct line line, const char *key, const char *expected)
{
    if (line.events->bad_field)
        return;
    line.events->bad_field = key;
    line.events->expected = expected;
}

static yajl_val any_field(struct line line, const char *key)
{
    for (size_t i = 0; i < line.object->u.object.len; i++) {
        const char *other = line.object->u.object.keys[i];
        if (other[0] == key[0] && strcmp(other, key) == 0)
            return line.object->u.object.values[i];
    }
    return NULL;
}

bool has_field(struct line line, const char *key)
{
    return any_field(line, key);
}

yajl_val field(struct line line, const char *key, yajl_type type)
{
    yajl_val value = any_field(line, key);
    if (!value || value->type == type)
        return value;
    reject_field(line, key,
                 type == yajl_t_string   ? "a string"
                 : type == yajl_t_number ? "a number"
                 : type == yajl_t_array  ? "an array"
                                         : "an object");
    return NULL;
}

const char *text_or(struct line line, const char *key, const char *otherwise)
{
    yajl_val value = field(line, key, yajl_t_string);
    if (!value && !otherwise)
        reject_field(line, key, "a string");
    return value ? value->u.string : otherwise ? otherwise : "";
}

const char *kept_text(struct line line, const char *key, const char *otherwise)
{
    const char *text = text_or(line, key, otherwise);
    return text[0] ? dictionary_keep(&line.events->texts, text) : "";
}

unsigned choice_or(struct line line, const char *key, const char *const *choices,
                   const char *otherwise)
{
    const char *text = text_or(line, key, otherwise);
    for (unsigned i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    reject_field(line, key, "one of the words that convert writes there");
    return 0;
}

bool flag_or(struct line line, const char *key, bool otherwise)
{
    yajl_val value = any_field(line, key);
    if (value && value->type != yajl_t_true && value->type != yajl_t_false)
        reject_field(line, key, "true or false");
    return value ? value->type == yajl_t_true : otherwise;
}

/* Some tools write whole numbers with a point or an exponent, and round the largest up to 2^64. */
static bool get_whole(yajl_val value, bool may_have_fraction, uint64_t *whole)
{
    if (value->type != yajl_t_number || !(value->u.number.d >= 0 && value->u.number.d <= 0x1p64))
        return false;
    const double real = value->u.number.d;
    char *rest = NULL;
    *whole = strtoull(value->u.number.r, &rest, 10);
    if (!*rest)
        return true;
    *whole = real < 0x1p64 ? (uint64_t)real : UINT64_MAX;
    return may_have_fraction || (double)*whole == real;
}

static uint64_t whole_up_to(struct line line, const char *key, uint64_t most, const char *expected,
                            uint64_t otherwise)
{
    yajl_val value = any_field(line, key);
    uint64_t whole = otherwise;
    if (!value || (get_whole(value, most == MAX_NS, &whole) && whole <= most))
        return whole;
    reject_field(line, key, expected);
    return 0;
}

uint64_t whole_or(struct line line, const char *key, uint64_t otherwise)
{
    return whole_up_to(line, key, UINT64_MAX, WHOLE_NUMBER, otherwise);
}

uint32_t id_of(struct line line, const char *key)
{
    return (uint32_t)whole_up_to(line, key, UINT32_MAX, "a whole number from 0 to 4294967295", 0);
}

int32_t core_of(struct line line, const char *key)
{
    return has_field(line, key) ? (int32_t)whole_up_to(line, key, INT32_MAX, "a core's number", 0)
                                : TRACE_NO_CORE;
}

int32_t color_field(struct line line)
{
    if (!has_field(line, "color"))
        return TRACE_NO_COLOR;
    const char *text = text_or(line, "color", "");
    if (text[0] == '#' && strspn(text + 1, "0123456789abcdefABCDEF") == 6 && !text[7])
        return (int32_t)strtol(text + 1, NULL, 16);
    reject_field(line, "color", "a string such as #ff8800");
    return TRACE_NO_COLOR;
}

int64_t time_or(struct line line, const char *key, int64_t otherwise)
{
    return (int64_t)whole_up_to(line, key, MAX_NS, NANOSECONDS, (uint64_t)otherwise);
}

int64_t time_of(struct line line, const char *key)
{
    if (!has_field(line, key))
        reject_field(line, key, NANOSECONDS);
    return time_or(line, key, 0);
}

/* JSON does not tell a pointer from a string, nor 2.0 from 2. */
static bool get_argument(yajl_val value, struct trace_argument *argument)
{
    if (value->type == yajl_t_string) {
        argument->type = TRACE_STRING;
        argument->string_value = value->u.string;
    } else if (value->type == yajl_t_true || value->type == yajl_t_false) {
        argument->type = TRACE_BOOL;
        argument->unsigned_value = value->type == yajl_t_true;
    } else if (value->type != yajl_t_number) {
        return false;
    } else if (!strpbrk(value->u.number.r, ".eE") &&
               get_whole(value, false, &argument->unsigned_value)) {
        argument->type = TRACE_UINT;
    } else if (YAJL_IS_INTEGER(value)) {
        argument->type = TRACE_INT;
        argument->signed_value = value->u.number.i;
    } else {
        argument->type = TRACE_DOUBLE;
        argument->double_value = value->u.number.d;
    }
    return true;
}

size_t arguments_of(struct line line, const struct trace_argument **arguments)
{
    struct json_events *events = line.events;
    yajl_val object = field(line, "args", yajl_t_object);
    const size_t count = object ? object->u.object.len : 0;
    for (size_t i = 0; i < count; i++) {
        struct trace_argument *argument = ARRAY_AT(events->arguments, i);
        argument->key = dictionary_keep(&events->texts, object->u.object.keys[i]);
        if (!get_argument(object->u.object.values[i], argument))
            reject_field(line, "args", "an object of numbers, strings and booleans");
    }
    *arguments = events->arguments.items;
    return count;
}

static size_t append_flows(struct line line, const char *key)
{
    yajl_val array = field(line, key, yajl_t_array);
    const size_t count = array ? array->u.array.len : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = 0;
        if (!get_whole(array->u.array.values[i], false, &id) || id == 0 || id >> 53)
            reject_field(line, key, "an array of whole numbers between 0 and 2^53");
        ARRAY_APPEND(line.events->flows, id);
    }
    return count;
}

struct trace_flows flows_of(struct line line)
{
    line.events->flows.count = 0;
    const size_t outgoing = append_flows(line, "flows_out");
    const size_t incoming = append_flows(line, "flows_in");
    const uint64_t *ids = line.events->flows.items;
    return (struct trace_flows){ids, incoming ? ids + outgoing : NULL, outgoing, incoming};
}

size_t object_count(struct line line, const char *key)
{
    yajl_val array = field(line, key, yajl_t_array);
    const size_t count = array ? array->u.array.len : 0;
    for (size_t i = 0; i < count; i++) {
        if (array->u.array.values[i]->type != yajl_t_object) {
            reject_field(line, key, "an array of objects");
            return 0;
        }
    }
    return count;
}

struct line object_at(struct line line, const char *key, size_t index)
{
    line.object = any_field(line, key)->u.array.values[index];
    return line;
}
