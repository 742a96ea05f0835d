/* What tracing adds to the work of the real radeonsi: no kernel submit, and few waits for glthread.
 * Every figure is held against that of the same program, untraced. */
#include "tests/opengl/drivers.h"
#include "tests/support/hardware_driver.h"

#include <stdlib.h>
#include <string.h>

/* A poll is at least this long after the last, and the store of queries grows this often. */
enum { POLL_GAP_MS = 20, GROWTHS = 4 };

static struct variant {
    const char *mode;   /* of metered_program.c */
    const char *detail; /* NULL: untraced */
    bool has_layer;
    const char *trace;
    struct process process;
    const char *out;
} untraced = {.mode = "plain"}, polling = {.mode = "polls"},
  submit_detail = {.mode = "plain", .detail = "submit", .has_layer = true},
  pass_detail = {.mode = "plain", .detail = "pass", .has_layer = true},
  draw_detail = {.mode = "plain", .detail = "draw", .has_layer = true},
  zones_with_layer = {.mode = "zones", .detail = "pass", .has_layer = true},
  zones_alone = {.mode = "zones", .detail = "pass"};

static void start(struct variant *variant)
{
    struct command command = {0};
    command_add(&command, path_in_build("tests/bin/gl_metered_program"), variant->mode);
    command_set(&command, "mesa_glthread", "true"); /* the default needs five cores */
    command_set(&command, "ASAN_OPTIONS", "detect_leaks=0");
    variant->trace = scratch_path("metered.gpuz");
    command_set(&command, "GPUZONE", variant->detail ? "1" : NULL);
    command_set(&command, "GPUZONE_DETAIL", variant->detail);
    command_set(&command, "GPUZONE_OUTPUT", variant->trace);
    if (variant->has_layer)
        command_use_gl_relays(&command);
    command_use_hardware_driver(&command, "radeonsi");
    variant->process = command_start(&command);
}

/* They mostly sleep, so all run at once. */
static const char *output_of(struct variant *variant)
{
    struct variant *const all[] = {&untraced,    &polling,          &submit_detail, &pass_detail,
                                   &draw_detail, &zones_with_layer, &zones_alone};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (!all[i]->process.pid)
            start(all[i]);
    }
    if (!variant->out) {
        const struct outcome outcome = process_wait(&variant->process);
        assert_status(&outcome, 0);
        variant->out = outcome.out;
    }
    return variant->out;
}

struct run {
    const char *name;
    long submits, syncs, elapsed_ms, frames;
};

static struct run run_next(const char **text)
{
    char *end = strchr(*text, ':');
    assert_non_null(end);
    struct run run = {.name = test_format("%.*s", (int)(end - *text), *text)};
    run.submits = strtol(end + 1, &end, 10);
    run.syncs = strtol(end, &end, 10);
    run.elapsed_ms = strtol(end, &end, 10);
    run.frames = strtol(end, &end, 10);
    *text = end + 1;
    return run;
}

static void compare_runs(struct variant *variant,
                         bool (*is_right)(const struct variant *, struct run, struct run))
{
    const char *floors = output_of(&untraced), *runs = output_of(variant);
    assert_true(*floors);
    bool all_are_right = true;
    while (*floors) {
        const struct run floor = run_next(&floors), run = run_next(&runs);
        if (is_right(variant, run, floor))
            continue;
        all_are_right = false;
        print_error("%s: %ld submits and %ld syncs in %ld ms; untraced, %ld and %ld\n", run.name,
                    run.submits, run.syncs, run.elapsed_ms, floor.submits, floor.syncs);
    }
    assert_true(all_are_right);
}

static bool has_more_of_both(const struct variant *variant, struct run run, struct run floor)
{
    (void)variant;
    return run.submits >= floor.submits + run.frames && run.syncs == floor.syncs + run.frames;
}

static void a_poll_in_each_frame_is_seen(void **state)
{
    (void)state;
    compare_runs(&polling, has_more_of_both);
}

static bool is_undisturbed(const struct variant *variant, struct run run, struct run floor)
{
    const bool polls_are_free =
        variant->has_layer && (strstr(run.name, "swap,") || strstr(run.name, "finish,"));
    const long allowed = polls_are_free ? 0 : GROWTHS + 1 + run.elapsed_ms / POLL_GAP_MS;
    return run.submits == floor.submits && run.syncs <= floor.syncs + allowed;
}

static void tracing_adds_no_submit(void **state)
{
    struct variant *variant = *state;
    compare_runs(variant, is_undisturbed);

    /* Every stamp was read, and with no GPU is zero. */
    struct timeline timeline = timeline_load(variant->trace);
    const int64_t read = timeline_losses(&timeline, "impossible_time");
    assert_true(read >= (int64_t)count_occurrences(variant->out, "\n"));
    assert_int_equal(timeline_losses(&timeline, NULL), read);
    timeline_free(&timeline);
}

/* clang-format off */
#define WITH(variant) {"tracing_adds_no_submit: " #variant, tracing_adds_no_submit, NULL, NULL, &(variant)}
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_poll_in_each_frame_is_seen),
        WITH(submit_detail),
        WITH(pass_detail),
        WITH(draw_detail),
        WITH(zones_with_layer),
        WITH(zones_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
