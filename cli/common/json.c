/* Writes JSON objects, one after another, by yajl. */
#include "cli/common/json.h"

#include "cli/common/messages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FLUSH_SIZE = 64 * 1024 };

void json_open(struct json *json, struct output *output)
{
    *json = (struct json){allocated(yajl_gen_alloc(NULL)), output};
}

static void flush_from(struct json *json, size_t least_size)
{
    const unsigned char *text = NULL;
    size_t size = 0;
    yajl_gen_get_buf(json->generator, &text, &size);
    if (size < least_size)
        return;
    output_write(json->output, text, size);
    yajl_gen_clear(json->generator);
}

void json_close(struct json *json)
{
    flush_from(json, 1);
    yajl_gen_free(json->generator);
}

bool json_separate(struct json *json, const char *separator)
{
    yajl_gen_reset(json->generator, separator);
    flush_from(json, FLUSH_SIZE);
    return !json->output->error;
}

static void put_string(struct json *json, const char *text)
{
    if (text)
        yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

void json_begin_object(struct json *json, const char *key)
{
    put_string(json, key);
    yajl_gen_map_open(json->generator);
}

void json_end_object(struct json *json)
{
    yajl_gen_map_close(json->generator);
}

void json_begin_array(struct json *json, const char *key)
{
    put_string(json, key);
    yajl_gen_array_open(json->generator);
}

void json_end_array(struct json *json)
{
    yajl_gen_array_close(json->generator);
}

void json_string(struct json *json, const char *key, const char *value)
{
    put_string(json, key);
    put_string(json, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
    put_string(json, key);
    yajl_gen_bool(json->generator, value);
}

/* yajl's own numbers are neither unsigned nor fixed-point, and cost a sprintf each. */
static void put_decimal(struct json *json, const char *key, bool negative, uint64_t magnitude,
                        int decimals)
{
    char text[24];
    char *end = text + sizeof text;
    char *first = end;
    for (int place = -decimals; magnitude || place <= 0; place++, magnitude /= 10) {
        if (place == 0 && decimals)
            *--first = '.';
        *--first = (char)('0' + magnitude % 10);
    }
    if (negative)
        *--first = '-';
    put_string(json, key);
    yajl_gen_number(json->generator, first, (size_t)(end - first));
}

static uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
    put_decimal(json, key, false, value, 0);
}

void json_int(struct json *json, const char *key, int64_t value)
{
    put_decimal(json, key, value < 0, magnitude_of(value), 0);
}

void json_thousandths(struct json *json, const char *key, int64_t value)
{
    put_decimal(json, key, value < 0, magnitude_of(value), 3);
}

void json_double(struct json *json, const char *key, double value)
{
    put_string(json, key);
    if (!isfinite(value)) {
        put_string(json, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
    }
    const struct number_text number = double_text(value);
    yajl_gen_number(json->generator, number.text, strlen(number.text));
}

void json_null(struct json *json, const char *key)
{
    put_string(json, key);
    yajl_gen_null(json->generator);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
    char text[sizeof "0x" + 16];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    json_string(json, key, text);
}

void json_arguments(struct json *json, const struct trace_argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct trace_argument *argument = &arguments[i];
        switch (argument->type) {
        case TRACE_UINT:
            json_uint(json, argument->key, argument->unsigned_value);
            break;
        case TRACE_INT:
            json_int(json, argument->key, argument->signed_value);
            break;
        case TRACE_DOUBLE:
            json_double(json, argument->key, argument->double_value);
            break;
        case TRACE_STRING:
            json_string(json, argument->key, argument->string_value);
            break;
        case TRACE_BOOL:
            json_bool(json, argument->key, argument->unsigned_value != 0);
            break;
        case TRACE_POINTER:
            json_address(json, argument->key, argument->unsigned_value);
            break;
        }
    }
}

void json_location(struct json *json, const struct trace_site *site)
{
    if (!site->file[0])
        return;
    json_string(json, "file", site->file);
    json_string(json, "function", site->function);
    json_uint(json, "line", site->line);
}
