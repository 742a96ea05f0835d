/* Finding out what a context can do, without causing an error in any version of OpenGL. */
#include "gpu/opengl/context.h"

#define ES_PREFIX "OpenGL ES"

atomic_uint stops_in_progress;

struct gl_version {
    bool es;
    int number; /* as 33 for 3.3; 0: unknown */
};

struct glad_loader {
    const struct gl_system *system;
    struct gl_version version;
};

static struct gl_version version_parse(const char *text)
{
    struct gl_version version = {.es = strncmp(text, ES_PREFIX, strlen(ES_PREFIX)) == 0};
    text += strcspn(text, "0123456789");
    if (text[0] && text[1] == '.' && text[2])
        version.number = (text[0] - '0') * 10 + (text[2] - '0');
    return version;
}

/* Whether the engine calls that function. glad asks for a thousand, and a driver may search for
 * each or make a stub. */
static bool is_used(const char *name)
{
    static const char *const used[] = {
        "glBindBuffer",  "glDeleteQueries",       "glGenQueries",        "glGetInteger64v",
        "glGetIntegerv", "glGetQueryObjectui64v", "glGetQueryObjectuiv", "glGetQueryiv",
        "glGetString",   "glGetStringi",          "glIsBuffer",          "glIsQuery",
        "glPopAttrib",   "glPushAttrib",          "glQueryCounter",      "glGetProgramiv"};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++) {
        const size_t length = strlen(used[i]);
        if (strncmp(name, used[i], length) == 0 &&
            (!name[length] || strcmp(name + length, "EXT") == 0))
            return true;
    }
    return false;
}

static GLADapiproc load(void *argument, const char *name)
{
    const struct glad_loader *loader = argument;
    /* GetProcAddress answers for any name, and newer versions of glad take glGetStringi as a sign
     * that GL_NUM_EXTENSIONS exists. */
    if (loader->version.number < 30 && strcmp(name, "glGetStringi") == 0)
        return NULL;
    return is_used(name) ? loader->system->function(name) : NULL;
}

GLint context_integer(const struct context *context, GLenum name)
{
    GLint value = 0;
    context->gl.GetIntegerv(name, &value);
    return value;
}

static bool is_legacy(const struct context *context, int version)
{
    if (version >= 30 &&
        context_integer(context, GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT)
        return false;
    /* A driver may leave the mask at 0 in a context that was made without asking for a profile. */
    if (version >= 32)
        return !(context_integer(context, GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT);
    return version < 31 || context->gl.ARB_compatibility;
}

/* These two load the functions, and return whether there are timer queries. */

static bool load_desktop(struct context *context, struct glad_loader *loader)
{
    GladGLContext *gl = &context->gl;
    int version = loader->version.number;
    if (!gladLoadGLContextUserPtr(gl, load, loader))
        return false;
    context->can.legacy = is_legacy(context, version);
    context->can.query_buffers =
        version >= 44 || gl->ARB_query_buffer_object || gl->AMD_query_buffer_object;
    return gl->VERSION_3_3 || (gl->VERSION_1_5 && gl->ARB_timer_query);
}

static bool load_es(struct context *context, struct glad_loader *loader)
{
    GladGLContext *gl = &context->gl;
    if (!gladLoadGLES2ContextUserPtr(gl, load, loader) || !gl->EXT_disjoint_timer_query)
        return false;
    context->hook_state.has_disjoint_flag = true;
    gl->GenQueries = gl->GenQueriesEXT;
    gl->DeleteQueries = gl->DeleteQueriesEXT;
    gl->IsQuery = gl->IsQueryEXT;
    gl->QueryCounter = gl->QueryCounterEXT;
    gl->GetQueryiv = gl->GetQueryivEXT;
    gl->GetQueryObjectuiv = gl->GetQueryObjectuivEXT;
    gl->GetQueryObjectui64v = gl->GetQueryObjectui64vEXT;
    /* GetInteger64v stays NULL in ES 2.0, where Mesa takes GL_TIMESTAMP as an error. */
    return true;
}

static void capabilities_find(struct context *context)
{
    const GladGLContext *gl = &context->gl;
    struct glad_loader loader = {.system = context->identity.system};
    struct track_description *description = &context->track.description;
    context->can.untimed = LOSS_NO_TIMESTAMPS;
    PFNGLGETSTRINGPROC get_string = (PFNGLGETSTRINGPROC)loader.system->function("glGetString");
    const char *version = get_string ? (const char *)get_string(GL_VERSION) : NULL;
    if (!version)
        return;
    loader.version = version_parse(version);
    context->can.es = loader.version.es;
    description->device = name_id((const char *)get_string(GL_RENDERER));
    description->driver = name_id(version);
    context->can.is_mesa = strstr(version, "Mesa") != NULL;
    context->can.be_borrowed = context->can.is_mesa && loader.version.number >= 30;
    context->can.pixel_buffers = loader.version.number >= (loader.version.es ? 30 : 21);
    if (context->can.is_mesa)
        glthreads_find(&context->glthreads);

    GLint bits = 0;
    if (loader.version.es ? load_es(context, &loader) : load_desktop(context, &loader))
        gl->GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    if (bits > 0) {
        description->valid_bits = (uint32_t)bits;
        context->can.untimed = LOSS_NONE;
    }
    context->can.flushes_on_release =
        !gl->KHR_context_flush_control ||
        context_integer(context, GL_CONTEXT_RELEASE_BEHAVIOR) != GL_NONE;
    /* The debug stack starts with a default group. */
    if (gl->KHR_debug)
        context->can.max_debug_groups =
            (unsigned)context_integer(context, GL_MAX_DEBUG_GROUP_STACK_DEPTH) - 1;
}

struct context *context_create(struct gl_identity identity, bool has_layer)
{
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->identity = identity;
    context->has_layer = has_layer;
    context_set_capture(context, capture_state());
    context->names = (struct handle_map)HANDLE_MAP_INIT(context->name_buckets);
    containers_init(&context->programs.pipelines);
    containers_init(&context->contents.tallies);
    containers_init(&context->framebuffers);
    track_init(&context->track, &(struct track_description){.api = GPU_API_OPENGL, .period_ns = 1});
    context->track.has_one_writer = true;
    capabilities_find(context);
    return context;
}

static void release_nothing(void *value)
{
    (void)value;
}

void context_free(struct context *context)
{
    presenter_destroyed(context);
    track_destroy(&context->track);
    handle_map_clear(&context->names, release_nothing);
    handle_map_clear(&context->contents.tallies.map, free);
    share_group_leave(context->shared);
    marks_free(&context->group.marks);
    free(context->queries.slots);
    free(context);
}
