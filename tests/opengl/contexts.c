/* Several contexts and threads, and every way for a context or its process to end. */
#include "tests/opengl/case.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_work(const struct timeline *timeline, size_t count)
{
    assert_no_loss(timeline);
    assert_zones(timeline, count, .kind = "zone", .name = "work");
}

static void shared_contexts(void)
{
    struct headless first = scene_open();
    struct headless second = headless_open(PROFILE_CORE, 64, first.context);
    glUseProgram(program_create(PROFILE_CORE, "color = vec4(1.0);"));
    gpu_zone_begin(GPUZONE_GL, "outer");
    for (int i = 0; i < 5; i++) {
        headless_bind(&first);
        zone("work");
        headless_bind(&second);
        zone("other");
    }
    gpu_zone_end(GPUZONE_GL);
    scene_close(&second);
    headless_bind(&first);
    scene_close(&first);
}

static void shared_contexts_check(const struct timeline *timeline)
{
    assert_work(timeline, 5);
    assert_zones(timeline, 5, .name = "other");
    const char *second = event_string(timeline_only(timeline, .name = "outer"), "queue");
    timeline_each (each, timeline, .name = "other")
        assert_string_equal(event_string(each, "queue"), second);
    timeline_each (each, timeline, .name = "work")
        assert_string_not_equal(event_string(each, "queue"), second);
}

static void *visit(void *scene)
{
    headless_bind(scene);
    zone("work");
    headless_release(scene);
    eglReleaseThread();
    return NULL;
}

static void moving_between_threads(void)
{
    struct headless scene = scene_open();
    gpu_zone_begin(GPUZONE_GL, "journey");
    headless_release(&scene);
    for (int i = 0; i < 6; i++) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, visit, &scene) && !pthread_join(thread, NULL));
    }
    headless_bind(&scene);
    gpu_zone_end(GPUZONE_GL);
    scene_close(&scene);
}

static void moving_between_threads_check(const struct timeline *timeline)
{
    assert_work(timeline, 6);
    yajl_val journey = timeline_only(timeline, .name = "journey");
    int64_t last_tid = event_integer(journey, "submit_tid");
    timeline_each (each, timeline, .name = "work") {
        assert_true(event_encloses(journey, each));
        assert_int_not_equal(event_integer(each, "submit_tid"), last_tid);
        last_tid = event_integer(each, "submit_tid");
    }
}

static void *own_context(void *unused)
{
    struct headless scene = scene_open();
    for (int i = 0; i < 25; i++) {
        zone("work");
        swap(&scene);
    }
    scene_close(&scene);
    eglReleaseThread();
    return unused;
}

static void threads_at_once(void)
{
    pthread_t threads[4];
    own_context(NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(!pthread_create(&threads[i], NULL, own_context, NULL));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(!pthread_join(threads[i], NULL));
}

static void threads_at_once_check(const struct timeline *timeline)
{
    assert_work(timeline, 125);
    assert_int_equal(timeline_count(timeline, .type = "frame"), this_case->without_layer ? 0 : 125);
}

/* The driver hands out old handles again, and the old contexts' query names are then errors. */
static void one_context_after_another(void)
{
    for (int i = 0; i < 12; i++) {
        struct headless scene = scene_open();
        zone("work");
        scene_close(&scene);
    }
}

static void one_context_after_another_check(const struct timeline *timeline)
{
    assert_work(timeline, 12);
}

static void destroyed_while_current(void)
{
    struct headless scene = scene_open();
    zone("work");
    REQUIRE(eglDestroyContext(scene.display, scene.context));
    zone("work");
    headless_release(&scene);
    scene = scene_open();
    zone("work");
    headless_release(&scene);
    REQUIRE(eglTerminate(scene.display));
}

static void destroyed_while_current_check(const struct timeline *timeline)
{
    assert_work(timeline, 3);
}

static void exit_with_contexts_alive(void)
{
    for (int i = 0; i < 2; i++) {
        scene_open();
        zone("work");
        glFinish();
    }
}

static void exit_with_contexts_alive_check(const struct timeline *timeline)
{
    assert_work(timeline, 2);
    assert_zones(timeline, 2, .kind = "submit");
}

static void killed_after_finish(void)
{
    struct headless scene = scene_open();
    for (int i = 0; i < 20; i++) {
        zone("work");
        swap(&scene);
    }
    glFinish();
    zone("unfinished");
    raise(SIGKILL);
}

static void killed_after_finish_check(const struct timeline *timeline)
{
    assert_zones(timeline, 20, .name = "work");
    assert_zones(timeline, 20, .name = "frame");
    assert_zones(timeline, 20, .kind = "pass");
    assert_int_equal(timeline_losses(timeline, NULL), 3);
    assert_true(timeline_losses(timeline, "never_finished") > 0);
}

static void fork_within_a_zone(void)
{
    struct headless scene = scene_open();
    gpu_zone_begin(GPUZONE_GL, "work");
    draw();
    pid_t child = fork();
    if (child == 0)
        execlp("true", "true", NULL);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    gpu_zone_end(GPUZONE_GL);
    scene_close(&scene);
}

static void fork_within_a_zone_check(const struct timeline *timeline)
{
    assert_work(timeline, 1);
}

static void stopped_by_the_program(void)
{
    struct headless scene = scene_open();
    zone("work");
    glFinish();
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    zone("work");
    swap(&scene);
    scene_close(&scene);
}

#define stopped_by_the_program_check fork_within_a_zone_check

static void start_at(const char *path)
{
    REQUIRE(gpuzone_start(&(gpuzone_options){sizeof(gpuzone_options), .output_path = path}) ==
            GPUZONE_OK);
}

static void show(const struct headless *scene, const char *name, int frames)
{
    for (int i = 0; i < frames; i++) {
        zone(name);
        swap(scene);
    }
}

/* Nothing is finished or collected before a stop. Only the last pair writes the case's trace, and
 * it starts within a frame, and within a zone of the pair before. */
static void start_and_stop(bool releases)
{
    /* llvmpipe then draws within a flush, so the wait suffices on a busy machine. */
    setenv("LP_NUM_THREADS", "0", true);
    const char *trace = getenv("GPUZONE_OUTPUT");
    REQUIRE(trace && gpuzone_stop() == GPUZONE_OK && unlink(trace) == 0);
    struct headless scene = scene_open();
    show(&scene, "before", 3);
    glFinish();
    start_at(test_format("%s.first", trace));
    show(&scene, "first", 3);
    gpu_zone_begin(GPUZONE_GL, "across");
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    show(&scene, "between", 3);
    draw();
    glFinish();
    draw();
    start_at(trace);
    gpu_zone_end(GPUZONE_GL);
    show(&scene, "work", 3);
    if (releases)
        headless_release(&scene);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    headless_bind(&scene);
    show(&scene, "after", 3);
    scene_close(&scene);
}

static void started_and_stopped(void)
{
    start_and_stop(false);
}

static void stopped_after_a_release(void)
{
    start_and_stop(true);
}

#define stopped_after_a_release_check started_and_stopped_check

static void started_and_stopped_check(const struct timeline *timeline)
{
    const size_t frames = this_case->without_layer ? 0 : 3;
    assert_work(timeline, 3);
    assert_zones(timeline, 3, .kind = "zone");
    assert_zones(timeline, frames, .name = "frame");
    assert_zones(timeline, frames, .kind = "pass");
}

static sem_t has_drawn;
static atomic_bool has_stopped;

static void *render(void *unused)
{
    struct headless scene = scene_open();
    show(&scene, "work", 3);
    glFinish();
    sem_post(&has_drawn);
    while (!has_stopped) {
        zone("later");
        pause_ms(1);
    }
    scene_close(&scene);
    eglReleaseThread();
    return unused;
}

/* A busy machine may not run the other thread in time, so it has several tries. */
static void stopped_by_another_thread(void)
{
    REQUIRE(!sem_init(&has_drawn, 0, 0) && gpuzone_stop() == GPUZONE_OK);
    for (int try = 0; try < 5; try++) {
        const char *trace = test_format("%s.%d", getenv("GPUZONE_OUTPUT"), try);
        pthread_t thread;
        start_at(trace);
        has_stopped = false;
        REQUIRE(!pthread_create(&thread, NULL, render, NULL));
        REQUIRE(!sem_wait(&has_drawn) && gpuzone_stop() == GPUZONE_OK);
        has_stopped = true;
        REQUIRE(!pthread_join(thread, NULL));
        puts(trace);
    }
}

static void stopped_by_another_thread_check(const struct timeline *unused)
{
    (void)unused;
    size_t whole = 0;
    for (char *rest = test_keep(strdup(this_outcome.out)), *path;
         (path = strtok_r(rest, "\n", &rest));) {
        struct timeline timeline = timeline_load(path);
        whole += timeline_count(&timeline, .type = "gpu_zone", .name = "work") == 3;
        timeline_free(&timeline);
    }
    assert_true(whole > 0);
}

/* Each allocation keeps the next context from getting the handle of the last. */
static void forgetting_destroyed_contexts(void)
{
    enum { COUNT = 40 };
    for (int i = 0; i < COUNT; i++) {
        struct headless scene = headless_open(PROFILE_CORE, 8, EGL_NO_CONTEXT);
        gpu_zone_begin(GPUZONE_GL, "work");
        gpu_zone_end(GPUZONE_GL);
        const size_t size = malloc_usable_size(scene.context);
        scene_close(&scene);
        for (int j = 0; j < 16; j++)
            test_keep(malloc(size));
    }
}

/* A queue takes the lowest number that no other has. */
static void forgetting_destroyed_contexts_check(const struct timeline *timeline)
{
    assert_work(timeline, 40);
    timeline_each (each, timeline, .type = "gpu_zone")
        assert_in_range(strtol(event_string(each, "queue") + strlen("OpenGL context"), NULL, 10), 1,
                        10);
}

static void many_live_contexts(void)
{
    struct headless scenes[12];
    for (size_t i = 0; i < 6 * COUNT_OF(scenes); i++) {
        if (i < COUNT_OF(scenes))
            scenes[i] = headless_open(PROFILE_CORE, 8, EGL_NO_CONTEXT);
        headless_bind(&scenes[i % COUNT_OF(scenes)]);
        gpu_zone_begin(GPUZONE_GL, "work");
        gpu_zone_end(GPUZONE_GL);
        glFinish();
        gpuzone_opengl_collect();
        REQUIRE(glGetError() == GL_NO_ERROR);
    }
    /* Each time that it is taken for a new one, a context gets 68 more queries. */
    GLuint next;
    glGenQueries(1, &next);
    REQUIRE(next < 3 * 68);
}

static void many_live_contexts_check(const struct timeline *timeline)
{
    assert_work(timeline, 72);
}

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(shared_contexts),
        NO_LAYER(shared_contexts),
        LAYER(moving_between_threads),
        NO_LAYER(moving_between_threads),
        LAYER(threads_at_once),
        NO_LAYER(threads_at_once),
        LAYER(one_context_after_another),
        NO_LAYER(one_context_after_another),
        LAYER(destroyed_while_current),
        LAYER(exit_with_contexts_alive),
        LAYER(killed_after_finish, .signal = SIGKILL),
        ZINK(killed_after_finish, .signal = SIGKILL),
        LAYER(fork_within_a_zone),
        LAYER(stopped_by_the_program),
        NO_LAYER(stopped_by_the_program),
        LAYER(started_and_stopped),
        LAYER(stopped_after_a_release),
        NO_LAYER(started_and_stopped),
        NO_LAYER(stopped_by_another_thread),
        NO_LAYER(forgetting_destroyed_contexts),
        NO_LAYER(many_live_contexts),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
