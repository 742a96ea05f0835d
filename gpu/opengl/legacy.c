/* glGet(GL_LIST_INDEX) waits for glthread, which answers for the attribute stack by itself. So an
 * empty glPushAttrib() stands in: it does not deepen the stack if it only goes into a list. With
 * its glPopAttrib() it changes nothing, there or when it is executed. */
#include "gpu/opengl/legacy.h"

#define ATTRIB_STACK_SIZE 16 /* the least that OpenGL allows */

void legacy_prepare(struct context *context)
{
    const GladGLContext *gl = &context->gl;
    const GLint depth = context->can.is_mesa ? context_integer(context, GL_ATTRIB_STACK_DEPTH) : 0;
    const bool can_push = context->can.is_mesa && depth < ATTRIB_STACK_SIZE;
    const bool is_first = !context->queries.fingerprint[0];
    if (!can_push || is_first || context->in_list || !legacy_may_miss_lists(context))
        context->in_list = context_integer(context, GL_LIST_INDEX) != 0;
    context->watch.holds_vertices = !can_push;
    if (can_push && !context->in_list) {
        gl->PushAttrib(0);
        context->in_list = context_integer(context, GL_ATTRIB_STACK_DEPTH) == depth;
        gl->PopAttrib();
    }
}
