/* Draws a plan from a seed. */
#include "tests/oracle/plan.h"

#include "tests/calibrate/chance.h"

const char *const driver_names[] = {"lavapipe", "swiftshader", "zink", "llvmpipe", "pocl"};
const char *const cause_names[] = {"gpu",   "cpu",  "sleep",   "present",
                                   "stall", "lock", "compile", "in_flight"};
const char *const extra_names[] = {"spills",        "low_occupancy", "barriers",  "throttled",
                                   "out_of_memory", "other_process", "cache_miss"};
const char *const api_names[] = {"vulkan", "opengl", "opencl"};
const char *const detail_names[] = {"submit", "pass", "draw"};
const char *const pass_names[] = {"shadows", "geometry", "lighting", "bloom", "tonemap"};
const char *const work_names[] = {"physics", "animation", "scripts", "pathfinding", "particles"};

/* Seeds go through these and through the drivers in turn. The two counts have no common factor, so
 * a few seeds in a row meet every one, and 85 meet every pair. */
static const struct {
    enum cause cause;
    bool is_hitch;
} plants[] = {{GPU, false},    {CPU, true},       {SLEEP, false},   {STALL, true},    {LOCK, false},
              {PRESENT, true}, {GPU, true},       {COMPILE, false}, {CPU, false},     {SLEEP, true},
              {STALL, false},  {GPU, false},      {LOCK, true},     {PRESENT, false}, {GPU, true},
              {COMPILE, true}, {IN_FLIGHT, false}};

static unsigned pick(uint64_t *chance, unsigned count)
{
    return (unsigned)between(chance, 0, count - 1);
}

static void draw_driver(struct plan *plan)
{
    plan->driver = (enum driver)(plan->seed % DRIVER_COUNT);
    if (plan->cause == PRESENT && plan->driver == POCL)
        plan->driver = LAVAPIPE;
    /* The subject needs true GPU times to know that it stalled. */
    if (plan->cause == STALL && plan->driver == LLVMPIPE)
        plan->driver = ZINK;
    plan->api = plan->driver == POCL ? OPENCL : plan->driver >= ZINK ? OPENGL : VULKAN;
}

static void draw_shape(struct plan *plan, uint64_t *chance)
{
    plan->frames = plan->is_hitch ? 36 + pick(chance, 8) : 22 + pick(chance, 8);
    plan->frames_in_flight = 1 + pick(chance, 3);
    plan->passes = 2 + pick(chance, MAX_PASSES - 1);
    plan->windows = plan->api == OPENCL ? 0 : pick(chance, MAX_WINDOWS + 1);
    plan->workers = pick(chance, MAX_WORKERS + 1);
    plan->cap_ms = one_in(chance, 3) ? 8 + pick(chance, 5) : 0;
    plan->heavy_gpu = one_in(chance, 3) && !plan->is_hitch;
    plan->scene_change = one_in(chance, 4) && plan->is_hitch;
    plan->render_thread = one_in(chance, 3);
    plan->main_thread_marks = one_in(chance, 2);
    /* Mesa runs the work of all contexts in one line, so each would hold the other up. */
    plan->background_queue =
        one_in(chance, 3) && (plan->driver == SWIFTSHADER || plan->driver == POCL);
    plan->dispatches = one_in(chance, 3) && plan->api == VULKAN;
    plan->bystander = one_in(chance, 2) ? (enum bystander)(1 + pick(chance, 4)) : NO_BYSTANDER;
    plan->flushes = (enum flushes)pick(chance, 3);
    plan->waiting = one_in(chance, 4) ? (enum waiting)(1 + pick(chance, 2)) : WAIT;
}

static void draw_plant(struct plan *plan, uint64_t *chance)
{
    plan->hitch_frame = 16 + pick(chance, 12);
    plan->growth = (enum growth)pick(chance, plan->cause == GPU ? 3 : 2);
    plan->dearest = pick(chance, plan->passes);
    plan->runner_up = (plan->dearest + 1 + pick(chance, plan->passes - 1)) % plan->passes;
    plan->actor = (enum actor)pick(chance, 3);
    plan->position = (enum position)pick(chance, 3);
    plan->sleep = (enum sleep)pick(chance, plan->is_hitch ? 2 : 3);
    plan->turns = plan->is_hitch ? 8 * pick(chance, 2) : 1 + pick(chance, 2);
    plan->reads_back = one_in(chance, 2);
    plan->holder_works = one_in(chance, 2);
    plan->display_blocks_early = one_in(chance, 2);
}

static void draw_instruments(struct plan *plan, uint64_t *chance)
{
    plan->zones = !one_in(chance, 3);
    plan->gpu_zones = plan->zones && one_in(chance, 3);
    plan->naming = (enum naming)pick(chance, 4);
    plan->detail = one_in(chance, 2) ? DETAIL_PASS : (enum detail)pick(chance, 3);
    plan->one_layer = one_in(chance, 2);
    plan->sampled = one_in(chance, 6);
}

/* Changes what would keep the plant from taking, and what the API cannot do. */
static void make_room_for_plant(struct plan *plan)
{
    if (plan->cause == PRESENT && !plan->windows)
        plan->windows = 1;
    if (plan->cause == STALL && !plan->turns) {
        /* A software driver's present waits for the GPU, and so leaves no frames in flight. */
        plan->windows = plan->cap_ms = 0;
        plan->frames_in_flight = 6;
    }
    if (plan->cause == SLEEP && plan->sleep == FRAME_CAP)
        plan->cap_ms = 0;
    bool shares_context = plan->cause == COMPILE && plan->api == OPENGL;
    if (shares_context || (plan->cause == SLEEP && plan->sleep == FRAME_CAP))
        plan->actor = RENDERER;
    if (plan->actor == WORKERS && !plan->workers)
        plan->workers = 1;
    /* Neither OpenGL nor PoCL compiles on two threads at once. */
    if (plan->bystander == COMPILING_THREAD && plan->api != VULKAN)
        plan->bystander = BUSY_THREAD;
    /* Only work that overlaps the plant leaves it the limit. */
    if (plan->frames_in_flight == 1 || plan->windows || plan->cause == STALL || plan->cause == GPU)
        plan->heavy_gpu = false;
    if (plan->api == OPENCL && !plan->gpu_zones)
        plan->naming = NAME_OBJECTS;
    /* lavapipe 22 corrupts its heap if a label follows the end of an earlier command buffer's. */
    if (plan->driver == LAVAPIPE && plan->naming == NAME_NESTED_LABELS && !plan->gpu_zones)
        plan->flushes = FLUSH_AT_END;
    if (plan->cause == IN_FLIGHT)
        plan->hitch_frame = plan->frames - 1;
}

static void draw_boundary(struct plan *plan, uint64_t *chance)
{
    /* Frames that end on the GPU need true GPU times, and show no wait that leaves it busy. */
    bool has_labels = plan->gpu_zones || plan->api != OPENCL;
    bool label_fits =
        has_labels && plan->driver != LLVMPIPE && (plan->cause != STALL || plan->turns);
    bool by_label = one_in(chance, 2) && label_fits;
    if (plan->zones && one_in(chance, 2))
        plan->boundary = BY_MARK;
    else if (plan->windows)
        plan->boundary = BY_PRESENT;
    else if (plan->zones && one_in(chance, 2))
        plan->boundary = BY_ZONE;
    else
        plan->boundary = by_label ? BY_LABEL : BY_WAIT_CALL;

    if (!plan->windows && !plan->is_hitch && one_in(chance, plan->cause == IN_FLIGHT ? 2 : 4)) {
        plan->boundary = BY_NOTHING;
        /* Such a run is judged whole, so it must be long beside its start-up. */
        plan->frames = plan->cause == IN_FLIGHT ? plan->frames : MAX_FRAMES;
    }

    if (plan->boundary == BY_LABEL && plan->detail == DETAIL_SUBMIT)
        plan->detail = DETAIL_PASS;
    if (plan->boundary == BY_WAIT_CALL) {
        plan->waiting = WAIT;
        plan->reads_back &= plan->api != VULKAN; /* which would make that call twice a frame */
    }
    plan->main_thread_marks &= plan->boundary == BY_MARK && plan->render_thread;
}

static void draw_extras(struct plan *plan, uint64_t *chance)
{
    bool *extras = plan->extras;
    for (size_t i = 0; i < EXTRA_COUNT && plan->cause != IN_FLIGHT; i++)
        extras[i] = !one_in(chance, 4);
    plan->extra_pass = one_in(chance, 3) ? plan->runner_up : plan->dearest;
    /* A planted compile makes thousands of pipelines, which are slow to list. */
    const bool takes_statistics = plan->api == VULKAN && plan->cause != COMPILE;
    extras[SPILLS] &= takes_statistics;
    extras[LOW_OCCUPANCY] &= takes_statistics;
    extras[CACHE_MISS] &= plan->api == VULKAN;
    /* Barriers must stay cheaper than the dearest pass. */
    extras[BARRIERS] &= plan->api == VULKAN && plan->cause == GPU &&
                        plan->growth != NEAR_EQUAL_PARTS && plan->detail != DETAIL_SUBMIT;
    if (extras[BARRIERS])
        plan->detail = DETAIL_DRAW;
}

struct plan plan_draw(uint64_t seed)
{
    size_t plant = (size_t)(seed % (sizeof plants / sizeof *plants));
    struct plan plan = {
        .seed = seed, .cause = plants[plant].cause, .is_hitch = plants[plant].is_hitch};
    uint64_t chance = seed << 16;
    draw_driver(&plan);
    draw_shape(&plan, &chance);
    draw_plant(&plan, &chance);
    draw_instruments(&plan, &chance);
    make_room_for_plant(&plan);
    draw_boundary(&plan, &chance);
    draw_extras(&plan, &chance);
    return plan;
}

const char *plan_wait_call(const struct plan *plan)
{
    return (const char *[]){"vkWaitForFences", "glClientWaitSync", "clWaitForEvents"}[plan->api];
}

const char *plan_stall_call(const struct plan *plan)
{
    static const char *const calls[][2] = {[VULKAN] = {"vkQueueWaitIdle", "vkWaitForFences"},
                                           [OPENGL] = {"glFinish", "glReadPixels"},
                                           [OPENCL] = {"clFinish", "clEnqueueReadBuffer"}};
    return calls[plan->api][plan->reads_back];
}
