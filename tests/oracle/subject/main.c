/* The program that the oracle records: `oracle_subject SEED STRENGTH`. This file is its frame loop,
 * on one thread or on two. It prints the truth about its run, as a line of JSON. */
#include "tests/oracle/subject/back_end.h"
#include "tests/oracle/subject/crew.h"
#include "tests/oracle/subject/display.h"
#include "tests/oracle/subject/plant.h"
#include "tests/oracle/subject/renderer.h"

#include <gpuzone/gpuzone.h>
#include <stdlib.h>

enum { SCENE_CHANGE_FRAME = 9, QUEUED_FRAMES = 2 };

const struct back_end *back_end;

/* From the main thread to the render thread. */
static sem_t frames_ready, room;

static void update(unsigned frame)
{
    zone_begin("input");
    work_for(plan.scene_change && frame >= SCENE_CHANGE_FRAME ? 5 * MS : MS / 2);
    zone_end();
    int64_t start_ns = now_ns();
    plant_act(MAIN_THREAD, frame);
    crew_run_jobs(frame);
    if (!plan.render_thread)
        ledger_note(HELD, frame, NULL, start_ns);
}

static void frame_begin(void)
{
    zone_begin("tick");
}

static void frame_end(unsigned frame, bool marks)
{
    zone_end();
    if (plan.boundary == BY_MARK && marks)
        gpuzone_frame_mark();
    if (plan.boundary == BY_MARK ? marks : plan.boundary == BY_ZONE || plan.boundary == BY_NOTHING)
        ledger_end_frame(frame, now_ns());
}

static void start(void)
{
    renderer_open();
    crew_start(renderer_rounds(3 * MS));
}

static void stop(void)
{
    renderer_finish();
    crew_stop();
    back_end->close();
}

static void run_alone(void)
{
    start();
    for (unsigned frame = 0; frame < plan.frames; frame++) {
        frame_begin();
        update(frame);
        renderer_draw(frame);
        frame_end(frame, true);
    }
    stop();
}

static void *render_frames(void *unused)
{
    start();
    for (unsigned i = 0; i < QUEUED_FRAMES; i++)
        sem_post(&room);
    for (unsigned frame = 0; frame < plan.frames; frame++) {
        frame_begin();
        int64_t start_ns = now_ns();
        take(&frames_ready);
        ledger_note(HELD, frame, NULL, start_ns);
        renderer_draw(frame);
        frame_end(frame, !plan.main_thread_marks);
        sem_post(&room);
    }
    stop();
    return unused;
}

static void run_with_render_thread(void)
{
    sem_init(&frames_ready, 0, 0);
    sem_init(&room, 0, 0);
    pthread_t renderer = thread_start("renderer", render_frames, NULL);
    for (unsigned frame = 0; frame < plan.frames; frame++) {
        zone_begin("wait for renderer");
        take(&room);
        zone_end();
        zone_begin("update");
        update(frame);
        sem_post(&frames_ready);
        if (plan.main_thread_marks)
            frame_end(frame, true);
        else
            zone_end();
    }
    pthread_join(renderer, NULL);
}

int main(int argc, char **argv)
{
    NEED(argc == 3);
    ledger.start_ns = now_ns();
    plan = plan_draw(strtoull(argv[1], NULL, 10));
    back_end =
        (const struct back_end *[]){&vulkan_back_end, &opengl_back_end, &opencl_back_end}[plan.api];
    display_open();
    plant_open((unsigned)strtoul(argv[2], NULL, 10));
    (plan.render_thread ? run_with_render_thread : run_alone)();
    plant_close();
    display_close();
    truth_print();
    return 0;
}
