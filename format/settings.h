/* The values of the GPUZONE_ variables. The command checks them as the recorder will read them. */
#ifndef GPUZONE_FORMAT_SETTINGS_H
#define GPUZONE_FORMAT_SETTINGS_H

#include "format/quantity.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum detail { DETAIL_SUBMIT, DETAIL_PASS, DETAIL_DRAW };

/* Frames count from 1, and both ends are included. */
struct frame_range {
    uint64_t first;
    uint64_t last;
};

#define DETAIL_FORMS "submit, pass or draw"
#define FRAME_RANGE_FORMS "A, A-B or A-, counting from 1"
#define SWITCH_FORMS "1 or 0"

/* Each parser leaves its result alone if it returns false. */

static inline bool detail_parse(const char *text, enum detail *detail)
{
    static const char *const names[] = {"submit", "pass", "draw"};
    for (enum detail each = DETAIL_SUBMIT; each <= DETAIL_DRAW; each++) {
        if (unit_matches(text, names[each])) {
            *detail = each;
            return true;
        }
    }
    return false;
}

static inline bool switch_parse(const char *text, bool *on)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return false;
    *on = text[0] == '1';
    return true;
}

static inline bool frame_range_parse(const char *text, struct frame_range *range)
{
    uint64_t first = whole_number_parse(&text);
    uint64_t last = first;
    if (*text == '-')
        last = *++text ? whole_number_parse(&text) : UINT64_MAX;
    if (*text || first == 0 || last < first)
        return false;
    *range = (struct frame_range){first, last};
    return true;
}

/* A duration or a size; the other is 0. */
struct keep {
    int64_t ns;
    uint64_t bytes;
};

#define MIN_TRACE_SIZE ((uint64_t)1 << 20)
#define SIZE_FORMS "a size of 1M or more, such as 64M, 64MiB or 1.5GB"
#define TIME_FORMS "a time with its unit, such as 200us, 16.6ms, 10s or 2min"
#define DURATION_FORMS "a time above 0 with its unit, such as 200us, 16.6ms, 10s or 2min"
#define KEEP_FOR_HITCHES_NS INT64_C(10000000000) /* if only GPUZONE_ON_HITCH is given */
#define KEEP_FORMS "a time such as 10s or 2min, or a size of 1M or more such as 64M"
#define COUNT_FORMS "a whole number from 1"

static inline bool size_parse(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},       {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10}, {"KB", 1e3},
        {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},   {"GiB", 0x1p30},
        {"GB", 1e9},   {"T", 0x1p40},   {"TiB", 0x1p40}, {"TB", 1e12},    {NULL, 0}};
    return quantity_parse(text, units, MIN_TRACE_SIZE, bytes);
}

/* Only 0 needs no unit. */
static inline bool time_parse(const char *text, int64_t *ns)
{
    uint64_t parsed = 0;
    if (strcmp(text, "0") != 0 && !quantity_parse(text, time_units, 0, &parsed))
        return false;
    *ns = (int64_t)parsed;
    return true;
}

static inline bool duration_parse(const char *text, int64_t *ns)
{
    int64_t parsed = 0;
    if (!time_parse(text, &parsed) || parsed == 0)
        return false;
    *ns = parsed;
    return true;
}

/* "10m" could be minutes or megabytes, so it is refused. */
static inline bool keep_parse(const char *text, struct keep *keep)
{
    struct keep parsed = {0, 0};
    size_t size = strlen(text);
    if ((size > 0 && text[size - 1] == 'm') ||
        !(duration_parse(text, &parsed.ns) || size_parse(text, &parsed.bytes)))
        return false;
    *keep = parsed;
    return true;
}

static inline bool count_parse(const char *text, uint64_t *count)
{
    uint64_t number = whole_number_parse(&text);
    if (*text || number == 0)
        return false;
    *count = number;
    return true;
}

#define SAMPLE_RATE_FORMS "a rate from 10 to 10000 Hz, such as 1000 or 2kHz, or 0 for none"

static inline bool sample_rate_parse(const char *text, unsigned *hz)
{
    static const struct unit units[] = {{"", 1}, {"Hz", 1}, {"k", 1e3}, {"kHz", 1e3}, {NULL, 0}};
    uint64_t rate = 0;
    if (strcmp(text, "0") != 0 && (!quantity_parse(text, units, 10, &rate) || rate > 10000))
        return false;
    *hz = (unsigned)rate;
    return true;
}

#define VARIABLE_PREFIX "GPUZONE_"

static const char *const variable_names[] = {
    "API",          "CATEGORIES", "DETAIL",          "DISABLE", "FRAMES",
    "KEEP",         "MAX_SIZE",   "MAX_SNAPSHOTS",   "NAME",    "NO_DISPLAY_TIMING",
    "NO_GPU_STATE", "ON_HITCH",   "OUTPUT",          "PAUSED",  "PIPELINE_STATS",
    "SAMPLE",       "SHADERS",    "SNAPSHOT_OUTPUT", "VIEW"};

/* For an entry "NAME=value" of the environment: whether it looks like ours and is not. */
static inline bool variable_is_mistyped(const char *entry)
{
    /* Those of the tests, and those by which CMake finds a package. */
    static const char *const others[] = {"TEST_", "ROOT=", "DIR="};
    if (strncmp(entry, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
        return false;
    const char *name = entry + strlen(VARIABLE_PREFIX);
    for (size_t i = 0; i < sizeof variable_names / sizeof *variable_names; i++) {
        const size_t size = strlen(variable_names[i]);
        if (strncmp(name, variable_names[i], size) == 0 && name[size] == '=')
            return false;
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (strncmp(name, others[i], strlen(others[i])) == 0)
            return false;
    }
    return true;
}

#endif
