/* Holds `explain` and `frames` to real runs whose cause is known.
 *
 *     test_oracle              the seeds that CI runs, or with GPUZONE_TEST_LONG=1 over 300
 *     test_oracle FIRST[-LAST] those seeds; it shows every run, and GPUZONE_TEST_KEEP=1 keeps them
 */
#include "tests/oracle/score.h"
#include "tests/programs/x_server.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ATTEMPTS = 3, UNCLEAR_PERCENT = 10, VOID_PERCENT = 33, LEAST_FOR_SHARE = 40 };

#ifdef TEST_SANITIZED
enum { USUAL_SEEDS = 8, LONG_SEEDS = 85 };
#else
enum { USUAL_SEEDS = 24, LONG_SEEDS = 340 };
#endif

static uint64_t first_seed = 1, last_seed;
static bool shows_every_run;

struct tally {
    unsigned runs[GRADE_COUNT];
};

/* How often the right shader was named, and each extra was planted, due in a verdict, and found. */
static unsigned named_shaders;
static struct {
    unsigned planted, due, found;
} extras[EXTRA_COUNT];

static void count_extras(const struct plan *plan, const struct score *score)
{
    named_shaders += score->named_shader;
    for (size_t i = 0; i < EXTRA_COUNT; i++) {
        extras[i].planted += plan->extras[i];
        extras[i].due += score->due[i];
        extras[i].found += score->found[i];
    }
}

static void show(const struct run *run, const struct score *score)
{
    static const char *const grades[] = {"right", "UNCLEAR", "WRONG", "void"};
    printf("seed %" PRIu64 ": %s%s%s\n  plan:    ", run->plan->seed, grades[score->grade],
           score->fault ? ": " : "", score->fault ? score->fault : "");
    plan_print(run->plan, stdout);
    printf("\n  truth:   %s", run->truth_text);
    if (score->verdict)
        printf("  verdict: %s\n", score->verdict);
    if (shows_every_run)
        printf("  ask:     gpuzone explain %s%s%s\n", run->trace,
               step_pattern(run->plan) ? " --step " : "",
               step_pattern(run->plan) ? step_pattern(run->plan) : "");
    fflush(stdout);
}

/* Only a void run is tried again, and a wrong answer is never void. */
static enum grade try_plan(const struct plan *plan, unsigned *repeats)
{
    for (unsigned attempt = 0;; attempt++, ++*repeats) {
        struct run run = run_record(plan, attempt);
        struct score score = score_run(&run);
        bool is_last = score.grade != VOID || attempt == ATTEMPTS - 1;
        if (shows_every_run || (is_last && score.grade != RIGHT))
            show(&run, &score);
        run_free(&run);
        if (is_last && score.grade != VOID)
            count_extras(plan, &score);
        if (is_last)
            return score.grade;
    }
}

static void print_row(const char *name, const struct tally *tallies, size_t count)
{
    printf("%-10s", name);
    for (const struct tally *tally = tallies; tally < tallies + count; tally++) {
        const unsigned *runs = tally->runs;
        printf(" %-12s",
               test_format("%u/%u/%u/%u", runs[RIGHT], runs[UNCLEAR], runs[WRONG], runs[VOID]));
    }
    putchar('\n');
}

static void print_table(struct tally by_cause[CAUSE_COUNT][DRIVER_COUNT])
{
    printf("right/unclear/wrong/void\n%-10s", "");
    for (size_t driver = 0; driver < DRIVER_COUNT; driver++)
        printf(" %-12s", driver_names[driver]);
    putchar('\n');
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        print_row(cause_names[cause], by_cause[cause], DRIVER_COUNT);
}

static void planted_causes_are_found(void **state)
{
    (void)state;
    struct tally by_cause[CAUSE_COUNT][DRIVER_COUNT] = {0}, decidable = {0}, undecidable = {0};
    unsigned repeats = 0;
    for (uint64_t seed = first_seed; seed <= last_seed; seed++) {
        struct plan plan = plan_draw(seed);
        enum grade grade = try_plan(&plan, &repeats);
        by_cause[plan.cause][plan.driver].runs[grade]++;
        (is_undecidable(&plan) ? &undecidable : &decidable)->runs[grade]++;
    }
    print_table(by_cause);
    print_row("decidable", &decidable, 1);
    print_row("the rest", &undecidable, 1);
    printf("The rest is GPU work on llvmpipe, where unclear is right. %u runs were repeated.\n",
           repeats);
    printf("The right shader was named %u times.\nfound/due/planted", named_shaders);
    for (size_t i = 0; i < EXTRA_COUNT; i++)
        printf(" %s %u/%u/%u", extra_names[i], extras[i].found, extras[i].due, extras[i].planted);
    putchar('\n');

    unsigned judged = decidable.runs[RIGHT] + decidable.runs[UNCLEAR] + decidable.runs[WRONG];
    assert_int_equal(decidable.runs[WRONG] + undecidable.runs[WRONG], 0);
    assert_int_equal(undecidable.runs[UNCLEAR], 0);
    for (size_t i = 0; i < EXTRA_COUNT; i++)
        assert_in_range(extras[i].found, extras[i].due / 2, extras[i].due);
    /* A few runs cannot measure a share, so they are held to that of so many. */
    assert_in_range(100 * decidable.runs[UNCLEAR], 0,
                    UNCLEAR_PERCENT * (judged > LEAST_FOR_SHARE ? judged : LEAST_FOR_SHARE));
    assert_in_range(100 * (decidable.runs[VOID] + undecidable.runs[VOID]), 0,
                    VOID_PERCENT * (last_seed - first_seed + 1));
}

int main(int argc, char **argv)
{
    last_seed = test_long() ? LONG_SEEDS : USUAL_SEEDS;
    if (argc > 1) {
        char *rest;
        first_seed = strtoull(argv[1], &rest, 10);
        last_seed = *rest == '-' ? strtoull(rest + 1, &rest, 10) : first_seed;
        if (*rest || last_seed < first_seed) {
            fputs("usage: test_oracle [FIRST_SEED[-LAST_SEED]]\n", stderr);
            return 2;
        }
        shows_every_run = true;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(planted_causes_are_found)};
    return cmocka_run_group_tests(tests, x_server_start, x_server_stop);
}
