/* What real software drivers never do: distorted clocks, disjoint events, no timers, no results. */
#include "tests/opengl/case.h"
#include "tests/opengl/mock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define GL_GPU_DISJOINT_EXT 0x8FBB

enum { ROUNDS = 30 };

/* Each zone's end is truly between the two times that are printed for it. */
static void run_with_clock(struct clock_faults faults)
{
    mock_gl()->clock = faults;
    struct headless scene = scene_open();
    for (int i = 0; i < ROUNDS; i++) {
        gpu_zone_begin(GPUZONE_GL, "work");
        draw();
        glFinish();
        pause_ms(10);
        int64_t before_ns = hostile_now_ns();
        gpu_zone_end(GPUZONE_GL);
        glFinish();
        printf("%" PRId64 " %" PRId64 "\n", before_ns, hostile_now_ns());
    }
    REQUIRE(mock_gl()->timer_calls > 0 && mock_gl()->reads_that_would_wait == 0);
    scene_close(&scene);
}

static void offset_and_drift(void)
{
    run_with_clock((struct clock_faults){.offset = 987654321987654, .drift_ppm = 300});
}

static void offset_and_drift_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, ROUNDS, .name = "work");
    char *times = (char *)this_outcome.out;
    timeline_each (each, timeline, .name = "work") {
        int64_t before_ns = strtoll(times, &times, 10), after_ns = strtoll(times, &times, 10);
        int64_t error_ns = event_integer(each, "error_ns");
        assert_in_range(event_integer(each, "end_ns"), before_ns - error_ns, after_ns + error_ns);
        assert_in_range(event_duration_ns(each), 9900000, 100000000000);
    }
}

static void wrap_at_32_bits(void)
{
    run_with_clock((struct clock_faults){.bits = 32, .wrap_after_ms = 150, .drift_ppm = -200});
}

/* The specification says nanoseconds, but some drivers give their ticks. */
static void wrong_unit(void)
{
    run_with_clock((struct clock_faults){.period = 52.083, .offset = 12345});
}

static void no_clock_samples(void)
{
    mock_gl()->no_clock_samples = true;
    offset_and_drift();
}

#define wrap_at_32_bits_check offset_and_drift_check
#define wrong_unit_check offset_and_drift_check
#define no_clock_samples_check offset_and_drift_check

/* As a streaming buffer has. */
static void fence_for_each_draw(void)
{
    enum { DRAWS = 1000 };
    struct headless scene = scene_open();
    glEnable(GL_RASTERIZER_DISCARD);
    draw();
    const int64_t start_ns = hostile_now_ns();
    for (int i = 0; i < DRAWS; i++) {
        draw();
        glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
    }
    const int64_t elapsed_ms = (hostile_now_ns() - start_ns) / 1000000;
    REQUIRE(mock_gl()->stamps > 0 && mock_gl()->stamps < 20 + 2 * elapsed_ms);
    scene_close(&scene);
}

static void fence_for_each_draw_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 1, .kind = "pass");
}

static bool program_sees_disjoint(void)
{
    GLint flag = -1;
    glGetIntegerv(GL_GPU_DISJOINT_EXT, &flag);
    REQUIRE(flag == 0 || flag == 1);
    return flag;
}

static void disjoint(void)
{
    struct headless scene = headless_open(PROFILE_ES, 0, EGL_NO_CONTEXT);
    framebuffer_create(16);
    glUseProgram(program_create(PROFILE_ES, "color = vec4(1.0);"));
    zone("good");
    glFinish();
    REQUIRE(!program_sees_disjoint());

    zone("seen by us first");
    mock_gl()->disjoint = true;
    glFinish();
    REQUIRE(!mock_gl()->disjoint && program_sees_disjoint() && !program_sees_disjoint());

    gpu_zone_begin(GPUZONE_GL, "across it, and seen by the program first");
    glFinish();
    mock_gl()->disjoint = true;
    REQUIRE(program_sees_disjoint() && !program_sees_disjoint());
    gpu_zone_end(GPUZONE_GL);
    zone("good");
    scene_close(&scene);
}

static void disjoint_check(const struct timeline *timeline)
{
    assert_zones(timeline, 2, .kind = "zone");
    assert_zones(timeline, 2, .name = "good");
    assert_only_loss(timeline, "disjoint", 3); /* the two zones, and the first one's submit */
}

static void two_frames(void)
{
    struct headless scene = scene_open();
    for (int i = 0; i < 2; i++) {
        zone("work");
        swap(&scene);
    }
    scene_close(&scene);
}

static void no_counter_bits(void)
{
    mock_gl()->no_counter_bits = true;
    two_frames();
    REQUIRE(mock_gl()->live_queries == 0);
}

static void no_counter_bits_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "no_timestamps", 4);
    assert_int_equal(timeline_count(timeline, .type = "frame"), 2);
    assert_cpu_zones(timeline, 2, "eglSwapBuffers");
}

/* GetProcAddress still has every function. */
static void no_timer_extension(void)
{
    mock_gl()->version = this_case->profile == PROFILE_ES ? "OpenGL ES 2.0" : "2.1";
    two_frames();
    REQUIRE(mock_gl()->timer_calls == 0);
}

#define no_timer_extension_check no_counter_bits_check

/* Small names are left free only in a context that is known to let the program pick them. */
static void no_profile_mask(void)
{
    mock_gl()->no_profile_mask = true;
    struct headless scene = scene_open();
    mock_gl()->nothing_available = true;
    zone("work");
    glBeginQuery(GL_SAMPLES_PASSED, 1);
    glEndQuery(GL_SAMPLES_PASSED);
    mock_gl()->nothing_available = false;
    scene_close(&scene);
}

#define no_profile_mask_check results_after_release_check

static void context_lost(void)
{
    mock_gl()->context_lost = true;
    two_frames();
}

static void context_lost_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "device_lost", 4);
}

static void results_never_come(void)
{
    mock_gl()->nothing_available = true;
    two_frames();
    REQUIRE(mock_gl()->reads_that_would_wait == 0);
}

static void results_never_come_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "never_finished", 4);
}

static void idle_zones(int count)
{
    for (int i = 0; i < count; i++) {
        gpu_zone_begin(GPUZONE_GL, "idle");
        gpu_zone_end(GPUZONE_GL);
    }
}

/* The last stamp answers for all only if it is available. */
static void some_results_come(void)
{
    struct headless scene = scene_open();
    mock_gl()->nothing_available = true;
    idle_zones(5);
    glFinish();
    mock_gl()->available_until_ns = hostile_now_ns();
    idle_zones(3);
    glFinish();
    mock_gl()->nothing_available = false;
    scene_close(&scene);
    REQUIRE(mock_gl()->reads_that_would_wait == 0);
}

static void some_results_come_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "never_finished", 4); /* with the frame */
    assert_zones(timeline, 5, .name = "idle");
}

static void too_much_in_flight(void)
{
    struct headless scene = scene_open();
    mock_gl()->nothing_available = true;
    idle_zones(32768 + 100);
    REQUIRE(mock_gl()->live_queries == 65536 && mock_gl()->reads_that_would_wait == 0);
    mock_gl()->nothing_available = false;
    glFinish();
    zone("after");
    scene_close(&scene);
}

static void too_much_in_flight_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "results_full", 100);
    assert_zones(timeline, 32768, .name = "idle");
    assert_zones(timeline, 1, .name = "after");
}

static void queries_are_reused(void)
{
    struct headless scene = scene_open();
    for (int i = 0; i < 1000; i++) {
        idle_zones(10);
        glFinish();
    }
    REQUIRE(mock_gl()->live_queries == 64);
    scene_close(&scene);
}

static void queries_are_reused_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 10000, .name = "idle");
}

static void pending_query_taken(void)
{
    struct headless scene = scene_open();
    mock_gl()->nothing_available = true;
    zone("robbed");
    swap(&scene);
    for (GLuint name = 1; name <= 64; name++)
        glDeleteQueries(1, &name);
    mock_gl()->nothing_available = false;
    zone("after");
    scene_close(&scene);
}

static void pending_query_taken_check(const struct timeline *timeline)
{
    assert_only_loss(timeline, "query_taken", 2);
    assert_zones(timeline, 1, .name = "after");
}

/* The context has been released by the time that its results come. */
static void results_after_release(void)
{
    struct headless scene = scene_open();
    mock_gl()->nothing_available = true;
    zone("work");
    headless_release(&scene);
    mock_gl()->nothing_available = false;
    struct headless other = scene_open();
    REQUIRE(eglDestroyContext(scene.display, scene.context));
    REQUIRE(eglGetCurrentContext() == other.context);
    scene_close(&other);
}

static void results_after_release_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 1, .name = "work");
}

/* They are there by then, so nothing hangs on how long gpuzone waits. One context is released. */
static void results_at_exit(void)
{
    mock_gl()->nothing_available = true;
    for (int i = 0; i < 2; i++) {
        scene_open();
        zone("work");
        glFinish();
    }
    mock_gl()->nothing_available = false;
}

static void results_at_exit_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
    assert_zones(timeline, 2, .name = "work");
}

static void results_at_stop(void)
{
    struct headless scene = scene_open();
    mock_gl()->nothing_available = true;
    zone("work");
    glFinish();
    mock_gl()->nothing_available = false;
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    scene_close(&scene);
}

#define results_at_stop_check results_after_release_check

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(offset_and_drift),
        LAYER(wrap_at_32_bits),
        LAYER(wrong_unit),
        LAYER(no_clock_samples),
        LAYER(fence_for_each_draw),
        LAYER(disjoint, .detail = "submit"),
        LAYER(no_counter_bits, .detail = "submit"),
        LAYER(no_timer_extension, .detail = "submit"),
        CASE(no_timer_extension, " in ES", ON_LLVMPIPE, .detail = "submit", .profile = PROFILE_ES),
        LAYER(no_profile_mask, .profile = PROFILE_COMPATIBILITY),
        LAYER(context_lost, .detail = "submit"),
        LAYER(results_never_come, .detail = "submit"),
        LAYER(some_results_come, .detail = "submit"),
        LAYER(too_much_in_flight, .detail = "submit"),
        LAYER(queries_are_reused),
        LAYER(pending_query_taken, .detail = "submit"),
        LAYER(results_after_release),
        LAYER(results_at_exit),
        LAYER(results_at_stop),
    };
    needs_llvmpipe = "the mock needs timestamps that are CLOCK_MONOTONIC, as llvmpipe's are";
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
