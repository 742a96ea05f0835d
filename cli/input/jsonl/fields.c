/* Reads and checks the fields of one line of JSON Lines. */
#include "cli/input/jsonl/fields.h"

#include "trace/limits.h"

#include <math.h>

#define WHOLE_NUMBER "a whole number that is not negative"
#define NANOSECONDS "a number of nanoseconds from 0 to 2^61"

void jsonl_fields_free(struct jsonl_fields *fields)
{
    map_clear(&fields->texts);
    free(fields->arguments.items);
    free(fields->flows.items);
}

void line_reject(struct jsonl_line line, const char *key, const char *expected)
{
    if (line.fields->bad_key)
        return;
    line.fields->bad_key = key;
    line.fields->expected = expected;
}

static yajl_val any_field(struct jsonl_line line, const char *key)
{
    for (size_t i = 0; i < line.object->u.object.len; i++) {
        const char *other = line.object->u.object.keys[i];
        if (other[0] == key[0] && strcmp(other, key) == 0)
            return line.object->u.object.values[i];
    }
    return NULL;
}

bool line_has(struct jsonl_line line, const char *key)
{
    return any_field(line, key);
}

/* NULL if it is missing or of another type. */
static yajl_val typed_field(struct jsonl_line line, const char *key, yajl_type type)
{
    yajl_val value = any_field(line, key);
    if (!value || value->type == type)
        return value;
    line_reject(line, key,
                type == yajl_t_string   ? "a string"
                : type == yajl_t_number ? "a number"
                : type == yajl_t_array  ? "an array"
                                        : "an object");
    return NULL;
}

const char *line_brief_text(struct jsonl_line line, const char *key, const char *otherwise)
{
    yajl_val value = typed_field(line, key, yajl_t_string);
    if (!value && !otherwise)
        line_reject(line, key, "a string");
    return value ? value->u.string : otherwise ? otherwise : "";
}

const char *line_text(struct jsonl_line line, const char *key, const char *otherwise)
{
    const char *text = line_brief_text(line, key, otherwise);
    return text[0] ? text_keep(&line.fields->texts, text) : "";
}

unsigned line_choice(struct jsonl_line line, const char *key, const char *otherwise,
                     const char *const *words)
{
    const char *text = line_brief_text(line, key, otherwise);
    for (unsigned i = 0; words[i]; i++)
        if (strcmp(text, words[i]) == 0)
            return i;
    line_reject(line, key, "one of the words that convert writes there");
    return 0;
}

bool line_flag(struct jsonl_line line, const char *key, bool otherwise)
{
    yajl_val value = any_field(line, key);
    if (value && value->type != yajl_t_true && value->type != yajl_t_false)
        line_reject(line, key, "true or false");
    return value ? value->type == yajl_t_true : otherwise;
}

/* Some tools write whole numbers with a point or an exponent, and round the largest up to 2^64. */
static bool parse_whole(yajl_val value, bool may_have_fraction, uint64_t *whole)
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

static uint64_t whole_up_to(struct jsonl_line line, const char *key, uint64_t most,
                            const char *expected, uint64_t otherwise)
{
    yajl_val value = any_field(line, key);
    uint64_t whole = otherwise;
    if (!value || (parse_whole(value, most == MAX_NS, &whole) && whole <= most))
        return whole;
    line_reject(line, key, expected);
    return 0;
}

uint64_t line_whole(struct jsonl_line line, const char *key, uint64_t otherwise)
{
    return whole_up_to(line, key, UINT64_MAX, WHOLE_NUMBER, otherwise);
}

uint32_t line_id(struct jsonl_line line, const char *key, uint32_t otherwise)
{
    return (uint32_t)whole_up_to(line, key, UINT32_MAX, "a whole number from 0 to 4294967295",
                                 otherwise);
}

int32_t line_core(struct jsonl_line line, const char *key)
{
    return line_has(line, key) ? (int32_t)whole_up_to(line, key, INT32_MAX, "a core's number", 0)
                               : TRACE_NO_CORE;
}

int32_t line_color(struct jsonl_line line, const char *key)
{
    if (!line_has(line, key))
        return TRACE_NO_COLOR;
    const char *text = line_brief_text(line, key, "");
    if (text[0] == '#' && strspn(text + 1, "0123456789abcdefABCDEF") == 6 && !text[7])
        return (int32_t)strtol(text + 1, NULL, 16);
    line_reject(line, key, "a string such as #ff8800");
    return TRACE_NO_COLOR;
}

int64_t line_time(struct jsonl_line line, const char *key, int64_t otherwise)
{
    return (int64_t)whole_up_to(line, key, MAX_NS, NANOSECONDS, (uint64_t)otherwise);
}

int64_t line_needed_time(struct jsonl_line line, const char *key)
{
    const int64_t ns = line_time(line, key, -1);
    if (ns < 0)
        line_reject(line, key, NANOSECONDS);
    return most_of(ns, 0);
}

const struct yajl_val_s *line_number(struct jsonl_line line, const char *key)
{
    static const struct yajl_val_s zero = {.type = yajl_t_number};
    yajl_val value = typed_field(line, key, yajl_t_number);
    if (value && isfinite(value->u.number.d))
        return value;
    line_reject(line, key, "a finite number");
    return &zero;
}

/* JSON does not tell a pointer from a string, nor 2.0 from 2. */
static bool parse_argument(yajl_val value, struct trace_argument *argument)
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
               parse_whole(value, false, &argument->unsigned_value)) {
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

size_t line_arguments(struct jsonl_line line, const struct trace_argument **arguments)
{
    struct jsonl_fields *fields = line.fields;
    yajl_val object = typed_field(line, "args", yajl_t_object);
    const size_t count = object ? object->u.object.len : 0;
    for (size_t i = 0; i < count; i++) {
        struct trace_argument *argument = ARRAY_AT(fields->arguments, i);
        argument->key = text_keep(&fields->texts, object->u.object.keys[i]);
        if (!parse_argument(object->u.object.values[i], argument))
            line_reject(line, "args", "an object of numbers, strings and booleans");
    }
    *arguments = fields->arguments.items;
    return count;
}

static size_t append_flows(struct jsonl_line line, const char *key)
{
    yajl_val array = typed_field(line, key, yajl_t_array);
    const size_t count = array ? array->u.array.len : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = 0;
        if (!parse_whole(array->u.array.values[i], false, &id) || id == 0 || id >> 53)
            line_reject(line, key, "an array of whole numbers between 0 and 2^53");
        ARRAY_APPEND(line.fields->flows, id);
    }
    return count;
}

struct trace_flows line_flows(struct jsonl_line line)
{
    line.fields->flows.count = 0;
    const size_t outgoing = append_flows(line, "flows_out");
    const size_t incoming = append_flows(line, "flows_in");
    const uint64_t *ids = line.fields->flows.items;
    return (struct trace_flows){ids, incoming ? ids + outgoing : NULL, outgoing, incoming};
}

size_t line_object_count(struct jsonl_line line, const char *key)
{
    yajl_val array = typed_field(line, key, yajl_t_array);
    const size_t count = array ? array->u.array.len : 0;
    for (size_t i = 0; i < count; i++) {
        if (array->u.array.values[i]->type != yajl_t_object) {
            line_reject(line, key, "an array of objects");
            return 0;
        }
    }
    return count;
}

struct jsonl_line line_object_at(struct jsonl_line line, const char *key, size_t index)
{
    line.object = any_field(line, key)->u.array.values[index];
    return line;
}
