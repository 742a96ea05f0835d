/* Finding a pass's main shader, and naming a pass that the program has not named. */
#include "gpu/vulkan/commands/pass_contents.h"

#include "gpu/vulkan/commands/binds.h"
#include "gpu/vulkan/commands/counts.h"

/* Names last for good, and a program may draw into an image of a new size every frame. Once there
 * are this many, new names go without the size. */
#define MAX_SIZED_NAMES 16384u

/* Below draw detail: what the pass may draw with before it binds anything. */
static void bound_shader_carry_in(struct command_buffer *buffer, const struct name_entry *formats)
{
    struct recording_state *state = &buffer->state;
    const struct used_shader bound = state->bound.used[PIPELINE_GRAPHICS];
    if (state->bound.is_for_next_pass) {
        tally_add(&buffer->tally, bound, 0);
        state->bound.formats = formats;
    } else if (state->bound.has_objects || state->bound.formats == formats) {
        state->pass.left_over = bound;
    }
}

void pass_contents_begin(struct command_buffer *buffer, const struct pass_target *target,
                         bool resumes, bool has_inline)
{
    struct recording_state *state = &buffer->state;
    const bool is_new_part = !resumes || !state->pass.is_open;
    if (is_new_part) {
        state->pass = (struct pass_part){true, !resumes, *target, .counts_before = state->counts};
        tally_clear(&buffer->tally);
    }
    if (state->detail == DETAIL_DRAW || !has_inline)
        return;
    binds_settle(buffer);
    if (is_new_part || state->bound.is_for_next_pass)
        bound_shader_carry_in(buffer, target->attachments.formats);
    state->bound.is_for_next_pass = false;
}

static __attribute__((noinline)) const struct name_entry *
name_make(struct device *device, uint64_t key, const struct pass_target *target,
          const struct name_entry *shader, bool is_guess)
{
    static atomic_uint sized_names;
    const struct name_entry *formats = target->attachments.formats;
    const bool has_size = sized_names < MAX_SIZED_NAMES;
    struct short_text text = {0};
    short_text_add(&text, " ", "pass");
    if (has_size)
        short_text_add(&text, " ", "%ux%u", target->size.width, target->size.height);
    if (formats && formats->size)
        short_text_add(&text, " ", "%s", formats->bytes);
    if (shader)
        short_text_add(&text, " ", "(%s%s)", shader->bytes, is_guess ? " among others" : "");
    if (!has_size)
        return name_find_by_text(text.bytes);
    sized_names++;
    return made_name_add(device, key, &text);
}

/* Binds do not show which of several shaders does the work, so the name must not point to one. */
static uint32_t pass_name(const struct command_buffer *buffer, const struct name_entry *shader)
{
    struct device *device = buffer->device;
    const struct pass_target *target = &buffer->state.pass.target;
    const bool is_guess =
        recording_least_detail(buffer->recording) != DETAIL_DRAW && buffer->tally.count > 1;
    uint64_t key = hash_word(0, (uint64_t)is_guess << 32 | MADE_PASS);
    key = hash_word(key, (uint64_t)target->size.width << 32 | target->size.height);
    key = hash_word(key, (uint64_t)name_entry_id(target->attachments.formats) << 32 |
                             name_entry_id(shader));
    const struct name_entry *name = made_name_find(device, key);
    return name_entry_id(name ? name : name_make(device, key, target, shader, is_guess));
}

/* A pass that binds nothing and clears nothing is there to draw with what was left bound. */
static struct used_shader main_shader(const struct command_buffer *buffer)
{
    const struct pass_part *pass = &buffer->state.pass;
    const struct use_tally *tally = &buffer->tally;
    if (tally->count || tally->has_unknown || pass->target.attachments.clears)
        return tally->main.used;
    return pass->left_over;
}

/* A count of 1 gives a shader the pass's whole time, so no other may have had a part in it. */
static bool shader_count_is_known(const struct command_buffer *buffer)
{
    const struct shader *left_over = buffer->state.pass.left_over.shader;
    const struct use_tally *tally = &buffer->tally;
    return !tally->has_unknown &&
           (!left_over || tally->count > 1 || left_over == tally->main.used.shader);
}

void pass_contents_end(struct command_buffer *buffer, bool is_last)
{
    struct pass_part *pass = &buffer->state.pass;
    if (!pass->is_open)
        return;
    pass->is_open = false;
    struct zone_argument arguments[COUNT_ARGUMENTS + 3];
    size_t count = counts_list(counts_since(buffer->state.counts, pass->counts_before),
                               recording_least_detail(buffer->recording), arguments);
    uint32_t name = 0;
    if (pass->is_first) {
        const struct used_shader used = main_shader(buffer);
        const struct name_entry *attachments = pass->target.attachments.description;
        if (is_last && shader_count_is_known(buffer))
            arguments[count++] =
                zone_argument_uint(FIXED_NAME("shader_count"), buffer->tally.count);
        if (used.shader)
            arguments[count++] = zone_argument_shader(used.shader);
        if (attachments)
            arguments[count++] = zone_argument_name(FIXED_NAME("attachments"), attachments->id);
        if (!pass->target.name)
            name = pass_name(buffer, used.name);
    }
    marks_describe(&buffer->recording->marks, SCOPE_PASS, name, arguments, count);
}
