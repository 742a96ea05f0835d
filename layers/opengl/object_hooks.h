/* The roles of the hooks that make, change, bind and delete objects. Only for commands.c. */
#ifndef GPUZONE_LAYERS_OPENGL_OBJECT_HOOKS_H
#define GPUZONE_LAYERS_OPENGL_OBJECT_HOOKS_H

#include "layers/opengl/engine.h"

#include <glad/gl.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses

#define BEFORE(name, arguments, statement) \
    statement;                             \
    NEXT(name) arguments;

#define AFTER(name, arguments, statement) \
    NEXT(name) arguments;                 \
    statement;

/* For a command that starts with a count and an array of names. */
#define EACH_NAME(statement)                        \
    for (GLsizei i = 0; state && p1 && i < p0; i++) \
    statement

/* Runs the statement in a CPU zone, and then `report`, for which `call` says how long it took. */
#define COMPILING(name, statement, report)                               \
    struct gl_compile call = {.start_ns = state ? engine->now_ns() : 0}; \
    TIMED(                                                               \
        #name, statement; if (state) {                                   \
            call.duration_ns = engine->now_ns() - call.start_ns;         \
            call.has_zone = start_ticks != 0;                            \
            report;                                                      \
        });

#define CREATE_SHADER(name, arguments, last)    \
    const GLuint result = NEXT(name) arguments; \
    REPORT(shader_created, result, p0);         \
    return result;
#define SHADER_SOURCE(name, arguments, last) \
    AFTER(name, arguments, REPORT(shader_source_given, p0, (struct gl_source){p1, p2, p3}))
#define SHADER_BINARY(name, arguments, last) \
    AFTER(name, arguments,                   \
          if (p3 && p4 > 0) EACH_NAME(REPORT(shader_binary_given, p1[i], p3, (size_t)p4)))
#define COMPILE(name, arguments, last) \
    COMPILING(name, NEXT(name) arguments, REPORT(shader_compiled, call, p0, NULL))
#define SPECIALIZE(name, arguments, last) \
    COMPILING(name, NEXT(name) arguments, \
              REPORT(shader_compiled, call, p0, &(struct gl_specialization){p1, p2, p3, p4}))

#define CREATE_PROGRAM(name, arguments, last)   \
    const GLuint result = NEXT(name) arguments; \
    REPORT(program_created, result);            \
    return result;
#define ATTACH_SHADER(name, arguments, last) \
    AFTER(name, arguments, REPORT(program_attached, p0, p1, true))
#define DETACH_SHADER(name, arguments, last) \
    AFTER(name, arguments, REPORT(program_attached, p0, p1, false))
#define LINK(name, arguments, last) \
    COMPILING(name, NEXT(name) arguments, REPORT(program_linked, call, p0, NULL, 0))
#define PROGRAM_BINARY(name, arguments, last) \
    COMPILING(name, NEXT(name) arguments,     \
              if (p2 && p3 > 0) REPORT(program_linked, call, p0, p2, (size_t)p3))
#define MAKE_PROGRAM(name, arguments, last)                                             \
    GLuint result;                                                                      \
    COMPILING(name, result = NEXT(name) arguments,                                      \
              REPORT(program_made, call, result, p0, (struct gl_source){p1, p2, NULL})) \
    return result;

/* A driver that compiles on other threads waits for them here. It is a common slip to ask
 * glGetShaderiv() about a link, which fails and gives no answer. */
#define COMPILE_STATUS(name, arguments, last)                                   \
    if (p1 == GL_COMPILE_STATUS) {                                              \
        COMPILING(name, NEXT(name) arguments, REPORT(shader_awaited, call, p0)) \
    } else if (p1 == GL_LINK_STATUS && strcmp(#name, "glGetShaderiv") != 0) {   \
        COMPILING(name, NEXT(name) arguments,                                   \
                  if (p2) REPORT(program_awaited, call, p0, *p2 != GL_FALSE))   \
    } else {                                                                    \
        NEXT(name) arguments;                                                   \
    }

#define DELETE_PROGRAM(name, arguments, last) \
    BEFORE(name, arguments, REPORT(program_or_shader_deleted, p0))
#define USE_PROGRAM(name, arguments, last) AFTER(name, arguments, REPORT(program_used, p0))
#define BIND_PIPELINE(name, arguments, last) AFTER(name, arguments, REPORT(pipeline_bound, p0))
#define USE_STAGES(name, arguments, last) \
    AFTER(name, arguments, REPORT(pipeline_stages_set, p0, p1, p2))
#define DELETE_PIPELINES(name, arguments, last) \
    BEFORE(name, arguments, EACH_NAME(REPORT(pipeline_deleted, p1[i])))

#define IMAGE_DEFINED(target, unit, image, level, format, ...) \
    REPORT(image_defined,                                      \
           &(struct gl_image_call){target, unit, image, level, (unsigned)(format), __VA_ARGS__})
#define DEFINE_IMAGE(name, arguments, ...) AFTER(name, arguments, IMAGE_DEFINED(__VA_ARGS__))
#define UPLOAD_IMAGE(name, arguments, ...) \
    UNTIMED(name, arguments, 0)            \
    IMAGE_DEFINED(__VA_ARGS__);
#define TEXTURE_VIEW(name, arguments, last) \
    AFTER(name, arguments, REPORT(texture_viewed, p0, p2, p3, p4))
#define ACTIVE_TEXTURE(name, arguments, last) \
    AFTER(name, arguments, REPORT(texture_unit_chosen, p0))
#define BIND_IMAGE(name, arguments, last) AFTER(name, arguments, REPORT(image_bound, 0, p0, p1))
#define BIND_MULTI_TEXTURE(name, arguments, last) \
    AFTER(name, arguments, REPORT(image_bound, p0, p1, p2))
#define BIND_TEXTURE_UNIT(name, arguments, last) \
    AFTER(name, arguments, REPORT(texture_bound_to_unit, p0, p1))
/* A call that goes past the last unit fails before it reads a name. */
#define BIND_TEXTURES(name, arguments, last)                                       \
    NEXT(name) arguments;                                                          \
    for (GLsizei i = 0; state && i < p1 && (int64_t)p0 + p1 <= TEXTURE_UNITS; i++) \
        REPORT(texture_bound_to_unit, p0 + (GLuint)i, p2 ? p2[i] : 0);
#define CREATE_TEXTURES(name, arguments, last)      \
    NEXT(name) arguments;                           \
    for (GLsizei i = 0; state && p2 && i < p1; i++) \
        REPORT(texture_created, p0, p2[i]);
#define DELETE_TEXTURES(name, arguments, last) \
    BEFORE(name, arguments, EACH_NAME(REPORT(image_deleted, false, p1[i])))
#define DELETE_RENDERBUFFERS(name, arguments, last) \
    BEFORE(name, arguments, EACH_NAME(REPORT(image_deleted, true, p1[i])))

#define BIND_FRAMEBUFFER(name, arguments, last) \
    AFTER(name, arguments, REPORT(framebuffer_bound, p0, p1))
#define DELETE_FRAMEBUFFERS(name, arguments, last) \
    BEFORE(name, arguments, EACH_NAME(REPORT(framebuffer_deleted, p1[i])))
#define ATTACH_IMAGE(name, arguments, target, framebuffer, attachment, image_target, image, level, \
                     layer, samples)                                                               \
    AFTER(name, arguments,                                                                         \
          REPORT(framebuffer_attached, (struct gl_target){target, framebuffer},                    \
                 &(struct gl_attach_call){attachment, image_target, image, level, (int)(layer),    \
                                          samples}))
#define DRAW_BUFFERS(name, arguments, target, framebuffer, count, buffers) \
    AFTER(name, arguments,                                                 \
          REPORT(framebuffer_draws_to, (struct gl_target){target, framebuffer}, count, buffers))
#define DRAW_BUFFER(name, arguments, target, framebuffer, buffer) \
    DRAW_BUFFERS(name, arguments, target, framebuffer, 1, &buffer)
#define INVALIDATE(name, arguments, target, framebuffer, count, attachments)              \
    AFTER(name, arguments,                                                                \
          REPORT(framebuffer_invalidated, (struct gl_target){target, framebuffer}, count, \
                 attachments))

#define PUSH_ATTRIBUTES(name, arguments, mask) \
    AFTER(name, arguments, REPORT(attributes_pushed, mask))
#define POP_ATTRIBUTES(name, arguments, last) \
    AFTER(name, arguments, if (state) engine->attributes_popped(state))

#define OBJECT_LABEL(name, arguments, last) AFTER(name, arguments, object_label(p0, p1, p2, p3))
#define LABEL_OBJECT(name, arguments, last) \
    AFTER(name, arguments, object_label(p0, p1, p2 > 0 ? p2 : -1, p3))

// NOLINTEND(bugprone-macro-parentheses)

static inline void object_label(GLenum type, GLuint object, GLsizei length, const GLchar *text)
{
    /* As EXT_debug_label calls them. */
    enum { PROGRAM_OBJECT = 0x8B40, SHADER_OBJECT = 0x8B48, PROGRAM_PIPELINE_OBJECT = 0x8A4F };
    READ_STATE();
    if (type == GL_FRAMEBUFFER)
        REPORT(object_labelled, GL_LABELLED_FRAMEBUFFER, object, text, length);
    else if (type == GL_SHADER || type == SHADER_OBJECT)
        REPORT(object_labelled, GL_LABELLED_SHADER, object, text, length);
    else if (type == GL_PROGRAM || type == PROGRAM_OBJECT)
        REPORT(object_labelled, GL_LABELLED_PROGRAM, object, text, length);
    else if (type == GL_PROGRAM_PIPELINE || type == PROGRAM_PIPELINE_OBJECT)
        REPORT(object_labelled, GL_LABELLED_PIPELINE, object, text, length);
}

#endif
