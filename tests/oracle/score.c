/* Finds the verdict on the plant, and grades its cause, its culprit and the frames around it. */
#include "tests/oracle/score.h"

#include "tests/oracle/score_findings.h"

#include <inttypes.h>
#include <stdlib.h>

/* Planted work that had a core for less of its time than this was upstaged by the machine's load.
 */
static const double FAIR_CORE_SHARE = 0.6;

bool is_undecidable(const struct plan *plan)
{
    return plan->cause == GPU && plan->driver == LLVMPIPE;
}

/* Whether the trace has a name that tells the culprit from the rest. */
static bool can_be_named(const struct plan *plan)
{
    if (plan->cause == CPU || plan->cause == SLEEP)
        return plan->zones;
    if (plan->cause != GPU)
        return plan->cause != PRESENT && plan->cause != IN_FLIGHT;
    bool has_labels = plan->naming >= NAME_LABELS;
    if (plan->api == OPENCL || (has_labels && plan->gpu_zones))
        return true;
    return plan->detail != DETAIL_SUBMIT;
}

/* A pass goes by its own name, its label's, or its shader's. */
static const char *pass_behind(const struct run *run, const char *name)
{
    for (unsigned i = 0; i < run->plan->passes; i++) {
        if (strstr(name, pass_names[i]))
            return pass_names[i];
    }
    const bool is_on_gpu = run->plan->cause == GPU || run->plan->cause == IN_FLIGHT;
    const char *shader = is_on_gpu ? run_shader_in(run, name) : NULL;
    return shader ? run_pass_of(run, shader) : NULL;
}

/* Whether it is the name of something that holds the culprit and more, or that every pass has. */
static bool is_vague(const struct run *run, const char *name)
{
    const struct plan *plan = run->plan;
    if (plan->cause == CPU || plan->cause == SLEEP) {
        const char *around = plan->actor == WORKERS    ? "job"
                             : plan->actor == RENDERER ? "render"
                                                       : "update";
        bool is_in_tick =
            plan->actor == RENDERER || (plan->actor == MAIN_THREAD && !plan->render_thread);
        return same(name, around) || same(name, "simulate") || (is_in_tick && same(name, "tick")) ||
               (plan->sampled && same(name, plan->cause == CPU ? "work_for" : "sleep_until"));
    }
    static const char *const common[] = {"submit",         "frame",       "step",
                                         "command buffer", "render pass", "glDrawArrays"};
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        if (same(name, common[i]))
            return true;
    }
    /* Two or more near-equal passes make "scene" the dearest label, whichever pass is dearest. */
    bool is_scene_dearest = plan->growth == NEAR_EQUAL_PARTS && !plan->is_hitch && plan->passes > 2;
    for_each(culprit, run->truth, "culprits") is_scene_dearest |=
        !same(YAJL_GET_STRING(culprit), pass_names[plan->passes - 1]);
    return is_scene_dearest && same(name, "scene");
}

static void grade_culprit(const struct run *run, const char *name, struct score *score)
{
    const struct plan *plan = run->plan;
    /* Any of a frame's calls may be the one that the display held up. */
    if (plan->cause == PRESENT)
        return;
    /* The subject counts the wait for a link's status as part of the link. */
    if (same(name, "glGetProgramiv"))
        name = "glLinkProgram";
    const char *pass = name ? pass_behind(run, name) : NULL;
    if (is_true_culprit(run, pass ? pass : name))
        return;
    if (name && !is_vague(run, name))
        mark(score, WRONG, "another culprit");
    else if (can_be_named(plan))
        mark(score, UNCLEAR, name ? "a vague culprit" : "no culprit");
}

static void grade_verdict(const struct run *run, yajl_val verdict, struct score *score)
{
    const char *cause = event_string(verdict, "cause"), *reason = event_string(verdict, "reason");
    const char *culprit = text_or_null(verdict, "culprit");
    score->verdict = test_format("%s, %s: %s", cause, culprit ? culprit : "no culprit", reason);
    if (same(cause, "unclear")) {
        bool blames_driver = strstr(reason, "llvmpipe") || strstr(reason, "GPU times");
        if (!is_undecidable(run->plan) || !blames_driver)
            mark(score, UNCLEAR, "no cause");
    } else if (is_undecidable(run->plan) || !same(cause, cause_names[run->plan->cause])) {
        mark(score, WRONG, "another cause");
    } else {
        grade_culprit(run, culprit, score);
        grade_shader(run, verdict, score);
        grade_planted_findings(run, verdict, score);
    }
}

/* A frame of 0 means the run. */
static yajl_val find_verdict(yajl_val explained, int64_t frame)
{
    for_each(verdict, explained, "verdicts")
    {
        if (same(event_string(verdict, "scope"), frame ? "frame" : "run") &&
            (!frame || event_integer(verdict, "frame") == frame))
            return verdict;
    }
    return NULL;
}

/* Rows are matched by time, so nothing depends on how gpuzone numbers them. */
static yajl_val find_hitch_row(const struct run *run, yajl_val frames, const char *series)
{
    int64_t middle_ns = event_integer(run->truth, "start_ns") + event_duration_ns(run->truth) / 2;
    for_each(row, frames, "frames")
    {
        int64_t offset_ns = middle_ns - event_integer(row, "start_ns");
        if (same(text_or_null(row, "series"), series) && offset_ns >= 0 &&
            offset_ns < event_integer(row, "duration_ns"))
            return row;
    }
    return NULL;
}

static void grade_hitch(const struct run *run, yajl_val explained, yajl_val row,
                        struct score *score)
{
    int64_t frame = event_integer(row, "frame");
    yajl_val verdict = find_verdict(explained, frame), alone = NULL;
    if (!verdict) {
        mark(score, UNCLEAR, "the hitch is not among the verdicts");
        alone = run_ask(run, "explain", frame);
        verdict = find_verdict(alone, frame);
        assert_non_null(verdict);
    }
    grade_verdict(run, verdict, score);
    score->verdict = test_format("frame %" PRId64 ": %s", frame, score->verdict);
    if (!event_integer(row, "hitch") || !event_integer(explained, "hitch_count"))
        mark(score, WRONG, "the hitch counts as none");
    if (!same(text_or_null(row, "cause"), event_string(verdict, "cause")))
        mark(score, WRONG, "the frame's row has another cause");
    yajl_tree_free(alone);
}

/* Nothing was planted in the frames before a hang, so a verdict on them is not known to be wrong.
 */
static void grade_hang(const struct run *run, yajl_val explained, struct score *score)
{
    for_each(verdict, explained, "verdicts")
    {
        if (same(event_string(verdict, "cause"), cause_names[IN_FLIGHT])) {
            grade_verdict(run, verdict, score);
            return;
        }
    }
    mark(score, UNCLEAR, "no verdict on the hang");
}

/* The first and the last frame may be left out, and so may the waits that no frame has yet made. */
static bool count_fits(const struct plan *plan, int64_t count)
{
    if (plan->boundary == BY_NOTHING)
        return count == 0;
    int64_t unmade = plan->boundary == BY_WAIT_CALL ? plan->frames_in_flight - 1 : 0;
    return plan->cause == IN_FLIGHT || llabs(count - (plan->frames - unmade)) <= 2;
}

struct score score_run(const struct run *run)
{
    const char *doubt = event_string(run->truth, "doubt");
    if (*doubt)
        return (struct score){VOID, .fault = test_format("%s", doubt)};

    struct score score = {.grade = RIGHT};
    yajl_val explained = run_ask(run, "explain", 0);
    yajl_val count = event_field(explained, "frame_count");
    if (!count_fits(run->plan, YAJL_IS_INTEGER(count) ? YAJL_GET_INTEGER(count) : 0))
        mark(&score, WRONG, "another number of frames");
    if (run->plan->is_hitch) {
        yajl_val frames = run_ask(run, "frames", 0);
        yajl_val row = find_hitch_row(run, frames, text_or_null(explained, "series"));
        if (row)
            grade_hitch(run, explained, row, &score);
        else
            mark(&score, WRONG, "no frame holds the hitch");
        yajl_tree_free(frames);
    } else if (run->plan->cause == IN_FLIGHT && run->plan->boundary != BY_NOTHING) {
        grade_hang(run, explained, &score);
    } else if (find_verdict(explained, 0)) {
        grade_verdict(run, find_verdict(explained, 0), &score);
    } else {
        mark(&score, UNCLEAR, "no verdict on the run");
    }
    for_each(verdict, explained, "verdicts") grade_other_findings(run, verdict, &score);
    yajl_tree_free(explained);

    /* "Unclear" is fair about a thread that mostly waited for a core. A wrong answer never is. */
    if (score.grade == UNCLEAR && event_field(run->truth, "core_share") &&
        event_number(run->truth, "core_share") < FAIR_CORE_SHARE)
        mark(&score, VOID, "other programs took the planted work's core");
    return score;
}
