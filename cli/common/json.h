/* Writes JSON objects, one after another, by yajl. A NULL key is for an item of an array. */
#ifndef GPUZONE_CLI_COMMON_JSON_H
#define GPUZONE_CLI_COMMON_JSON_H

#include "cli/common/output.h"
#include "trace/events.h"

#include <yajl/yajl_gen.h>

struct json {
    yajl_gen generator;
    struct output *output;
};

void json_open(struct json *json, struct output *output);
void json_close(struct json *json);

/* Writes the separator after a whole top-level object. False once the output has failed. */
bool json_separate(struct json *json, const char *separator);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_string(struct json *json, const char *key, const char *value);
void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_uint(struct json *json, const char *key, uint64_t value);
void json_int(struct json *json, const char *key, int64_t value);
/* value / 1000, exactly: with three decimals. */
void json_thousandths(struct json *json, const char *key, int64_t value);
/* JSON has no NaN or infinity, so those become strings. */
void json_double(struct json *json, const char *key, double value);
/* A string in hex: many readers of JSON would round a number that large. */
void json_address(struct json *json, const char *key, uint64_t address);

/* Writes each argument as a member of the open object. */
void json_arguments(struct json *json, const struct trace_argument *arguments, size_t count);
/* The same for `file`, `function` and `line`, if the site has them. */
void json_location(struct json *json, const struct trace_site *site);

#endif
