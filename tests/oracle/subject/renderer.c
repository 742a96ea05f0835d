/* One frame's passes, flushes, presents and waits, in any API. */
#include "tests/oracle/subject/renderer.h"

#include "tests/oracle/subject/back_end.h"
#include "tests/oracle/subject/display.h"
#include "tests/oracle/subject/plant.h"

#include <signal.h>
#include <unistd.h>

enum { TRIAL_ROUNDS = 400, TRIALS = 6, MOST_ROUNDS = 60000, SMALL_REPEATS = 100 };

#define ENDLESS_NS (20000 * MS)
#define KILL_AFTER_NS (400 * MS)

static int64_t trial_ns = INT64_MAX;

uint32_t renderer_rounds(int64_t ns)
{
    return (uint32_t)(1 + ns * TRIAL_ROUNDS / trial_ns);
}

void renderer_open(void)
{
    back_end->open();
    /* Drivers compile a pass when it first runs. After that, the fastest was the least disturbed.
     */
    for (unsigned i = 0; i < plan.passes + TRIALS; i++) {
        int64_t start_ns = now_ns();
        back_end->pass((struct pass){i % plan.passes, 0, TRIAL_ROUNDS, 1});
        back_end->finish();
        int64_t ns = now_ns() - start_ns;
        if (plan.driver != LLVMPIPE)
            ns = ledger.spans[0].end_ns - ledger.spans[0].start_ns;
        trial_ns = ns < trial_ns ? ns : trial_ns;
        ledger.span_count = 0;
    }
}

static void act(unsigned frame, enum position position)
{
    if (position != plan.position)
        return;
    int64_t start_ns = now_ns();
    plant_act(RENDERER, frame);
    ledger_note(HELD, frame, NULL, start_ns);
}

static bool is_last_before_kill(unsigned frame)
{
    return plan.cause == IN_FLIGHT && frame == plan.hitch_frame;
}

/* When the driver was first told to run the endless pass. */
static _Atomic int64_t endless_flush_ns;

static void note_flush(unsigned frame, unsigned last_pass)
{
    if (is_last_before_kill(frame) && last_pass >= plan.dearest && !endless_flush_ns)
        endless_flush_ns = now_ns();
}

static struct pass size_pass(unsigned frame, unsigned index, int64_t added_ns)
{
    struct pass pass = {.index = index, .frame = frame};
    if (plan.cause == GPU)
        added_ns = plant_part_ns(frame, index);
    else if (is_last_before_kill(frame) && index == plan.dearest)
        added_ns = ENDLESS_NS;
    int64_t ns = usual_pass_ns(index) + added_ns;
    bool is_repeated = plan.growth == MANY_SMALL && added_ns;
    /* A kernel stays whole, or parts of an endless one would finish. */
    unsigned parts = plan.api == OPENCL ? 1 : 1 + renderer_rounds(ns) / MOST_ROUNDS;
    pass.repeats = is_repeated ? SMALL_REPEATS : parts;
    pass.rounds = renderer_rounds(ns / pass.repeats);
    return pass;
}

static void issue_pass(struct pass pass)
{
    int64_t start_ns = now_ns();
    bool nests = plan.naming == NAME_NESTED_LABELS, has_label = nests || plan.naming == NAME_LABELS;
    char label[32];
    snprintf(label, sizeof label, "draw %s", pass_names[pass.index]);
    if (nests && pass.index == 0)
        back_end->label_begin("scene");
    if (has_label)
        back_end->label_begin(label);
    back_end->pass(pass);
    if (has_label)
        back_end->label_end();
    if (nests && pass.index == plan.passes - 2)
        back_end->label_end();
    bool is_last = pass.index == plan.passes - 1;
    if (plan.flushes == FLUSH_AFTER_EACH_PASS ? !is_last : plan.flushes && pass.index == 0) {
        note_flush(pass.frame, pass.index);
        back_end->flush();
    }
    ledger_note(IN_DRIVER, pass.frame, NULL, start_ns);
}

static int64_t last_stall_ns;

static void stall(unsigned frame)
{
    int64_t start_ns = now_ns();
    int64_t call_ns = back_end->stall();
    last_stall_ns = now_ns() - start_ns;
    ledger_note(IN_STALL, frame, plan_stall_call(&plan), call_ns);
    /* A software GPU that takes the thread's core keeps it in the submit instead. */
    ledger_add((struct span){IN_STALL, frame, "vkQueueSubmit", start_ns, call_ns});
}

/* In each turn of a stall the CPU works for as long as it last waited, so that the two stay even
 * on a loaded machine. */
static void issue_passes(unsigned frame)
{
    bool stalls = plan.cause == STALL && plant_ns(frame);
    unsigned turns = stalls && plan.turns ? plan.turns : 1;
    int64_t turn_ns = stalls && plan.turns ? plant_ns(frame) / turns / 2 : 0;
    for (unsigned turn = 0; turn < turns; turn++) {
        if (turn_ns)
            plant_take_turn(frame, last_stall_ns ? last_stall_ns : turn_ns);
        if (plan.boundary == BY_LABEL && turn == 0)
            back_end->label_begin("step");
        for (unsigned i = 0; i < plan.passes; i++) {
            issue_pass(size_pass(frame, i, turn_ns / plan.passes));
            if (i == 0)
                act(frame, AFTER_FIRST_PASS);
        }
        if (plan.extras[BARRIERS] && plant_ns(frame))
            back_end->barrier(frame, plant_ns(frame) / 4);
        if (plan.boundary == BY_LABEL && turn == turns - 1)
            back_end->label_end();
        if (stalls)
            stall(frame);
    }
}

static void hold_display(unsigned frame)
{
    if (plan.cause == PRESENT && plant_ns(frame))
        display_hold(frame, plant_ns(frame));
}

static void present(unsigned frame)
{
    for (unsigned window = 0; window < plan.windows; window++) {
        int64_t start_ns = now_ns();
        back_end->window_draw(window);
        ledger_note(IN_WINDOW, frame, NULL, start_ns);
        if (window == 0 && !plan.display_blocks_early)
            hold_display(frame);
        start_ns = now_ns();
        back_end->window_present(window);
        ledger_note(IN_WINDOW, frame, NULL, start_ns);
        if (window == 0 && plan.boundary == BY_PRESENT)
            ledger_end_frame(frame, now_ns());
    }
    if (plan.display_blocks_early)
        hold_display(frame + 1);
}

static void await(unsigned frame)
{
    if (plan.waiting == WAIT)
        back_end->wait(frame);
    while (plan.waiting != WAIT && !back_end->is_done(frame))
        (plan.waiting == POLL_AND_SLEEP ? sleep_for : work_for)(MS / 4);
}

static void keep_to_cap(void)
{
    static int64_t last_ns;
    int64_t due_ns = last_ns + plan.cap_ms * MS;
    if (now_ns() < due_ns) {
        zone_begin("limit frame rate");
        sleep_until(due_ns);
        zone_end();
    }
    last_ns = now_ns();
}

/* As a user would, who sees that the program hangs. */
static void *kill_when_hung(void *unused)
{
    sleep_for(KILL_AFTER_NS);
    bool took = endless_flush_ns && now_ns() - endless_flush_ns > KILL_AFTER_NS / 2;
    printf("{\"doubt\":\"%s\",\"culprits\":[\"%s\"]}\n",
           took ? "" : "the endless work was not issued in time", pass_names[plan.dearest]);
    fflush(stdout);
    kill(getpid(), SIGKILL);
    return unused;
}

void renderer_draw(unsigned frame)
{
    zone_begin("render");
    act(frame, BEFORE_PASSES);
    if (is_last_before_kill(frame))
        thread_start("watchdog", kill_when_hung, NULL);
    issue_passes(frame);
    note_flush(frame, plan.passes - 1);
    int64_t start_ns = now_ns();
    back_end->fence(frame);
    ledger_note(IN_DRIVER, frame, NULL, start_ns);
    act(frame, AFTER_SUBMIT);
    present(frame);
    zone_end();

    start_ns = now_ns();
    if (frame + 1 >= plan.frames_in_flight)
        await(frame + 1 - plan.frames_in_flight);
    ledger_note(IN_DRIVER, frame, NULL, start_ns);
    if (plan.boundary == BY_WAIT_CALL)
        ledger_end_frame(frame, now_ns());
    if (is_last_before_kill(frame)) {
        await(frame);
        give_up("the endless work ended", __FILE__, __LINE__);
    }
    keep_to_cap();
}

void renderer_finish(void)
{
    back_end->finish();
    for (unsigned i = 0; plan.boundary == BY_LABEL && i < ledger.span_count; i++) {
        if (ledger.spans[i].roles & ON_GPU)
            ledger_end_frame(ledger.spans[i].frame, ledger.spans[i].end_ns);
    }
}
