/* glGet(GL_LIST_INDEX) waits for Mesa's glthread, but a question about the attribute stack does
 * not. So an empty glPushAttrib() serves as the test: it does not deepen the stack if it only goes
 * into a list. That leaves two calls in the list, so it is used only where no list is expected. */
#include "gpu/opengl/legacy.h"

#define ATTRIB_STACK_SIZE 16 /* the least that OpenGL allows */

void legacy_prepare(struct context *context, bool is_new_site)
{
    const bool is_first = !context->queries.fingerprint[0];
    const bool must_ask =
        is_first || is_new_site || context->has_zones_in_lists || !legacy_may_miss_lists(context);
    const GLint depth = must_ask ? 0 : context_integer(context, GL_ATTRIB_STACK_DEPTH);
    if (must_ask || depth >= ATTRIB_STACK_SIZE) {
        context->in_list = context_integer(context, GL_LIST_INDEX) != 0;
    } else {
        /* If our pop drew the held vertices, Mesa 22 would forget that the program's pop has a
         * colour to restore. */
        context_draw_held_vertices(context);
        context->gl.PushAttrib(0);
        context->in_list = context_integer(context, GL_ATTRIB_STACK_DEPTH) == depth;
        context->gl.PopAttrib();
    }
    context->has_zones_in_lists |= context->in_list;
}
