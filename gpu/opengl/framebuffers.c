/* Follows each change to a framebuffer. The default one is kept as having one colour. */
#include "gpu/opengl/framebuffers.h"

#include "gpu/opengl/bindings.h"
#include "gpu/opengl/debug_groups.h"
#include "gpu/opengl/images.h"
#include "gpu/opengl/passes.h"
#include "gpu/opengl/windows.h"

#define DEPTH_BIT (1u << ATTACHMENT_DEPTH)
#define STENCIL_BIT (1u << ATTACHMENT_STENCIL)

/* More than any driver's stack holds. It bounds what a program can leak by never popping. */
#define MOST_SAVED_ATTRIBUTES 128u

static const struct gl_framebuffer untouched = {.draw_buffers = {1}, .drawn_colors = 1};

void framebuffers_init(struct context *context)
{
    context->window = context->unknown_framebuffer = untouched;
    context->bound_framebuffer = &context->window;
}

static struct gl_framebuffer *framebuffer_get(struct context *context, unsigned name)
{
    if (!name)
        return &context->window;
    struct gl_framebuffer *framebuffer = handle_map_find(&context->framebuffers.map, 0, name);
    if (!framebuffer &&
        (framebuffer = container_get(&context->framebuffers, name, sizeof untouched)))
        *framebuffer = untouched;
    return framebuffer ? framebuffer : &context->unknown_framebuffer;
}

/* For a change, which the draws so far must not see. */
static struct gl_framebuffer *framebuffer_of(struct context *context, struct gl_target target)
{
    bindings_charge(context);
    if (target.target == GL_FRAMEBUFFER || target.target == GL_DRAW_FRAMEBUFFER)
        return context->bound_framebuffer;
    return framebuffer_get(context, target.target ? context->read_framebuffer : target.name);
}

/* The pass that is open on it, if any, even though it may be unbound. */
static struct gl_pass *pass_of(struct context *context, const struct gl_framebuffer *framebuffer)
{
    struct gl_pass *pass = &context->contents.pass;
    return zone_is_open(context, SCOPE_PASS) && pass->framebuffer == framebuffer &&
                   context->pass_framebuffer != NO_FRAMEBUFFER
               ? pass
               : NULL;
}

static void pass_break(struct context *context, const struct gl_framebuffer *framebuffer)
{
    if (!pass_of(context, framebuffer))
        return;
    context->pass_framebuffer = NO_FRAMEBUFFER;
    passes_update_hooks(context);
}

void framebuffer_bound(struct gl_hook_state *state, unsigned target, unsigned name)
{
    struct context *context = context_of(state);
    if (target == GL_FRAMEBUFFER || target == GL_READ_FRAMEBUFFER)
        context->read_framebuffer = name;
    if (target == GL_FRAMEBUFFER || target == GL_DRAW_FRAMEBUFFER) {
        bindings_charge(context);
        context->framebuffer = name;
        context->bound_framebuffer = framebuffer_get(context, name);
        passes_update_hooks(context);
    }
    windows_update_hooks(context);
}

/* With the group's lock. */
static void framebuffer_free(void *value)
{
    struct gl_framebuffer *framebuffer = value;
    for (size_t i = 0; i < ATTACHMENT_COUNT; i++)
        shared_release(framebuffer->attachments[i].image);
    free(framebuffer);
}

void framebuffers_free(struct context *context)
{
    struct share_group *group = shared_lock(context);
    handle_map_clear(&context->framebuffers.map, framebuffer_free);
    os_unlock(&group->lock);
    free(context->saved.items);
}

void framebuffer_deleted(struct gl_hook_state *state, unsigned name)
{
    struct context *context = context_of(state);
    if (context->read_framebuffer == name)
        framebuffer_bound(state, GL_READ_FRAMEBUFFER, 0);
    if (context->framebuffer == name)
        framebuffer_bound(state, GL_DRAW_FRAMEBUFFER, 0);
    struct gl_framebuffer *framebuffer = handle_map_remove(&context->framebuffers.map, 0, name);
    if (!framebuffer)
        return;
    /* Its name may come back as another framebuffer's. */
    pass_break(context, framebuffer);
    if (context->contents.pass.framebuffer == framebuffer)
        context->contents.pass.framebuffer = NULL;
    struct share_group *group = shared_lock(context);
    framebuffer_free(framebuffer);
    os_unlock(&group->lock);
}

/* Takes the names of glFramebufferTexture(), glDrawBuffers() and glInvalidateFramebuffer(). */
static unsigned attachments_named(GLenum name)
{
    if (name - GL_COLOR_ATTACHMENT0 < COLOR_ATTACHMENTS)
        return 1u << (name - GL_COLOR_ATTACHMENT0);
    if (name == GL_DEPTH_STENCIL_ATTACHMENT || name == GL_DEPTH_STENCIL)
        return DEPTH_BIT | STENCIL_BIT;
    if (name == GL_DEPTH_ATTACHMENT || name == GL_DEPTH)
        return DEPTH_BIT;
    if (name == GL_STENCIL_ATTACHMENT || name == GL_STENCIL)
        return STENCIL_BIT;
    return name == GL_COLOR || (name >= GL_FRONT_LEFT && name <= GL_FRONT_AND_BACK);
}

/* With the group's lock. Drawing into another image is another pass, as it is to the GPU. */
static void attach(struct context *context, struct gl_framebuffer *framebuffer, unsigned index,
                   struct gl_attachment new)
{
    struct gl_attachment *old = &framebuffer->attachments[index];
    if (old->image == new.image &&
        (!new.image || (old->level == new.level && old->layer == new.layer)))
        return;
    shared_hold(new.image);
    shared_release(old->image);
    *old = new;
    framebuffer->cleared &= ~(1u << index);
    framebuffer->invalidated &= ~(1u << index);
    pass_break(context, framebuffer);
}

void framebuffer_attached(struct gl_hook_state *state, struct gl_target target,
                          const struct gl_attach_call *call)
{
    struct context *context = context_of(state);
    struct gl_framebuffer *framebuffer = framebuffer_of(context, target);
    if (framebuffer == &context->window || framebuffer == &context->unknown_framebuffer)
        return;
    struct share_group *group = shared_lock(context);
    const struct gl_attachment new = {
        image_get(group, call->image_target == GL_RENDERBUFFER, call->image), (uint32_t)call->level,
        (uint32_t)call->samples, (uint64_t)call->image_target << 32 | (uint32_t)call->layer};
    for (unsigned i = 0; i < ATTACHMENT_COUNT; i++) {
        if (attachments_named(call->attachment) >> i & 1)
            attach(context, framebuffer, i, new);
    }
    os_unlock(&group->lock);
}

/* Only the framebuffers that are bound lose the image. */
void image_deleted(struct gl_hook_state *state, bool is_renderbuffer, unsigned name)
{
    struct context *context = context_of(state);
    struct gl_framebuffer *const bound[] = {
        framebuffer_of(context, (struct gl_target){GL_READ_FRAMEBUFFER, 0}),
        context->bound_framebuffer};
    struct share_group *group = shared_lock(context);
    struct gl_image *image =
        shared_find(group, is_renderbuffer ? SHARED_RENDERBUFFER : SHARED_TEXTURE, name);
    for (size_t which = 0; image && which < 2; which++) {
        for (unsigned i = 0; i < ATTACHMENT_COUNT; i++) {
            if (bound[which]->attachments[i].image == image)
                attach(context, bound[which], i, (struct gl_attachment){0});
        }
    }
    shared_delete(image);
    os_unlock(&group->lock);
}

static void draw_buffers_set(struct gl_framebuffer *framebuffer,
                             const uint8_t sets[COLOR_ATTACHMENTS])
{
    framebuffer->drawn_colors = 0;
    for (size_t i = 0; i < COLOR_ATTACHMENTS; i++)
        framebuffer->drawn_colors |= framebuffer->draw_buffers[i] = sets[i];
}

void framebuffer_draws_to(struct gl_hook_state *state, struct gl_target target, int count,
                          const unsigned *buffers)
{
    struct context *context = context_of(state);
    if (context_only_compiles(context) || count < 0 || (count && !buffers))
        return;
    uint8_t sets[COLOR_ATTACHMENTS] = {0};
    for (int i = 0; i < count && i < COLOR_ATTACHMENTS; i++)
        sets[i] = attachments_named(buffers[i]) & COLOR_BITS;
    draw_buffers_set(framebuffer_of(context, target), sets);
}

static unsigned attachments_cleared(const struct gl_framebuffer *framebuffer, unsigned buffer,
                                    int draw_buffer)
{
    if (draw_buffer == GL_CLEAR_BY_MASK)
        return (buffer & GL_COLOR_BUFFER_BIT ? framebuffer->drawn_colors : 0) |
               (buffer & GL_DEPTH_BUFFER_BIT ? DEPTH_BIT : 0) |
               (buffer & GL_STENCIL_BUFFER_BIT ? STENCIL_BIT : 0);
    if (buffer != GL_COLOR)
        return attachments_named(buffer);
    return (unsigned)draw_buffer < COLOR_ATTACHMENTS ? framebuffer->draw_buffers[draw_buffer] : 0;
}

/* A clear by name opens no pass, and so counts for the next. */
void framebuffer_cleared(struct gl_hook_state *state, struct gl_target target, unsigned buffer,
                         int draw_buffer)
{
    struct context *context = context_of(state);
    if (context_only_compiles(context))
        return;
    struct gl_framebuffer *framebuffer = framebuffer_of(context, target);
    const unsigned set = attachments_cleared(framebuffer, buffer, draw_buffer);
    struct gl_pass *pass = pass_of(context, framebuffer);
    framebuffer->invalidated &= ~set;
    if (!pass) {
        framebuffer->cleared |= set;
        return;
    }
    pass->cleared |= pass->counts.draws ? 0 : set;
    pass->used |= set;
    pass->not_stored &= ~set;
}

void framebuffer_invalidated(struct gl_hook_state *state, struct gl_target target, int count,
                             const unsigned *attachments)
{
    struct context *context = context_of(state);
    struct gl_framebuffer *framebuffer = framebuffer_of(context, target);
    unsigned set = 0;
    for (int i = 0; attachments && i < count; i++)
        set |= attachments_named(attachments[i]);
    framebuffer->invalidated |= set;
    framebuffer->cleared &= ~set;
    struct gl_pass *pass = pass_of(context, framebuffer);
    if (!pass)
        return;
    pass->not_stored |= set;
    pass->not_loaded |= pass->counts.draws ? 0 : set;
}

void attributes_pushed(struct gl_hook_state *state, unsigned mask)
{
    struct context *context = context_of(state);
    if (context_only_compiles(context) || context->saved.count == MOST_SAVED_ATTRIBUTES)
        return;
    if (!array_reserve(&context->saved, 1)) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    struct saved_attributes *saved = &context->saved.items[context->saved.count++];
    saved->mask = mask;
    memcpy(saved->draw_buffers, context->bound_framebuffer->draw_buffers, COLOR_ATTACHMENTS);
    if (mask & GL_TEXTURE_BIT)
        saved->images = context->images;
}

void attributes_popped(struct gl_hook_state *state)
{
    struct context *context = context_of(state);
    if (context_only_compiles(context) || !context->saved.count)
        return;
    struct saved_attributes *saved = &context->saved.items[--context->saved.count];
    if (saved->mask & GL_TEXTURE_BIT) {
        saved->images.renderbuffer = context->images.renderbuffer;
        context->images = saved->images;
    }
    if (saved->mask & GL_COLOR_BUFFER_BIT)
        draw_buffers_set(framebuffer_of(context, (struct gl_target){GL_DRAW_FRAMEBUFFER, 0}),
                         saved->draw_buffers);
}

void object_labelled(struct gl_hook_state *state, enum gl_labelled type, unsigned object,
                     const char *text, int length)
{
    struct context *context = context_of(state);
    const struct name_entry *label = object && length && text ? text_name(text, length) : NULL;
    if (label && !*label->bytes)
        label = NULL;
    if (type != GL_LABELLED_FRAMEBUFFER)
        bindings_label(context, type, object, label);
    else
        framebuffer_get(context, object)->label = label ? label->id : 0;
}
