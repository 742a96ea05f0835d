/* Most calls define the texture that is bound, so the bindings are followed too. */
#include "gpu/opengl/images.h"

#define TEXTURE_CUBE_MAP_ARRAY 0x9009

/* TEXTURE_TARGETS for a proxy, and for whatever is not drawn into. */
static unsigned target_index(GLenum target)
{
    static const GLenum targets[TEXTURE_TARGETS] = {
        GL_TEXTURE_2D,        GL_TEXTURE_CUBE_MAP,       GL_TEXTURE_2D_ARRAY,
        GL_TEXTURE_3D,        GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_2D_MULTISAMPLE_ARRAY,
        GL_TEXTURE_RECTANGLE, TEXTURE_CUBE_MAP_ARRAY,    GL_TEXTURE_1D};
    if (target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
        target = GL_TEXTURE_CUBE_MAP;
    unsigned index = 0;
    while (index < TEXTURE_TARGETS && targets[index] != target)
        index++;
    return index;
}

/* NULL if there is none that is followed. */
static unsigned *binding_of(struct image_bindings *images, unsigned unit, GLenum target)
{
    if (target == GL_RENDERBUFFER)
        return &images->renderbuffer;
    const unsigned index = target_index(target);
    const unsigned number = unit ? unit - GL_TEXTURE0 : images->unit;
    return index < TEXTURE_TARGETS && number < TEXTURE_UNITS ? &images->textures[number][index]
                                                             : NULL;
}

void texture_unit_chosen(struct gl_hook_state *state, unsigned unit)
{
    if (!context_only_compiles(context_of(state)))
        context_of(state)->images.unit = unit - GL_TEXTURE0;
}

void image_bound(struct gl_hook_state *state, unsigned unit, unsigned target, unsigned name)
{
    struct context *context = context_of(state);
    unsigned *binding = binding_of(&context->images, unit, target);
    if (binding && (target == GL_RENDERBUFFER || !context_only_compiles(context)))
        *binding = name;
}

void texture_bound_to_unit(struct gl_hook_state *state, unsigned unit, unsigned name)
{
    struct context *context = context_of(state);
    if (unit >= TEXTURE_UNITS || context_only_compiles(context))
        return;
    struct share_group *group = shared_lock(context);
    const struct gl_image *image = shared_find(group, SHARED_TEXTURE, name);
    const unsigned target = image ? image->target : 0;
    os_unlock(&group->lock);
    /* If the target is unknown, a call that defines the texture will name it. */
    for (unsigned i = 0, index = target_index(target); i < TEXTURE_TARGETS; i++) {
        if (!target || i == index)
            context->images.textures[unit][i] = name;
    }
}

struct gl_image *image_get(struct share_group *group, bool is_renderbuffer, unsigned name)
{
    const enum shared_type type = is_renderbuffer ? SHARED_RENDERBUFFER : SHARED_TEXTURE;
    struct gl_image *image = shared_find(group, type, name);
    return image ? image : shared_create(group, type, name, sizeof *image);
}

void texture_created(struct gl_hook_state *state, unsigned target, unsigned name)
{
    struct share_group *group = shared_lock(context_of(state));
    struct gl_image *image = image_get(group, false, name);
    if (image)
        image->target = target;
    os_unlock(&group->lock);
}

void image_defined(struct gl_hook_state *state, const struct gl_image_call *call)
{
    struct context *context = context_of(state);
    const unsigned *binding = binding_of(&context->images, call->unit, call->target);
    const unsigned name = call->name || !binding ? call->name : *binding;
    if (call->level || call->width < 0 || call->height < 0 || (call->target && !binding))
        return;
    struct share_group *group = shared_lock(context);
    struct gl_image *image = image_get(group, call->target == GL_RENDERBUFFER, name);
    if (image && call->target)
        image->target = call->target;
    if (image)
        image->shape = (struct gl_image_shape){call->format, (uint32_t)call->width,
                                               (uint32_t)call->height, (uint32_t)call->samples};
    os_unlock(&group->lock);
}

void texture_viewed(struct gl_hook_state *state, unsigned view_name, unsigned texture_name,
                    unsigned format, unsigned level)
{
    struct share_group *group = shared_lock(context_of(state));
    const struct gl_image *texture = shared_find(group, SHARED_TEXTURE, texture_name);
    struct gl_image *view = image_get(group, false, view_name);
    if (view && texture) {
        view->shape = image_shape_at(texture->shape, level);
        view->shape.format = format;
    }
    os_unlock(&group->lock);
}
