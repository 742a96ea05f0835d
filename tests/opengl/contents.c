/* What passes, runs of dispatches and frames hold, and what unnamed passes are called. */
#include "tests/opengl/case.h"

#include <string.h>

static yajl_val zone_at(const struct timeline *timeline, const char *kind, size_t index)
{
    return timeline_nth(timeline, index, .type = "gpu_zone", .kind = kind);
}

#define assert_texts(timeline, kind, field, ...) \
    assert_each_text(timeline, kind, field, (const char *[]){__VA_ARGS__, NULL})
static void assert_each_text(const struct timeline *timeline, const char *kind, const char *field,
                             const char *const *texts)
{
    size_t i = 0;
    for (; texts[i]; i++)
        assert_string_equal(event_string(zone_at(timeline, kind, i), field), texts[i]);
    assert_zones(timeline, i, .kind = kind);
    assert_no_loss(timeline);
}

static void assert_counts(yajl_val zone, int draws, int dispatches, int binds, int barriers)
{
    assert_int_equal(event_integer(zone, "args.draws"), draws);
    assert_int_equal(event_integer(zone, "args.dispatches"), dispatches);
    assert_int_equal(event_integer(zone, "args.pipeline_binds"), binds);
    assert_int_equal(event_integer(zone, "args.barriers"), barriers);
}

static void draw_with(GLuint program, int times)
{
    glUseProgram(program);
    for (int i = 0; i < times; i++)
        draw();
}

static void renderbuffer_attach(GLenum attachment, GLenum format, int samples)
{
    GLuint renderbuffer;
    glGenRenderbuffers(1, &renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, 32, 16);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer);
}

static GLuint framebuffer_bind_new(void)
{
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    return framebuffer;
}

static void pass_names(void)
{
    struct headless scene = scene_open();
    const GLuint sky = program_labelled("sky", 1), rocks = program_labelled("rocks", 2);
    const GLuint first = framebuffer_create(8);
    draw_with(sky, 1);
    framebuffer_create(8);
    draw_with(sky, 1);
    draw_with(rocks, 2);

    framebuffer_bind_new();
    for (GLenum i = 0; i < 3; i++)
        renderbuffer_attach(GL_COLOR_ATTACHMENT0 + i, i < 2 ? GL_RGBA16F : GL_R8, 4);
    renderbuffer_attach(GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH24_STENCIL8, 4);
    glClear(GL_DEPTH_BUFFER_BIT);

    /* Each level is a pass. */
    GLuint texture;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 3, GL_R11F_G11F_B10F, 40, 10);
    glBindFramebuffer(GL_FRAMEBUFFER, first);
    for (int level = 1; level < 3; level++) {
        glNamedFramebufferTexture(first, GL_COLOR_ATTACHMENT0, texture, level);
        draw();
    }
    glDeleteFramebuffers(1, &first);
    draw();
    scene_close(&scene);
}

static void pass_names_check(const struct timeline *timeline)
{
    assert_texts(timeline, "pass", "name", "pass 8x8 RGBA8 (sky)", "pass 8x8 RGBA8 (rocks)",
                 "pass 32x16 2xRGBA16F@4x+R8@4x+D24S8@4x", "pass 20x5 R11F_G11F_B10F (rocks)",
                 "pass 10x2 R11F_G11F_B10F (rocks)", "default framebuffer");
    yajl_val mixed = zone_at(timeline, "pass", 1), cleared = zone_at(timeline, "pass", 2);
    assert_string_equal(
        event_string(mixed, "args.shader"),
        event_string(timeline_only(timeline, .type = "shader", .name = "rocks"), "shader"));
    assert_int_equal(event_integer(mixed, "args.shader_count"), 2);
    assert_int_equal(event_integer(cleared, "args.shader_count"), 0);
    assert_int_equal(event_integer(cleared, "args.width"), 32);
    assert_int_equal(event_integer(cleared, "args.height"), 16);
}

static void texture_resize(int size)
{
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RG8, size, size, 0, GL_RG, GL_UNSIGNED_BYTE, NULL);
    glClear(GL_COLOR_BUFFER_BIT);
    glFlush();
}

/* Each resize is of the texture that is bound, and only some of those are the attachment. */
static void bound_textures(void)
{
    struct headless scene = scene_open();
    GLuint other;
    glGenTextures(1, &other);
    framebuffer_create(8);
    texture_resize(9);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, other);
    texture_resize(10);
    glActiveTexture(GL_TEXTURE0);
    glPushAttrib(GL_TEXTURE_BIT);
    glBindTexture(GL_TEXTURE_2D, other);
    texture_resize(11);
    glPopAttrib();
    texture_resize(12);
    GLuint cube;
    glCreateTextures(GL_TEXTURE_CUBE_MAP, 1, &cube);
    glBindTextureUnit(0, cube);
    texture_resize(13);
    glBindTextureUnit(0, other);
    texture_resize(14);
    /* With too many units the driver reads no name, and binds none. */
    glBindTextures(0, 1, &cube);
    glBindTextures(0, INT32_MAX, &cube);
    REQUIRE(glGetError() == GL_INVALID_OPERATION);
    scene_close(&scene);
}

static void bound_textures_check(const struct timeline *timeline)
{
    assert_texts(timeline, "pass", "name", "pass 9x9 RG8", "pass 9x9 RG8", "pass 9x9 RG8",
                 "pass 12x12 RG8", "pass 13x13 RG8", "pass 13x13 RG8");
}

static void steady_main_program(void)
{
    struct headless scene = scene_open();
    const GLuint trees = program_labelled("trees", 1), road = program_labelled("road", 2);
    framebuffer_create(8);
    for (int roads = 1; roads <= 9; roads *= 3) {
        draw_with(trees, 2);
        draw_with(road, roads);
        glFlush();
    }
    scene_close(&scene);
}

static void steady_main_program_check(const struct timeline *timeline)
{
    assert_texts(timeline, "pass", "name", "pass 8x8 RGBA8 (trees)", "pass 8x8 RGBA8 (trees)",
                 "pass 8x8 RGBA8 (road)");
}

static void invalidate(GLenum attachment)
{
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &attachment);
}

static void loads_and_stores(void)
{
    struct headless scene = scene_open();
    framebuffer_bind_new();
    renderbuffer_attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, 0);
    renderbuffer_attach(GL_COLOR_ATTACHMENT1, GL_R8, 0);
    renderbuffer_attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT16, 0);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    draw();
    invalidate(GL_DEPTH_ATTACHMENT);
    glFlush();

    glDrawBuffers(2, (GLenum[]){GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1});
    invalidate(GL_COLOR_ATTACHMENT0);
    glClearBufferfv(GL_COLOR, 1, (GLfloat[4]){0});
    draw();
    glFlush();

    /* Neither counts between draws. */
    draw();
    glClear(GL_DEPTH_BUFFER_BIT);
    invalidate(GL_COLOR_ATTACHMENT1);
    draw();

    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    draw();
    scene_close(&scene);
}

static void loads_and_stores_check(const struct timeline *timeline)
{
    assert_texts(
        timeline, "pass", "args.attachments", "color RGBA8 clear/store, depth D16 clear/dont_care",
        "color RGBA8 dont_care/store, color R8 clear/store, depth D16 dont_care/store",
        "color RGBA8 load/store, color R8 load/store, depth D16 load/store", "color clear/store");
}

static GLuint compute_program(const char *label, const char *source)
{
    const GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    REQUIRE(linked);
    glObjectLabel(GL_PROGRAM, program, -1, label);
    return program;
}

static void counts(void)
{
    struct headless scene = headless_open(PROFILE_CORE, 64, EGL_NO_CONTEXT);
    const GLuint sky = program_labelled("sky", 1), rocks = program_labelled("rocks", 2);
    const GLuint cull =
        compute_program("cull", "#version 430\nlayout(local_size_x = 64) in; void main() {}");
    const GLuint sort =
        compute_program("sort", "#version 430\nlayout(local_size_y = 2) in; void main() {}");
    for (int frame = 0; frame < 2; frame++) {
        for (int i = 0; i < 3; i++) {
            glUseProgram(i < 2 ? cull : sort);
            glDispatchCompute(1, 1, 1);
            glMemoryBarrier(i < 2 ? GL_COMMAND_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT
                                  : GL_ALL_BARRIER_BITS);
        }
        draw_with(sky, 3);
        glMemoryBarrierByRegion(GL_FRAMEBUFFER_BARRIER_BIT);
        draw_with(rocks, 2);
        swap(&scene);
    }
    scene_close(&scene);
}

static void counts_check(const struct timeline *timeline)
{
    const char *detail = this_case->detail ? this_case->detail : "pass";
    for (size_t frame = 0; frame < 2; frame++) {
        assert_counts(zone_at(timeline, "submit", frame), 5, 3, 5, 4);
        if (strcmp(detail, "submit") != 0)
            assert_counts(zone_at(timeline, "pass", frame), 5, 0, 2, 1);
    }
    assert_string_equal(
        event_string(timeline_only(timeline, .type = "shader", .name = "sort"), "workgroup_size"),
        "1x2x1");
    if (strcmp(detail, "draw") == 0) {
        assert_texts(timeline, "dispatch", "name", "cull", "cull", "sort", "cull", "cull", "sort");
        assert_zones(timeline, 8, .kind = "barrier");
        assert_zones(timeline, 6, .name = "glMemoryBarrier");
        const char *const bits[] = {"COMMAND|SHADER_STORAGE", "ALL", "FRAMEBUFFER"};
        for (size_t i = 0; i < COUNT_OF(bits); i++)
            assert_string_equal(event_string(zone_at(timeline, "barrier", i + 1), "args.bits"),
                                bits[i]);
        return;
    }
    assert_zones(timeline, 0, .kind = "barrier");
    if (strcmp(detail, "pass") == 0) {
        assert_texts(timeline, "dispatch", "name", "cull", "sort", "cull", "sort");
        assert_int_equal(event_integer(zone_at(timeline, "dispatch", 0), "args.dispatches"), 2);
        assert_int_equal(event_integer(zone_at(timeline, "dispatch", 1), "args.dispatches"), 1);
    }
}

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(pass_names),
        CASE(pass_names, " at draw detail", ON_LLVMPIPE, .detail = "draw"),
        LAYER(bound_textures, .profile = PROFILE_COMPATIBILITY),
        LAYER(steady_main_program),
        LAYER(loads_and_stores),
        CASE(loads_and_stores, " in ES", ON_LLVMPIPE, .profile = PROFILE_ES),
        LAYER(counts),
        CASE(counts, " at submit detail", ON_LLVMPIPE, .detail = "submit"),
        CASE(counts, " at draw detail", ON_LLVMPIPE, .detail = "draw"),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
