/* What shows who waits for whom: the records of flushes, and waits by polling. */
#include "format/file.h"
#include "format/records.h"
#include "format/walk.h"
#include "tests/opengl/case.h"
#include "tests/opengl/mock.h"
#include "tests/support/polling.h"

#include <stdio.h>
#include <stdlib.h>

/* In the scenario's own trace so far. No export shows these records. */
static size_t flush_records(void)
{
    static uint8_t payload[BLOCK_MAX_PAYLOAD];
    REQUIRE(gpuzone_flush() == GPUZONE_OK);
    FILE *file = fopen(getenv("GPUZONE_OUTPUT"), "rb");
    REQUIRE(file && fseek(file, sizeof(struct file_header), SEEK_SET) == 0);
    size_t count = 0;
    for (struct block_header block; fread(&block, sizeof block, 1, file) &&
                                    fread(payload, 1, block.size, file) == block.size;) {
        struct fields in = {.next = payload, .end = payload + block.size};
        struct record record;
        for (uint64_t ticks = 0; get_record(&in, &ticks, &record);)
            count += record.type == RECORD_QUEUE_FLUSH;
    }
    fclose(file);
    return count;
}

static void sure_flushes(void)
{
    struct headless scene = scene_open();
    GLuint pixel, buffer;
    draw();
    glFlush();
    glFlush();
    REQUIRE(flush_records() == 1);
    draw();
    glFinish();
    draw();
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    REQUIRE(flush_records() == 3);

    /* A read into a buffer, a fence and a pbuffer's swap need not flush. */
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    glBufferData(GL_PIXEL_PACK_BUFFER, sizeof pixel, NULL, GL_STREAM_READ);
    draw();
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
    swap(&scene);
    REQUIRE(flush_records() == 3);

    headless_release(&scene);
    REQUIRE(flush_records() == 4);
    headless_bind(&scene);
    scene_close(&scene);
}

static void sure_flushes_check(const struct timeline *timeline)
{
    assert_no_loss(timeline);
}

static void batches(void)
{
    struct headless scene = scene_open();
    draw();
    glFinish();
    draw();
    draw();
    glFinish();
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    swap(&scene);
    scene_close(&scene);
}

/* Each is busy from its first work, and not from the end of the one before. */
static void batches_check(const struct timeline *timeline)
{
    assert_int_equal(timeline_count(timeline, .type = "gpu_busy"), 3);
    for (size_t i = 1; i < 3; i++)
        assert_true(event_integer(timeline_nth(timeline, i, .type = "gpu_busy"), "start_ns") >
                    event_integer(timeline_nth(timeline, i - 1, .type = "gpu_busy"), "end_ns"));
}

static void status_queries(void)
{
    struct headless scene = scene_open();
    const GLuint shader = glCreateShader(GL_VERTEX_SHADER), program = glCreateProgram();
    GLint value;
    glGetShaderiv(shader, GL_SHADER_TYPE, &value);
    glGetProgramiv(program, GL_ATTACHED_SHADERS, &value);
    for (int i = 0; i < 10; i++) {
        glGetShaderiv(shader, GL_COMPILE_STATUS, &value);
        glGetProgramiv(program, GL_LINK_STATUS, &value);
    }
    scene_close(&scene);
}

static void status_queries_check(const struct timeline *timeline)
{
    assert_cpu_zones(timeline, 10, "glGetShaderiv");
    assert_cpu_zones(timeline, 11, "glGetProgramiv"); /* the scene asks once */
}

static bool wait_succeeds(void *fence)
{
    return glClientWaitSync(fence, 0, 0) != GL_TIMEOUT_EXPIRED;
}

static bool is_signalled(void *fence)
{
    GLint status = GL_UNSIGNALED;
    glGetSynciv(fence, GL_SYNC_STATUS, 1, NULL, &status);
    return status == GL_SIGNALED;
}

static void fences_signal(void *fence)
{
    (void)fence;
    mock_gl()->fences_are_pending = false;
}

static void polls(void)
{
    struct headless scene = scene_open();
    draw();
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFinish();
    mock_gl()->fences_are_pending = true;
    poll_until_done(POLLS_SPIN, wait_succeeds, fences_signal, fence);
    mock_gl()->fences_are_pending = true;
    poll_until_done(POLLS_SLEEP, is_signalled, fences_signal, fence);

    /* One look a frame is no wait, however idle the frames are. */
    for (int frame = 0; frame <= 10; frame++) {
        mock_gl()->fences_are_pending = frame < 10;
        REQUIRE(is_signalled(fence) == (frame == 10));
        swap(&scene);
        pause_ms(1);
    }
    glDeleteSync(fence);
    scene_close(&scene);
}

static void polls_check(const struct timeline *timeline)
{
    assert_polled(timeline, 2);
    assert_cpu_zones(timeline, 0, "glClientWaitSync");

    /* The sleep before each swap but the first ends at a reading of the thread's CPU clock. */
    for (size_t i = 1; i <= 10; i++) {
        yajl_val before = timeline_nth(timeline, i - 1, .name = "eglSwapBuffers");
        yajl_val after = timeline_nth(timeline, i, .name = "eglSwapBuffers");
        int64_t sleeps = 0;
        timeline_each (time, timeline, .type = "thread_time") {
            const int64_t end_ns = event_integer(time, "end_ns");
            if (end_ns > event_integer(before, "end_ns") &&
                end_ns <= event_integer(after, "start_ns"))
                sleeps += event_integer(time, "sleeps") + event_integer(time, "preemptions");
        }
        assert_true(sleeps > 0);
    }
}

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {LAYER(sure_flushes), LAYER(batches, .detail = "submit"),
                                           LAYER(status_queries), LAYER(polls)};
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
