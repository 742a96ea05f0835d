/* Below pass detail a group is only counted, since it may end at a higher one. */
#include "gpu/opengl/debug_groups.h"

#include "gpu/opengl/passes.h"

const struct name_entry *text_name(const char *text, int length)
{
    if (!text || length < 0)
        return name_find(text);
    /* One byte too many, so that a name that is cut is counted. */
    char copy[NAME_MAX_SIZE + 2];
    const size_t size =
        strnlen(text, (size_t)length < sizeof copy ? (size_t)length : sizeof copy - 1);
    memcpy(copy, text, size);
    copy[size] = '\0';
    return name_find(copy);
}

void group_push(struct gl_hook_state *state, enum mark_scope scope, const char *text, int length)
{
    struct context *context = context_of(state);
    bool overflows =
        scope == SCOPE_LABEL && context->zones[scope].depth >= context->can.max_debug_groups;
    if (overflows)
        return;
    passes_follow_capture(context);
    if (context->detail == DETAIL_SUBMIT) {
        zone_skip(context, scope);
        return;
    }
    const struct name_entry *name = text_name(text, length);
    const struct zone_start zone = {.scope = scope, .name = name ? name->id : 0};
    named_zone_open(context, &zone, clock_ticks());
}

void group_pop(struct gl_hook_state *state, enum mark_scope scope)
{
    struct context *context = context_of(state);
    if (context->detail != DETAIL_SUBMIT || zone_is_timed(context, scope))
        named_zone_close(context, scope, clock_ticks());
    else if (zone_is_open(context, scope))
        zone_close(context, scope);
}
