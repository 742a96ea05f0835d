/* Counts work, and names a pass by what it is. A steady frame prints no text: each is remembered by
 * a hash of what it was made from. */
#include "gpu/opengl/pass_contents.h"

#include "cpu/session.h"
#include "format/hash.h"
#include "gpu/opengl/formats.h"

#include <inttypes.h>

/* Names are kept for good, and a program may resize its framebuffers without end. */
#define MOST_TEXTS_WITH_SIZES 10000u

/* A pass keeps its main program until another has this many times its draws. */
#define MAIN_PROGRAM_MARGIN 4u

static atomic_uint texts_made;

static struct work_counts counts_now(const struct context *context)
{
    const uint64_t *counts = context->hook_state.work_counts;
    return (struct work_counts){counts[SCOPE_DRAW], counts[SCOPE_DISPATCH], context->contents.binds,
                                counts[SCOPE_BARRIER]};
}

static struct work_counts counts_since(const struct context *context, struct work_counts start)
{
    const struct work_counts now = counts_now(context);
    return (struct work_counts){now.draws - start.draws, now.dispatches - start.dispatches,
                                now.binds - start.binds, now.barriers - start.barriers};
}

/* A bind counts for the work that follows it, as a pass begins only with its first command. */
uint64_t contents_take_draws(struct context *context)
{
    struct work_contents *contents = &context->contents;
    const struct work_counts new = counts_since(context, contents->charged);
    if (!new.draws && !new.dispatches)
        return 0;
    contents->charged = counts_now(context);
    struct gl_framebuffer *framebuffer = context->bound_framebuffer;
    if (new.draws)
        framebuffer->cleared = framebuffer->invalidated = 0;
    if (!new.draws || !zone_is_open(context, SCOPE_PASS))
        return 0;
    contents->pass.counts.draws += new.draws;
    contents->pass.counts.binds += new.binds;
    contents->pass.used |= framebuffer->drawn_colors;
    contents->pass.not_stored = 0;
    return new.draws;
}

void contents_add_draws(struct context *context, struct program_use use, uint64_t draws)
{
    struct gl_pass *pass = &context->contents.pass;
    struct program_tally *tally =
        container_get(&context->contents.tallies, (uintptr_t)use.shader, sizeof *tally);
    if (!tally)
        tally = &context->contents.without_program;
    pass->program_count += tally->pass != pass->number;
    *tally = (struct program_tally){use, pass->number,
                                    (tally->pass == pass->number ? tally->draws : 0) + draws};
    if (!pass->busiest || tally->draws > pass->busiest->draws)
        pass->busiest = tally;
}

/* Which program has the most draws changes with the view, and a pass's name must not. */
static struct program_use main_program(const struct gl_pass *pass)
{
    if (pass->program_count < 2 || !pass->framebuffer)
        return pass->busiest ? pass->busiest->use : (struct program_use){0};
    const struct program_tally **history = pass->framebuffer->main_programs;
    for (size_t i = 0; i < MAIN_PROGRAM_HISTORY && history[i]; i++) {
        if (history[i]->pass == pass->number &&
            history[i]->draws * MAIN_PROGRAM_MARGIN > pass->busiest->draws)
            return history[i]->use;
    }
    for (size_t i = MAIN_PROGRAM_HISTORY - 1; i > 0; i--)
        history[i] = history[i - 1];
    return (history[0] = pass->busiest)->use;
}

static uint32_t text_find(const struct context *context, enum name_type type, uint64_t key)
{
    return (uint32_t)(uintptr_t)handle_map_find(&context->names, type, key);
}

static uint32_t text_remember(struct context *context, enum name_type type, uint64_t key,
                              const struct short_text *text)
{
    const uint32_t name = name_id(text->bytes);
    if (name && texts_made < MOST_TEXTS_WITH_SIZES) {
        texts_made++;
        handle_map_add(&context->names, type, key, (void *)(uintptr_t)name);
    }
    return name;
}

/* What can be drawn is what all attachments cover. */
static struct gl_image_shape pass_size(const struct gl_pass *pass)
{
    struct gl_image_shape size = {0};
    for (const struct gl_image_shape *each = pass->shapes; each < pass->shapes + ATTACHMENT_COUNT;
         each++) {
        if (!each->width)
            continue;
        size.width = size.width && size.width < each->width ? size.width : each->width;
        size.height = size.height && size.height < each->height ? size.height : each->height;
    }
    return size;
}

/* As in "3xRGBA8@4x+D24S8@4x". */
static void formats_add(struct short_text *text, const struct gl_pass *pass)
{
    const char *separator = " ";
    for (unsigned i = 0, next; i < ATTACHMENT_COUNT; i = next) {
        next = i + 1;
        if (!(pass->attached >> i & 1))
            continue;
        const struct gl_image_shape shape = pass->shapes[i];
        while (next < COLOR_ATTACHMENTS && pass->attached >> next & 1 &&
               pass->shapes[next].format == shape.format)
            next++;
        if (next - i > 1)
            short_text_add(text, separator, "%ux", next - i);
        format_add(text, next - i > 1 ? "" : separator, shape.format);
        if (shape.samples > 1)
            short_text_add(text, "", "@%" PRIu32 "x", shape.samples);
        separator = "+";
    }
}

static uint32_t pass_name(struct context *context, const struct name_entry *program)
{
    const struct gl_pass *pass = &context->contents.pass;
    const uint64_t key = hash_word(pass->hash, program ? program->id : 0);
    const uint32_t known = text_find(context, NAME_PASS, key);
    if (known)
        return known;
    struct short_text text = {0};
    const struct gl_image_shape size = pass_size(pass);
    short_text_add(&text, "", "pass");
    if (size.width && texts_made < MOST_TEXTS_WITH_SIZES)
        short_text_add(&text, " ", "%" PRIu32 "x%" PRIu32, size.width, size.height);
    formats_add(&text, pass);
    if (program)
        short_text_add(&text, " ", "(%s)", program->bytes);
    return text_remember(context, NAME_PASS, key, &text);
}

/* A colour that is no draw buffer is neither loaded nor stored. What a window has is unknown, so it
 * is taken to have what the program clears or invalidates. */
static uint32_t attachments_text(struct context *context)
{
    const struct gl_pass *pass = &context->contents.pass;
    const unsigned stencil = pass->depth_has_stencil ? 1u << ATTACHMENT_STENCIL : 0;
    const unsigned listed = pass->is_of_window
                                ? pass->used | pass->not_loaded | pass->not_stored
                                : (pass->attached | stencil) & (pass->used | ~COLOR_BITS);
    const uint16_t sets[] = {(uint16_t)listed, (uint16_t)pass->cleared, (uint16_t)pass->not_loaded,
                             (uint16_t)pass->not_stored};
    const uint64_t key = hash_bytes(pass->hash, sets, sizeof sets);
    const uint32_t known = text_find(context, NAME_ATTACHMENTS, key);
    if (known || !listed)
        return known;
    struct short_text text = {0};
    for (unsigned i = 0, bit = 1; i < ATTACHMENT_COUNT; i++, bit <<= 1) {
        if (!(listed & bit))
            continue;
        short_text_add(&text, ", ", "%s",
                       i < COLOR_ATTACHMENTS   ? "color"
                       : i == ATTACHMENT_DEPTH ? "depth"
                                               : "stencil");
        if (!pass->is_of_window)
            format_add(&text, " ", pass->shapes[i].format);
        if (pass->shapes[i].samples > 1)
            short_text_add(&text, " ", "%" PRIu32 "x", pass->shapes[i].samples);
        short_text_add(&text, " ", "%s/%s",
                       pass->cleared & bit      ? "clear"
                       : pass->not_loaded & bit ? "dont_care"
                                                : "load",
                       pass->not_stored & bit ? "dont_care" : "store");
    }
    return text_remember(context, NAME_ATTACHMENTS, key, &text);
}

static void pass_read_attachments(struct context *context, const struct gl_attachment *attachments)
{
    struct gl_pass *pass = &context->contents.pass;
    struct share_group *group = shared_lock(context);
    for (unsigned i = 0; i < ATTACHMENT_COUNT; i++) {
        if (!attachments[i].image)
            continue;
        pass->shapes[i] = image_shape_at(attachments[i].image->shape, attachments[i].level);
        if (attachments[i].samples)
            pass->shapes[i].samples = attachments[i].samples;
        pass->hash =
            hash_bytes(hash_word(pass->hash, i + 1), &pass->shapes[i], sizeof *pass->shapes);
        if (i == ATTACHMENT_STENCIL && attachments[i].image == attachments[ATTACHMENT_DEPTH].image)
            pass->depth_has_stencil = true;
        else
            pass->attached |= 1u << i;
    }
    os_unlock(&group->lock);
    pass->hash = hash_word(pass->hash, (uint64_t)pass->attached + 1);
}

uint32_t contents_begin_pass(struct context *context)
{
    struct gl_framebuffer *framebuffer = context->bound_framebuffer;
    struct gl_pass *pass = &context->contents.pass;
    const bool is_of_window = context->framebuffer == 0;
    *pass = (struct gl_pass){.number = pass->number + 1,
                             .framebuffer = framebuffer,
                             .is_named = framebuffer->label || is_of_window,
                             .is_of_window = is_of_window,
                             .used = framebuffer->drawn_colors | framebuffer->cleared,
                             .cleared = framebuffer->cleared,
                             .not_loaded = framebuffer->invalidated};
    framebuffer->cleared = framebuffer->invalidated = 0;
    if (is_of_window)
        return FIXED_NAME("default framebuffer");
    pass_read_attachments(context, framebuffer->attachments);
    return framebuffer->label ? framebuffer->label : pass_name(context, NULL);
}

static void counts_describe(struct context *context, enum mark_scope scope,
                            struct work_counts counts)
{
    const struct zone_argument arguments[] = {
        zone_argument_uint(FIXED_NAME("dispatches"), counts.dispatches),
        zone_argument_uint(FIXED_NAME("draws"), counts.draws),
        zone_argument_uint(FIXED_NAME("pipeline_binds"), counts.binds),
        zone_argument_uint(FIXED_NAME("barriers"), counts.barriers)};
    marks_describe(&context->group.marks, scope, 0, arguments, scope == SCOPE_DISPATCH ? 1 : 4);
}

static void pass_describe(struct context *context)
{
    const struct gl_pass *pass = &context->contents.pass;
    const struct program_use program = main_program(pass);
    const struct gl_image_shape size = pass_size(pass);
    const uint32_t attachments = attachments_text(context);
    struct zone_argument arguments[ZONE_MAX_ARGUMENTS], *end = arguments;
    if (size.width) {
        *end++ = zone_argument_uint(FIXED_NAME("width"), size.width);
        *end++ = zone_argument_uint(FIXED_NAME("height"), size.height);
    }
    if (attachments)
        *end++ = zone_argument_name(FIXED_NAME("attachments"), attachments);
    if (program.shader)
        *end++ = zone_argument_shader(program.shader);
    if (program.shader || !pass->program_count)
        *end++ = zone_argument_uint(FIXED_NAME("shader_count"), pass->program_count);
    marks_describe(&context->group.marks, SCOPE_PASS,
                   program.shader && !pass->is_named ? pass_name(context, program.name) : 0,
                   arguments, (size_t)(end - arguments));
}

void contents_begin_run(struct context *context, struct program_use use)
{
    context->contents.run = use;
    context->contents.run_start = counts_now(context);
}

/* What comes between two frames counts for the later, unless nothing was being recorded. */
void contents_begin_frame(struct context *context)
{
    if (context->recording == session_recording_number())
        return;
    context->contents.frame_start = counts_now(context);
    context->contents.frame_start.binds = context->contents.charged.binds;
}

void contents_describe(struct context *context, enum mark_scope scope)
{
    struct work_contents *contents = &context->contents;
    struct work_counts counts = contents->pass.counts;
    if (scope == SCOPE_SUBMIT) {
        counts = counts_since(context, contents->frame_start);
        contents->frame_start = counts_now(context);
    } else if (scope == SCOPE_DISPATCH) {
        counts = counts_since(context, contents->run_start);
    }
    if (!zone_is_timed(context, scope) || context->recording != session_recording_number())
        return;
    counts_describe(context, scope, counts);
    if (scope == SCOPE_PASS)
        pass_describe(context);
}

uint32_t contents_barrier_bits(struct context *context, uint32_t bits)
{
    const uint64_t key = (uint64_t)bits + 1;
    const uint32_t known = text_find(context, NAME_BARRIER_BITS, key);
    if (known)
        return known;
    struct short_text text = {0};
    barrier_bits_add(&text, bits);
    return text_remember(context, NAME_BARRIER_BITS, key, &text);
}
