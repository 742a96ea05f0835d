/* The hooks of OpenGL's own commands: a macro for each role in generate.py, here or in
 * object_hooks.h. */
#include "layers/opengl/engine.h"
#include "layers/opengl/hooks.h"
#include "layers/opengl/object_hooks.h"

#include <glad/gl.h>

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses

#define UNPACK(...) __VA_ARGS__

/* A hook reads the slot along with its state, so that one call finds both. */
#undef NEXT
#define NEXT(function) NEXT_IN(slot, function)

/* Below draw detail, only the first command of a pass calls the engine. */
#define WORK_BEGIN(name, scope, uses_framebuffer, keys, values)                               \
    static const struct gl_command command = {#name, scope, uses_framebuffer, {UNPACK keys}}; \
    const bool has_zone =                                                                     \
        state && state->wanted_work & WORK_BIT(scope) &&                                      \
        engine->work_begin(state, &command,                                                   \
                           (const uint64_t[GL_COMMAND_MAX_ARGUMENTS]){UNPACK values});

#define WORK(name, arguments, scope, uses_framebuffer, names_window, keys, values, then)           \
    WORK_BEGIN(name, scope, uses_framebuffer, keys, values)                                        \
    FIRST_DRAW((uses_framebuffer) ? state->may_wait_for_window : (names_window),                   \
               (uses_framebuffer) ? GL_WINDOW_IF_BOUND : GL_WINDOW_BY_NAME, NEXT(name) arguments); \
    if (state) {                                                                                   \
        state->has_new_work = true;                                                                \
        then;                                                                                      \
        state->work_counts[scope] += !state->skips_counting;                                       \
    }                                                                                              \
    if (has_zone)                                                                                  \
        engine->work_end(state, &command);

/* Below draw detail a barrier is only counted, and is no reason for a stamp. */
#define BARRIER(name, arguments, keys, values)           \
    WORK_BEGIN(name, SCOPE_BARRIER, false, keys, values) \
    NEXT(name) arguments;                                \
    if (state)                                           \
        engine->barrier_made(state);                     \
    if (has_zone) {                                      \
        state->has_new_work = true;                      \
        engine->work_end(state, &command);               \
    }

#define CLEARED(target, name, buffer, draw_buffer) \
    engine->framebuffer_cleared(state, (struct gl_target){target, name}, buffer, draw_buffer)

#define DRAW(name, arguments, ...) WORK(name, arguments, SCOPE_DRAW, true, false, __VA_ARGS__, )
#define CLEAR(name, arguments, ...)                                 \
    WORK(name, arguments, SCOPE_TRANSFER, true, false, __VA_ARGS__, \
         CLEARED(GL_FRAMEBUFFER, 0, p0, GL_CLEAR_BY_MASK))
#define CLEAR_BUFFER(name, arguments, ...)                          \
    WORK(name, arguments, SCOPE_TRANSFER, true, false, __VA_ARGS__, \
         CLEARED(GL_FRAMEBUFFER, 0, p0, p1))
#define BLIT(name, arguments, ...) WORK(name, arguments, SCOPE_TRANSFER, true, false, __VA_ARGS__, )
#define TRANSFER(name, arguments, ...) \
    WORK(name, arguments, SCOPE_TRANSFER, false, false, __VA_ARGS__, )
#define CLEAR_NAMED(name, arguments, ...) \
    WORK(name, arguments, SCOPE_TRANSFER, false, p0 == 0, __VA_ARGS__, CLEARED(0, p0, p1, p2))
#define BLIT_NAMED(name, arguments, ...) \
    WORK(name, arguments, SCOPE_TRANSFER, false, p0 == 0 || p1 == 0, __VA_ARGS__, )
#define DISPATCH(name, arguments, ...) \
    WORK(name, arguments, SCOPE_DISPATCH, false, false, __VA_ARGS__, )
#define CALL_LIST(name, arguments, ...) \
    WORK(name, arguments, SCOPE_DRAW, true, false, __VA_ARGS__, engine->list_called(state))
#define UNTIMED(name, arguments, last)     \
    if (state && state->awaits_first_work) \
        engine->untimed_work_begin(state); \
    AFTER(name, arguments, if (state) state->has_new_work = true)

#define REPORT_CALL(name, arguments, call) REPORTED(#name, call, NEXT(name) arguments, true);
#define FLUSH(name, arguments, last) REPORT_CALL(name, arguments, GL_CALL_FLUSH)
#define FINISH(name, arguments, last) REPORT_CALL(name, arguments, GL_CALL_FINISH)
#define READ_PIXELS(name, arguments, last) REPORT_CALL(name, arguments, GL_CALL_READ_PIXELS)
#define READ_BACK(name, arguments, last) REPORT_CALL(name, arguments, GL_CALL_READ_BACK)
#define ACCESS(name, arguments, last) MAY_FLUSH(NEXT(name) arguments);

#define FENCE(name, arguments, last)                                      \
    GLsync result;                                                        \
    MAY_FLUSH(result = NEXT(name) arguments; REPORT(fence_made, result)); \
    return result;

/* Runs the statement, in a CPU zone if it `waits`. */
#define WAIT(name, statement, waits, may_flush)           \
    if (waits)                                            \
        REPORTED(#name, GL_CALL_ACCESS, statement, true); \
    else if (may_flush)                                   \
        MAY_FLUSH(statement);                             \
    else                                                  \
        statement;

#define CLIENT_WAIT(name, arguments, timeout)                                         \
    GLenum result;                                                                    \
    WAIT(name, result = fence_outcome(p0, NEXT(name) arguments), (timeout) > 0, true) \
    if (state && (timeout) == 0)                                                      \
        engine->fence_polled((uintptr_t)p0, result != GL_TIMEOUT_EXPIRED);            \
    return result;

#define GET_SYNC(name, arguments, values)                    \
    NEXT(name) arguments;                                    \
    if (state && p1 == GL_SYNC_STATUS && p2 > 0 && (values)) \
        engine->fence_polled((uintptr_t)p0, *(values) != GL_UNSIGNALED);

/* A map that need not keep a buffer's contents in order gives the driver no reason to flush. */
#define MAP_FREELY \
    (GL_MAP_UNSYNCHRONIZED_BIT | GL_MAP_INVALIDATE_BUFFER_BIT | GL_MAP_INVALIDATE_RANGE_BIT)

#define MAP_RANGE(name, arguments, access)                                                      \
    void *result;                                                                               \
    WAIT(name, result = NEXT(name) arguments, (access)&GL_MAP_READ_BIT, !((access)&MAP_FREELY)) \
    if (state)                                                                                  \
        state->may_have_work = true;                                                            \
    return result;

#define MAP(name, arguments, access) \
    MAP_RANGE(name, arguments, (access) == GL_WRITE_ONLY ? GL_MAP_WRITE_BIT : GL_MAP_READ_BIT)

#define BEGIN(name, arguments, last) BEFORE(name, arguments, REPORT(block_open, GL_BLOCK_PRIMITIVE))
#define END(name, arguments, last)                                                    \
    FIRST_DRAW(state->may_wait_for_window, GL_WINDOW_IF_BOUND, NEXT(name) arguments); \
    REPORT(block_close, GL_BLOCK_PRIMITIVE);
#define NEW_LIST(name, arguments, last) BEFORE(name, arguments, list_open(p0, p1))
#define END_LIST(name, arguments, last) AFTER(name, arguments, REPORT(block_close, GL_BLOCK_LIST))

#define PUSH_GROUP(name, arguments, last) AFTER(name, arguments, group_push(p0, p2, p3))
#define POP_GROUP(name, arguments, last) BEFORE(name, arguments, REPORT(group_pop, SCOPE_LABEL))
#define PUSH_MARKER(name, arguments, last) \
    AFTER(name, arguments, REPORT(group_push, SCOPE_QUEUE_LABEL, p1, p0 > 0 ? p0 : -1))
#define POP_MARKER(name, arguments, last) \
    BEFORE(name, arguments, REPORT(group_pop, SCOPE_QUEUE_LABEL))

#define BEGIN_QUERY(name, arguments, id) BEFORE(name, arguments, REPORT(query_name_wanted, id))
#define QUERY_COUNTER(name, arguments, last) BEFORE(name, arguments, REPORT(query_name_wanted, p0))
#define DELETE_QUERIES(name, arguments, last) \
    BEFORE(name, arguments, EACH_NAME(REPORT(query_name_wanted, p1[i])))
#define IS_QUERY(name, arguments, id) \
    return NEXT(name) arguments && !(state && engine->query_is_ours(state, id));

/* Hands the disjoint flag back. Where it does not exist the call fails, and must leave the
 * program's value alone. */
#define GET(name, arguments, data)                                        \
    NEXT(name) arguments;                                                 \
    if (p0 == GL_GPU_DISJOINT_EXT && state && state->has_disjoint_flag && \
        engine->disjoint_read(state, *(data) != 0))                       \
        *(data) = 1;

// NOLINTEND(bugprone-macro-parentheses)

static GLenum fence_outcome(GLsync fence, GLenum outcome)
{
    READ_STATE();
    if (outcome == GL_ALREADY_SIGNALED || outcome == GL_CONDITION_SATISFIED)
        REPORT(fence_signalled, fence);
    return outcome;
}

static void list_open(GLuint list, GLenum mode)
{
    READ_STATE();
    if (list && (mode == GL_COMPILE || mode == GL_COMPILE_AND_EXECUTE))
        REPORT(block_open, mode == GL_COMPILE ? GL_BLOCK_LIST : GL_BLOCK_EXECUTED_LIST);
}

static void group_push(GLenum source, GLsizei length, const GLchar *text)
{
    READ_STATE();
    if (source == GL_DEBUG_SOURCE_APPLICATION || source == GL_DEBUG_SOURCE_THIRD_PARTY)
        REPORT(group_push, SCOPE_LABEL, text, length);
}

#define COMMAND(role, name, result, parameters, arguments, ...) \
    EXPORTED result name parameters;                            \
    static HOOK(name);                                          \
    result name parameters                                      \
    {                                                           \
        READ_STATE();                                           \
        const unsigned slot = thread_slot;                      \
        role(name, arguments, __VA_ARGS__)                      \
    }
#include <opengl_commands.h>
#undef COMMAND

static const struct hook_entry hooks[] = {
#define COMMAND HOOK_ENTRY
#include <opengl_commands.h> // NOLINT(readability-duplicate-include)
};

const struct hook_list gl_hooks = HOOK_LIST(hooks);
