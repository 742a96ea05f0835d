/* Stands in for the functions through which a timer is seen. */
#include "tests/opengl/mock.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <dlfcn.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define GL_GPU_DISJOINT_EXT 0x8FBB

typedef void (*function)(void);

static struct mock_gl mock;

struct mock_gl *mock_gl(void)
{
    return &mock;
}

/* Were RTLD_NEXT taken as the layer's, this would find the mock's own function. */
static function real(const char *name)
{
    return ((function(*)(const char *))dlsym(RTLD_NEXT, "eglGetProcAddress"))(name);
}

#define REAL(name, ours)             \
    static __typeof__(&(ours)) next; \
    if (!next)                       \
    next = (__typeof__(&(ours)))real(name)

/* Mesa's software drivers count CLOCK_MONOTONIC. */
static uint64_t distort(uint64_t true_ns)
{
    static struct hostile_clock clock;
    if (!clock.busy_ns)
        hostile_clock_start(&clock, mock.clock, hostile_now_ns());
    return hostile_clock_ticks(&clock, (int64_t)true_ns);
}

static void get_integer64(GLenum name, GLint64 *value)
{
    REAL("glGetInteger64v", get_integer64);
    next(name, value);
    if (name == GL_TIMESTAMP)
        *value = mock.no_clock_samples ? 0 : (GLint64)distort((uint64_t)*value);
}

static bool is_too_late(GLuint query)
{
    static void (*get)(GLuint, GLenum, GLint64 *);
    if (!get)
        get = (__typeof__(get))real("glGetQueryObjecti64v");
    GLint64 time_ns = 0;
    get(query, GL_QUERY_RESULT, &time_ns);
    return time_ns > mock.available_until_ns;
}

static void get_availability(GLuint query, GLenum name, GLuint *value)
{
    REAL("glGetQueryObjectuiv", get_availability);
    next(query, name, value);
    if (name == GL_QUERY_RESULT_AVAILABLE && (mock.nothing_available || mock.context_lost))
        *value = mock.context_lost;
    if (name == GL_QUERY_RESULT_AVAILABLE && mock.available_until_ns && is_too_late(query))
        *value = GL_FALSE;
}

static void get_result(GLuint query, GLenum name, GLuint64 *value)
{
    REAL("glGetQueryObjectui64v", get_result);
    GLuint available;
    get_availability(query, GL_QUERY_RESULT_AVAILABLE, &available);
    mock.reads_that_would_wait += !available;
    if (mock.context_lost)
        return;
    next(query, name, value);
    *value = distort(*value);
}

static void get_query(GLenum target, GLenum name, GLint *value)
{
    REAL("glGetQueryiv", get_query);
    next(target, name, value);
    mock.timer_calls++;
    if (name == GL_QUERY_COUNTER_BITS && (mock.no_counter_bits || mock.clock.bits))
        *value = (GLint)mock.clock.bits;
}

static void generate(GLsizei count, GLuint *names)
{
    REAL("glGenQueries", generate);
    next(count, names);
    mock.timer_calls++;
    mock.live_queries += count;
}

static void stamp(GLuint query, GLenum target)
{
    REAL("glQueryCounter", stamp);
    next(query, target);
    mock.stamps++;
}

static const GLubyte *get_string(GLenum name)
{
    REAL("glGetString", get_string);
    if (mock.version && (name == GL_VERSION || name == GL_EXTENSIONS))
        return (const GLubyte *)(name == GL_VERSION ? mock.version : "");
    return next(name);
}

static void get_integer(GLenum name, GLint *value)
{
    REAL("glGetIntegerv", get_integer);
    next(name, value);
    if (name == GL_CONTEXT_PROFILE_MASK && mock.no_profile_mask)
        *value = 0;
    if (name == GL_GPU_DISJOINT_EXT) {
        *value = mock.disjoint;
        mock.disjoint = false;
    }
}

EXPORTED void glGetIntegerv(GLenum pname, GLint *params)
{
    get_integer(pname, params);
}

EXPORTED GLenum glClientWaitSync(GLsync sync, GLbitfield flags, GLuint64 timeout)
{
    REAL("glClientWaitSync", glClientWaitSync);
    return mock.fences_are_pending ? GL_TIMEOUT_EXPIRED : next(sync, flags, timeout);
}

EXPORTED void glGetSynciv(GLsync sync, GLenum pname, GLsizei count, GLsizei *length, GLint *values)
{
    REAL("glGetSynciv", glGetSynciv);
    next(sync, pname, count, length, values);
    if (mock.fences_are_pending)
        *values = GL_UNSIGNALED;
}

EXPORTED function eglGetProcAddress(const char *name)
{
    static const struct {
        const char *name;
        function ours;
    } mocks[] = {
        {"glGenQueries", (function)generate},
        {"glGetInteger64v", (function)get_integer64},
        {"glGetIntegerv", (function)get_integer},
        {"glGetQueryObjectui64v", (function)get_result},
        {"glGetQueryObjectuiv", (function)get_availability},
        {"glGetQueryiv", (function)get_query},
        {"glGetString", (function)get_string},
        {"glQueryCounter", (function)stamp},
    };
    for (size_t i = 0; i < sizeof mocks / sizeof *mocks; i++) {
        size_t length = strlen(mocks[i].name);
        if (strncmp(name, mocks[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "EXT") == 0))
            return mocks[i].ours;
    }
    return real(name);
}
