/* Traces that were written once and never change, each beside the JSON Lines that it must give for
 * good. A new type of record or event needs a further trace in frozen/. */
#include "tests/support/timeline.h"
#include "tests/trace/transcript.h"

#include "trace/scan.h"

#include <glob.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static glob_t traces;

static struct timeline expected_of(const char *trace)
{
    const int stem = (int)(strlen(trace) - strlen(".gpuz"));
    return timeline_read_jsonl(test_format("%.*s.jsonl", stem, trace));
}

/* Equal, but that objects in `found` may have further fields. */
static bool holds(yajl_val found, yajl_val expected)
{
    if (!found || found->type != expected->type)
        return false;
    if (YAJL_IS_STRING(expected))
        return strcmp(found->u.string, expected->u.string) == 0;
    if (YAJL_IS_NUMBER(expected))
        return found->u.number.d == expected->u.number.d;
    bool equal = !YAJL_IS_ARRAY(expected) || found->u.array.len == expected->u.array.len;
    for (size_t i = 0; equal && YAJL_IS_ARRAY(expected) && i < expected->u.array.len; i++)
        equal = holds(found->u.array.values[i], expected->u.array.values[i]);
    for (size_t i = 0; equal && YAJL_IS_OBJECT(expected) && i < expected->u.object.len; i++) {
        const char *key[] = {expected->u.object.keys[i], NULL};
        equal = holds(yajl_tree_get(found, key, yajl_t_any), expected->u.object.values[i]);
    }
    return equal;
}

static void assert_same_events(const char *trace, const struct timeline *expected)
{
    struct timeline found = timeline_load(trace);
    assert_lacks(found.warnings, "is damaged");
    bool *is_taken = test_keep(calloc(found.count + 1, sizeof *is_taken));
    for (size_t line = 0; line < expected->count; line++) {
        size_t i = 0;
        while (i < found.count && (is_taken[i] || !holds(found.events[i], expected->events[line])))
            i++;
        if (i == found.count)
            test_fail("%s no longer gives line %zu of its JSON Lines", trace, line + 1);
        is_taken[i] = true;
        const char *type = event_string(expected->events[line], "type");
        assert_int_equal(timeline_count(&found, .type = type),
                         timeline_count(expected, .type = type));
    }
    timeline_free(&found);
}

TEST(each_trace_and_its_copy_give_the_same_events_as_ever)
{
    for (char **trace = traces.gl_pathv; *trace; trace++) {
        struct timeline expected = expected_of(*trace);
        assert_same_events(*trace, &expected);
        assert_same_events(join(*trace, NULL), &expected);
        timeline_free(&expected);
    }
}

/* The text of a file in the source, from `first` to `last`. */
static const char *passage(const char *path, const char *first, const char *last)
{
    const char *start = strstr(file_read(path_in_source(path), NULL), first);
    const char *end = start ? strstr(start, last) : NULL;
    if (!end)
        test_fail("%s has no \"%s\"", path, first);
    return test_format("%.*s", (int)(end - start), start);
}

/* The pattern's group in its next match, or NULL. */
static const char *next_match(const char **text, const char *pattern)
{
    regex_t regex;
    regmatch_t match[2];
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    const bool matches = regexec(&regex, *text, COUNT_OF(match), match, 0) == 0;
    regfree(&regex);
    if (!matches)
        return NULL;
    const char *group = *text + match[1].rm_so;
    *text += match[0].rm_eo;
    return test_format("%.*s", (int)(match[1].rm_eo - match[1].rm_so), group);
}

struct seen {
    bool types[UINT8_MAX + 1];
    bool encodings[UINT8_MAX + 1];
    bool kinds[UINT8_MAX + 1];
};

static void note_types(struct seen *seen, struct fields in)
{
    while (fields_left(&in) && !in.overrun) {
        const uint64_t head = get_uint(&in);
        const uint64_t type_or_site = head & HEAD_END ? 0 : get_uint(&in);
        if (head & (HEAD_END | HEAD_BEGIN))
            continue;
        if (type_or_site < COUNT_OF(seen->types))
            seen->types[type_or_site] = true;
        get_bytes(&in, get_uint(&in));
    }
    assert_false(in.overrun);
}

static void note_blocks(struct seen *seen, const char *path)
{
    struct trace *trace = trace_scan(path, SCAN_PAYLOADS, NULL, NULL, &(struct trace_error){""});
    assert_non_null(trace);
    struct block_cursor cursor = {0};
    for (struct block block; block_file_next(&trace->file, &cursor, &block);) {
        assert_true(block_file_load(&trace->file, &block));
        seen->encodings[block.header.encoding] = seen->kinds[block.header.kind] = true;
        note_types(seen, records_of(&trace->compression, NULL, &block).in);
    }
    trace_close(trace);
}

static void assert_all_seen(const bool *seen, const char *header, const char *name)
{
    const char *text = passage(header, test_format("enum %s {", name), "\n};");
    size_t count = 0;
    for (const char *value; (value = next_match(&text, "^ +[A-Z_]+ =[ \n]+([0-9]+)")); count++)
        if (!seen[(uint8_t)strtoul(value, NULL, 10)])
            test_fail("no frozen trace has the %s %s", name, value);
    assert_true(count > 1);
}

TEST(every_type_of_record_and_block_is_among_them)
{
    struct seen seen = {0};
    for (char **trace = traces.gl_pathv; *trace; trace++)
        note_blocks(&seen, *trace);
#define RECORD_TYPE(name, number, traits) \
    if (!seen.types[name])                \
        test_fail("no frozen trace has a %s", #name);
#include "format/record_table.h"
    assert_all_seen(seen.encodings, "format/file.h", "block_encoding");
    assert_all_seen(seen.kinds, "format/file.h", "stream_kind");
}

TEST(every_documented_type_of_event_is_among_them)
{
    const char *text = passage("docs/output.md", "| `process` |", "\n\n");
    size_t types = 0;
    for (const char *type; (type = next_match(&text, "^\\| `([a-z_]+)` \\|")); types++) {
        size_t count = 0;
        for (char **trace = traces.gl_pathv; *trace; trace++) {
            struct timeline expected = expected_of(*trace);
            count += timeline_count(&expected, .type = type);
            timeline_free(&expected);
        }
        if (count == 0)
            test_fail("no frozen trace has a %s", type);
    }
    assert_true(types > 1);
}

int main(void)
{
    if (glob(path_in_source("tests/trace/frozen/*.gpuz"), 0, NULL, &traces) != 0)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_trace_and_its_copy_give_the_same_events_as_ever),
        cmocka_unit_test(every_type_of_record_and_block_is_among_them),
        cmocka_unit_test(every_documented_type_of_event_is_among_them),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    globfree(&traces);
    return failures;
}
