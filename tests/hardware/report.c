/* Reads cmocka's usual output. Only a case that it calls OK has passed. */
#include "tests/hardware/report.h"

#include "tests/hardware/base.h"
#include "tests/hardware/results.h"

#include <string.h>

enum { PROGRAM_LIMIT = 6000, MESSAGE_LIMIT = 700, FULL_MESSAGES = 12 };
enum verdict { PASSED, FAILED, SKIPPED, VERDICTS };

static const char *const verdict_names[] = {"passed", "FAILED", "skipped"};
static size_t totals[VERDICTS], not_run;

static const char *ending_of(const struct step *step)
{
    return step->stopped ? step->stopped : text_of("it ended with status %d", step->status);
}

void report_program(struct step *step)
{
    const enum verdict verdict = step->status == 0              ? PASSED
                                 : step->status == EXIT_SKIPPED ? SKIPPED
                                                                : FAILED;
    totals[verdict]++;
    results_add("\n%s: %s (%.0f s)\n", step->name, verdict_names[verdict], step->took_s);
    results_quote(step->output, PROGRAM_LIMIT);
    if (verdict == FAILED)
        results_quote(ending_of(step), MESSAGE_LIMIT);
}

struct test_case {
    const char *name;
    const char *message;
    enum verdict verdict;
};

/* Reads the next case. One that never ended has failed. */
static bool next_case(char **rest, const struct step *step, struct test_case *test)
{
    static const char run[] = "[ RUN      ] ";
    static const char *const ends[] = {"[       OK ] ", "[  FAILED  ] ", "[  SKIPPED ] "};
    const char *line;
    while ((line = strsep(rest, "\n")) && !starts_with(line, run))
        continue;
    if (!line)
        return false;
    *test = (struct test_case){line + strlen(run), "", FAILED};
    while ((line = strsep(rest, "\n"))) {
        for (enum verdict verdict = PASSED; verdict < VERDICTS; verdict++) {
            test->verdict = verdict;
            if (strstr(line, ends[verdict]))
                return true;
        }
        if (!*test->message && (starts_with(line, "failed: ") || starts_with(line, "skipped: ")))
            line = strchr(line, ' ') + 1;
        /* A scenario's notes and the place of test_fail() would crowd out the cause. */
        if (!starts_with(line, "note ") && !strstr(line, "support/test.c:") &&
            strlen(test->message) <= MESSAGE_LIMIT)
            test->message = text_of("%s%s\n", test->message, line);
    }
    test->verdict = FAILED;
    test->message = text_of("%s\n%s", ending_of(step), test->message);
    return true;
}

void report_tests(struct step *step)
{
    size_t counts[VERDICTS] = {0}, messages[VERDICTS] = {0};
    struct test_case test;
    for (char *rest = text_of("%s", step->output); next_case(&rest, step, &test);)
        counts[test.verdict]++;
    const bool is_broken =
        !counts[FAILED] && (step->status != 0 || counts[PASSED] + counts[SKIPPED] == 0);
    counts[FAILED] += is_broken;
    results_add("\n%s: %zu passed, %zu failed, %zu skipped (%.0f s)\n", step->name, counts[PASSED],
                counts[FAILED], counts[SKIPPED], step->took_s);
    if (is_broken)
        results_quote(text_of("FAILED: %s\n%s", ending_of(step), step->output), MESSAGE_LIMIT);

    const char *last_message = "";
    for (char *rest = step->output; next_case(&rest, step, &test);) {
        if (test.verdict == PASSED)
            continue;
        const bool is_repeated = *test.message && strcmp(test.message, last_message) == 0;
        results_add("  %s%s: %s\n", verdict_names[test.verdict], is_repeated ? " likewise" : "",
                    test.name);
        if (!is_repeated)
            results_quote(test.message, messages[test.verdict]++ < FULL_MESSAGES
                                            ? MESSAGE_LIMIT
                                            : MESSAGE_LIMIT / 5);
        last_message = test.message;
    }
    for (size_t i = 0; i < VERDICTS; i++)
        totals[i] += counts[i];
}

void report_not_run(size_t count)
{
    not_run += count;
}

int report_totals(double took_s)
{
    results_add("\nIn all: %zu passed, %zu failed, %zu skipped, %zu parts not run (%.0f s)%s\n",
                totals[PASSED], totals[FAILED], totals[SKIPPED], not_run, took_s,
                steps_were_interrupted() ? "; interrupted" : "");
    return totals[FAILED] || steps_were_interrupted() ? 1 : totals[PASSED] ? 0 : EXIT_SKIPPED;
}
