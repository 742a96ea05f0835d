/* Programs as the trace's shaders: their names, ids and code, and which one each command used. */
#include "tests/opengl/case.h"

#include <string.h>

#include "tiles.comp.h"

#define VERSION "#version 430\n"
#define VERTEX \
    VERSION "out gl_PerVertex { vec4 gl_Position; }; void main() { gl_Position = vec4(0); }"
#define FRAGMENT(head, shade) \
    VERSION head "\nout vec4 color; void main() { color = vec4(" #shade "); }"
#define COMPUTE(head, size) VERSION head "\nlayout(" size ") in; void main() {}"

static GLuint compiled(GLenum stage, const char *source)
{
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    return shader;
}

static bool is_linked(GLuint program)
{
    GLint status;
    glGetProgramiv(program, GL_LINK_STATUS, &status);
    return status;
}

/* `second` may be 0. */
static GLuint linked(GLuint first, GLuint second)
{
    const GLuint program = glCreateProgram();
    glAttachShader(program, first);
    if (second)
        glAttachShader(program, second);
    glLinkProgram(program);
    REQUIRE(is_linked(program));
    return program;
}

static GLuint with_fragment(const char *source)
{
    return linked(compiled(GL_VERTEX_SHADER, VERTEX), compiled(GL_FRAGMENT_SHADER, source));
}

static void draw_with(GLuint program)
{
    glUseProgram(program);
    draw();
}

static void dispatch_with(GLuint program)
{
    glUseProgram(program);
    glDispatchCompute(1, 1, 1);
}

static yajl_val zone_at(const struct timeline *timeline, const char *kind, size_t index)
{
    return timeline_nth(timeline, index, .type = "gpu_zone", .kind = kind);
}

static yajl_val shader_at(const struct timeline *timeline, const char *kind, size_t index)
{
    const char *id = event_string(zone_at(timeline, kind, index), "args.shader");
    timeline_each (shader, timeline, .type = "shader") {
        if (strcmp(event_string(shader, "shader"), id) == 0)
            return shader;
    }
    test_fail("there is no shader %s", id);
}

/* Each text is a draw's whole name, or else a hint and a space, which the id must follow. */
#define assert_draws(timeline, ...) assert_draw_names(timeline, (const char *[]){__VA_ARGS__, NULL})
static void assert_draw_names(const struct timeline *timeline, const char *const *texts)
{
    size_t i = 0;
    for (; texts[i]; i++) {
        yajl_val zone = zone_at(timeline, "draw", i);
        const char *name = texts[i];
        if (name[strlen(name) - 1] == ' ')
            name = test_format("%s%.*s", name, strcmp(name, "program ") == 0 ? 12 : 6,
                               event_string(zone, "args.shader"));
        assert_string_equal(event_string(zone, "name"), name);
    }
    assert_zones(timeline, i, .kind = "draw");
    assert_no_loss(timeline);
}

static void names(void)
{
    struct headless scene = scene_open();
    draw_with(with_fragment(FRAGMENT("// not a.name", 1)));
    draw_with(with_fragment(FRAGMENT("#define SHADER_NAME blur", 1)));
    draw_with(with_fragment(FRAGMENT("  //data/shaders/sky.frag\r", 1)));
    draw_with(with_fragment(FRAGMENT("#if 0\n#line 1 \"c:\\fx\\my fog.glsl\"\n#endif", 1)));
    const GLuint fragment = compiled(GL_FRAGMENT_SHADER, FRAGMENT("// water.frag", 1));
    const GLuint program = linked(compiled(GL_VERTEX_SHADER, VERTEX), fragment);
    glObjectLabel(GL_SHADER, fragment, -1, "waves");
    draw_with(program);
    glObjectLabel(GL_PROGRAM, program, 3, "seaside");
    draw();
    glObjectLabel(GL_PROGRAM, program, 0, NULL);
    draw();
    draw_with(0);
    scene_close(&scene);
}

static void names_check(const struct timeline *timeline)
{
    assert_draws(timeline, "program ", "blur ", "sky.frag ", "my fog.glsl ", "waves ", "sea",
                 "waves ", "glDrawArrays");
    assert_null(event_field(zone_at(timeline, "draw", 7), "args.shader"));
    assert_string_equal(event_string(shader_at(timeline, "draw", 2), "hint"), "sky.frag");
    assert_false(event_flag(shader_at(timeline, "draw", 2), "named"));
    assert_int_equal(timeline_count(timeline, .type = "shader_code"), 0);
}

/* The same code has the same id, however it was given. */
static void ids_and_code(void)
{
    struct headless scene = scene_open();
    draw_with(with_fragment(FRAGMENT("", 1)));
    const char *whole = FRAGMENT("", 1), *pieces[] = {whole, "", whole + 20};
    const GLuint fragment = glCreateShader(GL_FRAGMENT_SHADER);
    glShaderSource(fragment, 3, pieces, (GLint[]){20, 0, -1});
    glCompileShader(fragment);
    glShaderSource(fragment, 1, (const char *[]){"never compiled"}, NULL);
    draw_with(linked(fragment, compiled(GL_VERTEX_SHADER, VERTEX)));
    draw_with(with_fragment(FRAGMENT("", 0)));
    scene_close(&scene);
}

static int64_t code_size(const struct timeline *timeline, yajl_val shader, const char *part,
                         const char *format)
{
    timeline_each (code, timeline, .type = "shader_code") {
        if (strcmp(event_string(code, "shader"), event_string(shader, "shader")) == 0 &&
            strcmp(event_string(code, "part"), part) == 0) {
            assert_string_equal(event_string(code, "format"), format);
            return event_integer(code, "size");
        }
    }
    return 0;
}

static void ids_and_code_check(const struct timeline *timeline)
{
    yajl_val twice = shader_at(timeline, "draw", 0), other = shader_at(timeline, "draw", 2);
    assert_ptr_equal(shader_at(timeline, "draw", 1), twice);
    assert_ptr_not_equal(other, twice);
    /* Traces of other runs and other builds are compared by it. */
    assert_string_equal(event_string(twice, "shader"), "5ad2e0e4c525");
    assert_string_equal(event_string(twice, "api"), "opengl");
    assert_string_equal(event_string(twice, "kind"), "program");
    assert_string_equal(event_string(twice, "stages"), "vertex, fragment");
    assert_int_equal(event_integer(twice, "creation_count"), 2);
    assert_memory_equal(event_string(twice, "stage_hashes"), event_string(other, "stage_hashes"),
                        8);
    assert_string_not_equal(event_string(twice, "stage_hashes"),
                            event_string(other, "stage_hashes"));

    yajl_val link = timeline_nth(timeline, 3, .name = "glLinkProgram");
    assert_string_equal(event_string(link, "args.shader"), event_string(other, "shader"));
    assert_in_range(event_integer(other, "creation_ns"), 1,
                    event_integer(other, "total_creation_ns"));
    const bool kept = this_case->keeps_shaders;
    assert_int_equal(code_size(timeline, twice, "vertex", "glsl"), kept ? strlen(VERTEX) : 0);
    assert_int_equal(code_size(timeline, twice, "fragment", "glsl"),
                     kept ? strlen(FRAGMENT("", 1)) : 0);
}

static void relinks_and_deletions(void)
{
    struct headless scene = scene_open();
    const GLuint vertex = compiled(GL_VERTEX_SHADER, VERTEX);
    const GLuint first = compiled(GL_FRAGMENT_SHADER, FRAGMENT("// first.frag", 1));
    const GLuint second = compiled(GL_FRAGMENT_SHADER, FRAGMENT("// second.frag", 1));
    const GLuint program = linked(vertex, first);
    draw_with(program);
    glDetachShader(program, first);
    glAttachShader(program, second);
    glDeleteShader(second);
    draw();
    glLinkProgram(program);
    draw();
    /* A link that fails leaves the last one in use. */
    glAttachShader(program, first);
    glLinkProgram(program);
    REQUIRE(!is_linked(program));
    draw();
    glDetachShader(program, first);
    glLinkProgram(program);
    glObjectLabel(GL_PROGRAM, program, -1, "doomed");
    glDeleteProgram(program);
    draw();
    glUseProgram(0);
    glDeleteShader(first);
    /* Mesa gives out the names again. */
    for (int i = 0; i < 3; i++)
        draw_with(with_fragment(FRAGMENT("// third.frag", 1)));
    scene_close(&scene);
}

static void relinks_and_deletions_check(const struct timeline *timeline)
{
    assert_draws(timeline, "first.frag ", "first.frag ", "second.frag ", "second.frag ", "doomed",
                 "third.frag ", "third.frag ", "third.frag ");
}

/* A common slip, which only sets an error and leaves the answer as it was. */
static void status_of_the_wrong_kind(void)
{
    struct headless scene = scene_open();
    const GLuint program = glCreateProgram();
    glAttachShader(program, compiled(GL_VERTEX_SHADER, VERTEX));
    glAttachShader(program, compiled(GL_FRAGMENT_SHADER, FRAGMENT("// good.frag", 1)));
    glLinkProgram(program);
    GLint status = GL_FALSE;
    glGetShaderiv(program, GL_LINK_STATUS, &status);
    REQUIRE(glGetError() != GL_NO_ERROR);
    draw_with(program);
    scene_close(&scene);
}

static void status_of_the_wrong_kind_check(const struct timeline *timeline)
{
    assert_draws(timeline, "good.frag ");
}

/* The driver refuses these before it reads anything. */
static void refused_sources(void)
{
    struct headless scene = scene_open();
    const GLuint program = glCreateProgram();
    const GLuint fragment = glCreateShader(GL_FRAGMENT_SHADER);
    const char *source = FRAGMENT("// good.frag", 1);
    const void *nowhere = (const void *)8;
    glShaderSource(fragment, 1, &source, NULL);
    glShaderSource(program, 1, nowhere, NULL);
    REQUIRE(glGetError() == GL_INVALID_OPERATION);
    glShaderSource(fragment, -1, nowhere, NULL);
    REQUIRE(glGetError() == GL_INVALID_VALUE);
    glShaderBinary(1, &program, GL_SHADER_BINARY_FORMAT_SPIR_V, nowhere, 64);
    REQUIRE(glGetError() != GL_NO_ERROR);
    glCompileShader(fragment);
    glAttachShader(program, compiled(GL_VERTEX_SHADER, VERTEX));
    glAttachShader(program, fragment);
    glLinkProgram(program);
    draw_with(program);
    scene_close(&scene);
}

static void refused_sources_check(const struct timeline *timeline)
{
    assert_draws(timeline, "good.frag ");
}

static void share_groups(void)
{
    struct headless maker = scene_open();
    const GLuint program = with_fragment(FRAGMENT("// shared.frag", 1));
    struct headless stranger = scene_open();
    REQUIRE(with_fragment(FRAGMENT("// own.frag", 1)) == program);
    draw_with(program);
    glFinish();
    scene_close(&stranger);
    struct headless sharer = headless_open(PROFILE_CORE, 64, maker.context);
    headless_close(&maker);
    headless_bind(&sharer);
    draw_with(program);
    scene_close(&sharer);
}

static void share_groups_check(const struct timeline *timeline)
{
    assert_draws(timeline, "own.frag ", "shared.frag ");
}

/* A context that has used a name before must see what another has made of it since. */
static void changes_by_a_sharer(void)
{
    struct headless user = scene_open();
    const GLuint vertex = compiled(GL_VERTEX_SHADER, VERTEX);
    const GLuint first = compiled(GL_FRAGMENT_SHADER, FRAGMENT("// first.frag", 1));
    const GLuint second = compiled(GL_FRAGMENT_SHADER, FRAGMENT("// second.frag", 1));
    const GLuint program = linked(vertex, first);
    draw_with(program);
    draw_with(program);
    glUseProgram(0);
    struct headless maker = headless_open(PROFILE_CORE, 0, user.context);
    glDetachShader(program, first);
    glAttachShader(program, second);
    glLinkProgram(program);
    glFinish();
    headless_bind(&user);
    draw_with(program);
    scene_close(&user);
    headless_close(&maker);
}

static void changes_by_a_sharer_check(const struct timeline *timeline)
{
    assert_draws(timeline, "first.frag ", "first.frag ", "second.frag ");
}

static GLuint separable(GLenum stage, const char *source)
{
    return glCreateShaderProgramv(stage, 1, &source);
}

static void pipelines(void)
{
    struct headless scene = scene_open();
    const GLuint whole = with_fragment(FRAGMENT("// red.frag", 1));
    const GLuint green = separable(GL_FRAGMENT_SHADER, FRAGMENT("// green.frag", 1));
    GLuint pipeline;
    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, separable(GL_VERTEX_SHADER, VERTEX));
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, green);
    glUseProgramStages(pipeline, GL_COMPUTE_SHADER_BIT,
                       separable(GL_COMPUTE_SHADER, COMPUTE("// sum.comp", "local_size_x = 1")));
    draw_with(whole);
    draw_with(0);
    glDispatchCompute(1, 1, 1);
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT,
                       separable(GL_FRAGMENT_SHADER, FRAGMENT("// red.frag", 1)));
    draw();
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, green);
    glObjectLabel(GL_PROGRAM_PIPELINE, pipeline, -1, "grass");
    draw();
    glDeleteProgramPipelines(1, &pipeline);
    draw();
    scene_close(&scene);
}

static void pipelines_check(const struct timeline *timeline)
{
    assert_draws(timeline, "red.frag ", "green.frag ", "red.frag ", "grass", "glDrawArrays");
    assert_ptr_equal(shader_at(timeline, "draw", 2), shader_at(timeline, "draw", 0));
    yajl_val joined = shader_at(timeline, "draw", 1);
    assert_string_equal(event_string(joined, "stages"), "vertex, fragment");
    assert_int_equal(code_size(timeline, joined, "vertex", "glsl"), strlen(VERTEX));
    assert_string_equal(event_string(shader_at(timeline, "dispatch", 0), "hint"), "sum.comp");
}

static void binaries(void)
{
    struct headless scene = scene_open();
    static char binary[1 << 16];
    const char *const sources[] = {FRAGMENT("", 1), FRAGMENT("", 0)};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        GLsizei size;
        GLenum format;
        glGetProgramBinary(with_fragment(sources[i]), sizeof binary, &size, &format, binary);
        for (int copy = 0; copy < 2; copy++) {
            const GLuint program = glCreateProgram();
            glProgramBinary(program, format, binary, size);
            REQUIRE(is_linked(program));
            draw_with(program);
        }
    }
    scene_close(&scene);
}

static void binaries_check(const struct timeline *timeline)
{
    assert_draws(timeline, "program ", "program ", "program ", "program ");
    assert_ptr_equal(shader_at(timeline, "draw", 0), shader_at(timeline, "draw", 1));
    assert_ptr_not_equal(shader_at(timeline, "draw", 1), shader_at(timeline, "draw", 2));
    assert_cpu_zones(timeline, 4, "glProgramBinary");
}

static void spirv(void)
{
    struct headless scene = scene_open();
    const PFNGLSPECIALIZESHADERPROC specialize =
        (PFNGLSPECIALIZESHADERPROC)eglGetProcAddress("glSpecializeShaderARB");
    for (GLuint width = 4; width <= 8; width += 4) {
        const GLuint shader = glCreateShader(GL_COMPUTE_SHADER);
        glShaderBinary(1, &shader, GL_SHADER_BINARY_FORMAT_SPIR_V, tiles_comp, sizeof tiles_comp);
        specialize(shader, "main", 2, (GLuint[]){5, 3}, (GLuint[]){(GLuint)-7, width});
        dispatch_with(linked(shader, 0));
    }
    scene_close(&scene);
}

static void spirv_check(const struct timeline *timeline)
{
    for (size_t i = 0; i < 2; i++) {
        yajl_val shader = shader_at(timeline, "dispatch", i);
        assert_string_equal(event_string(shader, "specialization"),
                            i ? "3=8, STEPS=-7" : "3=4, STEPS=-7");
        assert_string_equal(event_string(shader, "workgroup_size"), i ? "8x2x1" : "4x2x1");
        assert_int_equal(code_size(timeline, shader, "compute", "spirv"), sizeof tiles_comp);
    }
}

/* The list's draws are not counted as those of the program that was in use before. */
static void display_lists(void)
{
    struct headless scene = scene_open();
    const GLuint inner = program_labelled("inner", 1), outer = program_labelled("outer", 2);
    glUseProgram(outer);
    glNewList(1, GL_COMPILE);
    glUseProgram(inner);
    glRectf(0, 0, 1, 1);
    glEndList();
    draw();
    glCallList(1);
    draw();
    draw_with(outer);
    scene_close(&scene);
}

static void display_lists_check(const struct timeline *timeline)
{
    assert_draws(timeline, "outer", "glCallList", "glDrawArrays", "outer");
}

int main(int argc, char **argv)
{
    static const struct gl_case cases[] = {
        LAYER(names, .detail = "draw", .profile = PROFILE_COMPATIBILITY),
        LAYER(ids_and_code, .detail = "draw"),
        ZINK(ids_and_code, .detail = "draw", .keeps_shaders = true),
        LAYER(relinks_and_deletions, .detail = "draw"),
        LAYER(status_of_the_wrong_kind, .detail = "draw"),
        LAYER(refused_sources, .detail = "draw"),
        LAYER(share_groups, .detail = "draw"),
        LAYER(changes_by_a_sharer, .detail = "draw"),
        LAYER(pipelines, .detail = "draw", .keeps_shaders = true, .profile = PROFILE_COMPATIBILITY),
        LAYER(binaries, .detail = "draw"),
        LAYER(spirv, .keeps_shaders = true),
        LAYER(display_lists, .detail = "draw", .profile = PROFILE_COMPATIBILITY),
    };
    return cases_main(argc, argv, cases, COUNT_OF(cases));
}
