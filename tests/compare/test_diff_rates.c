/* gpuzone diff on seeded noise: how often it cries wolf, and how often it finds a zone that is 10%
 * slower, or is called 10% more often. */
#include "format/hash.h"
#include "tests/support/command.h"
#include "tests/trace/builder.h"

#include <math.h>
#include <stdio.h>

enum { MOST_ZONES = 200, MOST_RUNS = 5 };

/* Standard deviations of the logarithm of a duration, but for the share of outliers. */
struct noise {
    int runs, instances;
    double of_instance;
    double of_drift;       /* which fades over about 10 instances */
    double of_zone_in_run; /* the same for all its instances */
    double of_run;         /* the same for all zones */
    double outliers;       /* up to 20 times as long */
    double of_count;       /* in each frame, or else in each run */
    int zones;             /* 0: MOST_ZONES */
    int frames;        /* if any, `instances` is per frame, and each run has up to a third more */
    double more_calls; /* the change to find, as a share of the count; 0: 10% more time */
};

static uint64_t draws;

static double uniform(void)
{
    return ((double)(hash_word(hash_word(hash_word(1, ++draws), 2), 3) >> 11) + 0.5) / 0x1p53;
}

static double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static int zones_of(const struct noise *noise)
{
    return noise->zones ? noise->zones : MOST_ZONES;
}

struct zone {
    char name[16];
    double usual_ns, calls;
    double offset, drift;
    double owed; /* the part of a call that earlier frames left over */
};

static void write_calls(struct builder_stream *thread, const struct noise *noise, struct zone *zone,
                        int64_t *ns)
{
    zone->owed += zone->calls * (noise->of_count > 0 ? exp(noise->of_count * normal()) : 1);
    const double count = round(zone->owed);
    zone->owed -= count;
    for (int i = 0; i < (int)count; i++) {
        zone->drift = 0.9 * zone->drift + sqrt(1 - 0.9 * 0.9) * normal();
        double level = zone->offset + noise->of_drift * zone->drift + noise->of_instance * normal();
        double factor = uniform() < noise->outliers ? 1 + 19 * uniform() : 1;
        int64_t start_ns = *ns;
        *ns += (int64_t)(zone->usual_ns * exp(level) * factor);
        builder_zone(thread, zone->name, start_ns, *ns);
    }
}

static void write_run(const char *path, const struct noise *noise, int slow_zone)
{
    struct builder *builder = builder_create(path);
    int64_t ns = 1000;
    struct builder_source *source = builder_process(builder, 1, "game", ns);
    struct builder_stream *thread = builder_thread(source, 1, "main");
    double run_offset = noise->of_run * normal();
    struct zone zones[MOST_ZONES];
    for (int i = 0; i < zones_of(noise); i++) {
        struct zone *zone = &zones[i];
        *zone = (struct zone){.usual_ns = 1e4 * pow(1.03, i), .calls = noise->instances};
        snprintf(zone->name, sizeof zone->name, "zone %d", i);
        if (i == slow_zone && noise->more_calls != 0)
            zone->calls *= 1 + noise->more_calls;
        else if (i == slow_zone)
            zone->usual_ns *= 1.1;
        zone->offset = run_offset + noise->of_zone_in_run * normal();
        zone->drift = normal();
        write_calls(thread, noise, zone, &ns);
    }
    const int frames = noise->frames ? (int)(noise->frames * (1 + uniform() / 3)) : 0;
    for (int frame = 0; frame < frames; frame++) {
        builder_frame(source, "frame", ns);
        for (int i = 0; i < zones_of(noise); i++)
            write_calls(thread, noise, &zones[i], &ns);
    }
    builder_stop(source, ns);
    builder_close(builder);
}

/* The arguments that name one side's runs. */
static void write_side(struct command *command, const char *option, const char *stem,
                       const struct noise *noise, int slow_zone)
{
    for (int run = 0; run < noise->runs; run++) {
        const char *path = test_format("%s-%d.gpuz", stem, run);
        remove(path);
        write_run(path, noise, slow_zone);
        command_add(command, option, path);
    }
}

static void check_rates(struct noise noise)
{
    const int trials = test_long() ? 200 : 20;
    const char *base = scratch_path("base");
    const char *new = scratch_path("new");
    int false_alarms = 0;
    int found = 0;
    draws = 0;
    for (int trial = 0; trial < trials; trial++) {
        struct command same = {0};
        command_add(&same, path_of_gpuzone(), "diff", "--csv");
        write_side(&same, "--base", base, &noise, -1);
        struct command slower = same;
        write_side(&same, "--new", new, &noise, -1);
        struct outcome outcome = command_run(&same);
        assert_in_range(outcome.status, 0, 1);
        false_alarms += outcome.status;

        int slow_zone = (int)(uniform() * zones_of(&noise));
        write_side(&slower, "--new", new, &noise, slow_zone);
        outcome = command_run(&slower);
        found +=
            outcome.status == 1 &&
            count_occurrences(outcome.out, test_format(",slower,cpu_zone,zone %d,", slow_zone));
    }
    print_message("of %d: %d false alarms, %d found\n", trials, false_alarms, found);
    assert_in_range(false_alarms, 0, trials / 20);
    assert_in_range(found, trials - trials / 20, trials);
}

static void one_run_with_outliers(void **state)
{
    (void)state;
    check_rates((struct noise){1, 200, .of_instance = 0.1, .outliers = 0.02});
}

static void one_short_run(void **state)
{
    (void)state;
    check_rates((struct noise){1, 30, .of_instance = 0.05});
}

static void one_run_that_drifts(void **state)
{
    (void)state;
    check_rates((struct noise){1, 300, .of_instance = 0.05, .of_drift = 0.04});
}

static void one_run_in_which_each_zone_is_a_little_off(void **state)
{
    (void)state;
    check_rates((struct noise){1, 100, .of_instance = 0.03, .of_zone_in_run = 0.011});
}

static void three_runs_that_differ(void **state)
{
    (void)state;
    check_rates(
        (struct noise){3, 40, .of_instance = 0.05, .of_zone_in_run = 0.015, .outliers = 0.02});
}

static void five_runs_on_a_machine_whose_speed_varies(void **state)
{
    (void)state;
    check_rates((struct noise){MOST_RUNS, 20, .of_instance = 0.05, .of_zone_in_run = 0.01,
                               .of_run = 0.015});
}

static void frames_with_outliers(void **state)
{
    (void)state;
    check_rates(
        (struct noise){1, 1, .of_instance = 0.1, .outliers = 0.02, .zones = 30, .frames = 200});
}

static void fixed_counts_in_one_run(void **state)
{
    (void)state;
    check_rates((struct noise){1, 100, .of_instance = 0.05, .outliers = 0.02, .zones = 30,
                               .more_calls = 0.1});
}

static void noisy_counts_in_one_run(void **state)
{
    (void)state;
    check_rates((struct noise){1, 200, .of_instance = 0.03, .of_count = 0.01, .zones = 50,
                               .more_calls = 0.1});
}

/* Counts as noisy as random arrivals make them, among which 10% cannot show in one run. */
static void random_counts_in_one_run(void **state)
{
    (void)state;
    check_rates((struct noise){1, 100, .of_instance = 0.05, .of_count = 0.1, .zones = 50,
                               .more_calls = 1.5});
}

static void noisy_counts_in_three_runs(void **state)
{
    (void)state;
    check_rates((struct noise){3, 60, .of_instance = 0.05, .of_count = 0.015, .zones = 30,
                               .more_calls = 0.1});
}

static void fixed_counts_in_frames(void **state)
{
    (void)state;
    check_rates(
        (struct noise){1, 1, .of_instance = 0.05, .zones = 30, .frames = 200, .more_calls = 0.1});
}

static void noisy_counts_in_frames(void **state)
{
    (void)state;
    check_rates((struct noise){1, 5, .of_instance = 0.05, .of_count = 0.1, .zones = 20,
                               .frames = 150, .more_calls = 0.1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run_with_outliers),
        cmocka_unit_test(one_short_run),
        cmocka_unit_test(one_run_that_drifts),
        cmocka_unit_test(one_run_in_which_each_zone_is_a_little_off),
        cmocka_unit_test(three_runs_that_differ),
        cmocka_unit_test(five_runs_on_a_machine_whose_speed_varies),
        cmocka_unit_test(frames_with_outliers),
        cmocka_unit_test(fixed_counts_in_one_run),
        cmocka_unit_test(noisy_counts_in_one_run),
        cmocka_unit_test(random_counts_in_one_run),
        cmocka_unit_test(noisy_counts_in_three_runs),
        cmocka_unit_test(fixed_counts_in_frames),
        cmocka_unit_test(noisy_counts_in_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
