/* Checks a command's JSON as a script would: with jq. */
#ifndef TESTS_ANALYSIS_QUERY_H
#define TESTS_ANALYSIS_QUERY_H

#include "tests/cli/files.h"

#include <string.h>

#define MS 1000000LL

/* The command must have succeeded. Write ' for " in both strings. */
static inline void assert_query(struct outcome outcome, const char *query, const char *expected)
{
    assert_status(&outcome, 0);
    const char *path = scratch_path("answer.json");
    file_write(path, outcome.out, outcome.out_size);
    char *both = test_keep(strdup(test_format("%s\n%s\n", query, expected)));
    for (char *quote = both; (quote = strchr(quote, '\''));)
        *quote = '"';
    both[strlen(query)] = '\0';
    struct outcome result = run_program("jq", "-c", both, path);
    if (strcmp(result.out, both + strlen(query) + 1) != 0)
        test_fail("%s gave %s%s, not %s, in %s", query, result.out, result.err, expected,
                  outcome.out);
}

static inline const char *as_json_lines(const char *trace)
{
    const char *path = scratch_path("trace.jsonl");
    struct outcome outcome = run_gpuzone("convert", trace, "-o", path);
    assert_status(&outcome, 0);
    return path;
}

/* A file of JSON Lines, written with ' for ". */
static inline const char *file_of_lines(const char *text)
{
    char *lines = test_keep(strdup(text));
    for (char *quote = lines; (quote = strchr(quote, '\''));)
        *quote = '"';
    const char *path = scratch_path("lines.jsonl");
    file_write(path, lines, strlen(lines));
    return path;
}

#endif
