/* A missing shader or finding is unclear, and a false one wrong. */
#include "tests/oracle/score_findings.h"

bool is_true_culprit(const struct run *run, const char *name)
{
    for_each(culprit, run->truth, "culprits")
    {
        if (same(YAJL_GET_STRING(culprit), name))
            return true;
    }
    return false;
}

static bool has_timed_shaders(const struct plan *plan)
{
    return plan->api == OPENCL || plan->detail != DETAIL_SUBMIT;
}

/* Without its draws, a pass may also have used the pipeline that the one before it left bound. */
static bool has_own_times(const struct plan *plan)
{
    return has_timed_shaders(plan) && (plan->dispatches || plan->detail == DETAIL_DRAW ||
                                       plan->flushes == FLUSH_AFTER_EACH_PASS);
}

void grade_shader(const struct run *run, yajl_val verdict, struct score *score)
{
    const char *shader = text_or_null(verdict, "shader");
    if (run->plan->cause != GPU) {
        if (shader)
            mark(score, WRONG, "a shader for a cause that has none");
    } else if (!shader) {
        if (has_timed_shaders(run->plan))
            mark(score, UNCLEAR, "no shader");
    } else if (is_true_culprit(run, run_pass_of(run, shader))) {
        score->named_shader = true;
    } else {
        /* That label's dearest shader need not be the frame's. */
        mark(score, same(text_or_null(verdict, "culprit"), "scene") ? UNCLEAR : WRONG,
             "another shader");
    }
}

static yajl_val finding_in(yajl_val verdict, enum extra extra)
{
    for_each(finding, verdict, "findings")
    {
        if (same(event_string(finding, "finding"), extra_names[extra]))
            return finding;
    }
    return NULL;
}

static bool is_of_shader(enum extra extra)
{
    return extra == SPILLS || extra == LOW_OCCUPANCY;
}

/* The sampled GPU is not PoCL's device, so its state says nothing of PoCL's work. */
static bool bears_on_plan(const struct plan *plan, enum extra extra)
{
    const bool is_of_state = extra >= THROTTLED && extra <= OTHER_PROCESS;
    return plan->extras[extra] && !(is_of_state && plan->driver == POCL);
}

/* A run without frames has the sum of all. */
static double planted_barrier_ns(const struct run *run)
{
    const double count = run->plan->boundary == BY_NOTHING ? run->plan->frames : 1;
    return count * event_number(run->truth, "barrier_ns");
}

/* Whether the verdict on the plant must have the finding. */
static bool is_due(const struct run *run, yajl_val verdict, enum extra extra)
{
    const struct plan *plan = run->plan;
    if (!bears_on_plan(plan, extra) || plan->cause != (extra == CACHE_MISS ? COMPILE : GPU))
        return false;
    if (extra == BARRIERS)
        return planted_barrier_ns(run) >= event_number(verdict, "duration_ns") / 8;
    return !is_of_shader(extra) ||
           (has_own_times(plan) && is_true_culprit(run, pass_names[plan->extra_pass]));
}

/* The subject sees a barrier begin a little late. */
static bool has_barriers_time(const struct run *run, yajl_val finding)
{
    const double ratio = event_number(finding, "duration_ns") / planted_barrier_ns(run);
    return ratio > 0.8 && ratio < 2;
}

static bool has_planted_figures(const struct run *run, enum extra extra, yajl_val finding)
{
    switch (extra) {
    case CACHE_MISS:
        return run_variant_of(run, event_string(finding, "shader")) >= FIRST_PLANTED_VARIANT;
    case BARRIERS:
        return has_barriers_time(run, finding);
    case THROTTLED:
        return same(text_or_null(finding, "name"), "thermal");
    case OTHER_PROCESS:
        return same(text_or_null(finding, "name"), OTHER_PROCESS_NAME);
    default:
        return true;
    }
}

void grade_planted_findings(const struct run *run, yajl_val verdict, struct score *score)
{
    const struct plan *plan = run->plan;
    const bool is_cheap =
        plan->cause == GPU && plan->extra_pass != plan->dearest && plan->growth != NEAR_EQUAL_PARTS;
    for (enum extra extra = 0; extra < EXTRA_COUNT; extra++) {
        yajl_val finding = finding_in(verdict, extra);
        if (finding && is_of_shader(extra) && is_cheap)
            mark(score, WRONG, "a finding about a shader that takes no time");
        score->due[extra] = is_due(run, verdict, extra);
        if (!score->due[extra])
            continue;
        score->found[extra] = finding;
        if (!finding)
            mark(score, UNCLEAR, test_format("no finding of %s", extra_names[extra]));
        else if (!has_planted_figures(run, extra, finding))
            mark(score, WRONG, test_format("other figures: %s", event_string(finding, "text")));
    }
}

static bool may_be_found(const struct run *run, yajl_val verdict, yajl_val finding)
{
    const struct plan *plan = run->plan;
    const char *cause = event_string(verdict, "cause");
    enum extra extra = 0;
    while (extra < EXTRA_COUNT && !same(event_string(finding, "finding"), extra_names[extra]))
        extra++;
    /* Zink makes pipelines of its own, when it first draws with a program. */
    if (extra == CACHE_MISS)
        return plan->driver == ZINK || (plan->extras[extra] && plan->cause == COMPILE);
    if (extra == EXTRA_COUNT || !bears_on_plan(plan, extra))
        return false;
    if (is_of_shader(extra) &&
        run_variant_of(run, event_string(finding, "shader")) != (long)plan->extra_pass)
        return false;
    return same(cause, "gpu") || same(cause, "stall") || same(cause, "unclear");
}

void grade_other_findings(const struct run *run, yajl_val verdict, struct score *score)
{
    for_each(finding, verdict, "findings")
    {
        if (!may_be_found(run, verdict, finding))
            mark(score, WRONG,
                 test_format("a finding that was not planted: %s", event_string(finding, "text")));
    }
}
