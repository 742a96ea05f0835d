/* Says what a plan is, for the reader of a miss. */
#include "tests/oracle/plan.h"

#define WORD(index, ...) ((const char *[]){__VA_ARGS__}[index])

static void print_plant(const struct plan *plan, FILE *out)
{
    fprintf(out, "%s %s on %s: ", cause_names[plan->cause], plan->is_hitch ? "hitch" : "run",
            driver_names[plan->driver]);
    const char *growth = WORD(plan->growth, "alone", "among near-equal ones", "100 times over");
    switch (plan->cause) {
    case GPU:
        fprintf(out, "%s, %s", pass_names[plan->dearest], growth);
        return;
    case PRESENT:
        fprintf(out, "the display is held from %s",
                plan->display_blocks_early ? "the present before" : "just before the present");
        return;
    case STALL:
        if (plan->turns)
            fprintf(out, "%u turns on %s", plan->turns, plan_stall_call(plan));
        else
            fprintf(out, "one %s for all the frames in flight", plan_stall_call(plan));
        return;
    case IN_FLIGHT:
        fprintf(out, "killed during %s", pass_names[plan->dearest]);
        return;
    case CPU:
        fprintf(out, "%s, %s", work_names[plan->dearest], growth);
        break;
    case SLEEP:
        fputs(WORD(plan->sleep, "a sleep", "a blocked read", "a frame cap"), out);
        break;
    case LOCK:
        fprintf(out, "a lock whose holder %s", plan->holder_works ? "works" : "sleeps");
        break;
    default:
        fputs("compiling", out);
    }
    if (plan->actor == WORKERS)
        fputs(", on workers", out);
    else if (plan->actor == MAIN_THREAD)
        fputs(", on the main thread", out);
    else
        fprintf(out, ", on the renderer %s",
                WORD(plan->position, "before the passes", "after a pass", "after the submit"));
}

static void print_if(bool holds, const char *words, FILE *out)
{
    if (holds)
        fprintf(out, ", %s", words);
}

void plan_print(const struct plan *plan, FILE *out)
{
    print_plant(plan, out);
    fprintf(out, "; %u in flight, %u %s, %u windows, %u workers, flushed %s, %s",
            plan->frames_in_flight, plan->passes, plan->dispatches ? "dispatches" : "passes",
            plan->windows, plan->workers,
            WORD(plan->flushes, "at the end", "after the first", "after each"),
            WORD(plan->waiting, "waits", "polls and sleeps", "polls and spins"));
    print_if(plan->cap_ms, "a cap", out);
    print_if(plan->heavy_gpu, "a half busy GPU", out);
    print_if(plan->scene_change, "a change of scene", out);
    print_if(plan->render_thread, "a render thread", out);
    print_if(plan->background_queue, "a background queue", out);
    print_if(plan->bystander,
             WORD(plan->bystander, "", "a busy bystander", "a sleeping bystander",
                  "bystanders that share a lock", "a compiling bystander"),
             out);
    fprintf(
        out, "; frames by %s, %s, %s, detail %s",
        WORD(plan->boundary, "present", "mark", "zone", "label", plan_wait_call(plan), "nothing"),
        plan->zones ? "zones" : "no zones",
        WORD(plan->naming, "no names", "named objects", "labels", "nested labels"),
        detail_names[plan->detail]);
    print_if(plan->main_thread_marks, "the main thread marks", out);
    print_if(plan->gpu_zones, "GPU zones for labels", out);
    print_if(plan->one_layer, "one layer", out);
    print_if(plan->sampled, "sampled", out);
    for (size_t i = 0; i < EXTRA_COUNT; i++) {
        if (plan->extras[i])
            fprintf(out, "; %s", extra_names[i]);
        if (plan->extras[i] && i <= LOW_OCCUPANCY)
            fprintf(out, " in %s", pass_names[plan->extra_pass]);
    }
}
