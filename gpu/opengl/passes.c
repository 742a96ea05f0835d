/* A frame and a pass begin with their first command, so that none is empty. A pass whose
 * framebuffer was unbound ends with the next stamp, which is nearly always taken anyway, and so
 * does a run of dispatches whose program has changed. */
#include "gpu/opengl/passes.h"

#include "cpu/session.h"
#include "gpu/fixed_name.h"
#include "gpu/opengl/bindings.h"
#include "gpu/opengl/lone_edges.h"
#include "gpu/opengl/pass_contents.h"
#include "gpu/opengl/polls.h"
#include "gpu/opengl/queries.h"
#include "gpu/opengl/windows.h"
#include "gpu/opengl/zones.h"

/* Below draw detail, a program must not get a stamp for each draw, and it may make an access
 * (GL_CALL_ACCESS) after each. So between two flushes only so many accesses get a stamp, and after
 * those only one in each ACCESS_GAP_NS. */
#define MOST_BEFORE_ACCESSES 16u
#define ACCESS_GAP_NS NS_PER_MS

#define ALL_WORK (WORK_BIT(SCOPE_DRAW) | WORK_BIT(SCOPE_DISPATCH) | WORK_BIT(SCOPE_TRANSFER))

static const struct gl_command primitive = {"glBegin", SCOPE_DRAW, true, {NULL}};
static const struct gl_command executed_list = {"glNewList", SCOPE_DRAW, true, {NULL}};

/* Whether any display list, which contexts may share, holds a glBegin() without its glEnd(). */
static atomic_bool lists_may_begin_primitives;

/* Before a zone begins. One reading of the clock serves the poll and the stamp. */
static void stamp_group_begin(struct context *context, uint64_t now_ticks)
{
    const bool polls = poll_is_overdue(context, now_ticks);
    if (polls)
        poll_unprompted(context);
    context->group.ticks = polls ? 0 : now_ticks;
}

/* A batch can start long after its flush, as when it waits for the display. So its work counts as
 * busy time only from a stamp of its own. */
static bool batch_lacks_stamp(const struct context *context)
{
    return context->stamps_at_flush_record == context->queries.issued && !context->is_paused &&
           (zone_is_timed(context, SCOPE_SUBMIT) || zone_is_timed(context, SCOPE_ZONE));
}

void passes_update_hooks(struct context *context)
{
    unsigned wanted = ALL_WORK;
    if (context->detail == DETAIL_SUBMIT && zone_is_open(context, SCOPE_SUBMIT))
        wanted = 0;
    else if (context->detail == DETAIL_PASS && pass_is_current(context))
        wanted = WORK_BIT(SCOPE_DISPATCH);
    else if (run_is_open(context) && !context->programs.have_changed)
        wanted = ALL_WORK & ~WORK_BIT(SCOPE_DISPATCH);
    context->hook_state.awaits_first_work = batch_lacks_stamp(context);
    context->hook_state.wanted_work = context->hook_state.awaits_first_work ? ALL_WORK : wanted;
    if (context->detail == DETAIL_DRAW)
        context->hook_state.wanted_work |= WORK_BIT(SCOPE_BARRIER);
}

static void commit(struct context *context)
{
    zones_commit(context);
    passes_update_hooks(context);
}

/* Whether a zone's work was all stamped before a flush. One more stamp would be alone in its batch,
 * and make the driver submit where it had nothing to. The program's own zones end where it says. */
static bool has_ended(const struct context *context, enum mark_scope scope)
{
    return context->stamp_precedes_flush && scope != SCOPE_ZONE &&
           !context->hook_state.has_new_work &&
           !(is_label_scope(scope) && context->hook_state.may_have_work);
}

static void close_innermost(struct context *context, enum mark_scope scope)
{
    if (scope == SCOPE_PASS || scope == SCOPE_SUBMIT ||
        (scope == SCOPE_DISPATCH && run_is_open(context))) {
        bindings_charge(context);
        contents_describe(context, scope);
    }
    if (has_ended(context, scope))
        zone_close_at_last_stamp(context, scope,
                                 is_label_scope(scope) && context->stamp_precedes_read);
    else
        zone_close(context, scope);
}

/* Whether the group has its time, and as yet no edge. */
static bool group_is_only_timed(const struct context *context)
{
    const struct stamp_group *group = &context->group;
    return group->ticks && !group->stamped && !group->marks.bytes.count && !group->marks.failed;
}

/* These two are for the last edge before a commit, which is most often the only one. */

static void open_last(struct context *context, const struct zone_start *zone)
{
    if (!group_is_only_timed(context) || !lone_begin(context, zone, context->group.ticks))
        zone_open(context, zone);
}

static void close_last(struct context *context, enum mark_scope scope)
{
    if (!group_is_only_timed(context) || has_ended(context, scope) ||
        !lone_end(context, scope, context->group.ticks))
        close_innermost(context, scope);
}

static void close_if_open(struct context *context, enum mark_scope scope)
{
    if (zone_is_open(context, scope))
        close_innermost(context, scope);
}

/* A context with no surface cannot swap, so it has a submit per flush instead. */
static void frame_open(struct context *context)
{
    if (!context->has_layer || zone_is_open(context, SCOPE_SUBMIT) || !session_is_recording())
        return;
    bindings_charge(context);
    contents_begin_frame(context);
    zone_open(context,
              &(struct zone_start){.scope = SCOPE_SUBMIT,
                                   .name = context->has_surface ? FIXED_NAME("frame") : 0});
}

static void pass_follow(struct context *context, const struct gl_command *command)
{
    if (!pass_is_current(context) || command->scope == SCOPE_DISPATCH)
        close_if_open(context, SCOPE_PASS);
    if (!command->uses_framebuffer || zone_is_open(context, SCOPE_PASS))
        return;
    const struct zone_argument number =
        zone_argument_uint(FIXED_NAME("framebuffer"), context->framebuffer);
    bindings_charge(context);
    context->pass_framebuffer = context->framebuffer;
    zone_open(context, &(struct zone_start){.scope = SCOPE_PASS,
                                            .name = contents_begin_pass(context),
                                            .arguments = &number,
                                            .argument_count = 1});
}

static void run_close(struct context *context)
{
    if (run_is_open(context))
        close_innermost(context, SCOPE_DISPATCH);
}

/* A frame that a swap will end is timed whole or not at all. Any other might never end. In a
 * display list or a primitive, the change waits. */
void passes_change_capture(struct context *context, uint32_t capture)
{
    if (context_is_blocked(context))
        return;
    const bool is_paused = capture_state_is_paused(capture);
    close_if_open(context, SCOPE_PASS);
    run_close(context);
    if (is_paused != context->is_paused && !(context->has_surface && context->ends_frames))
        close_if_open(context, SCOPE_SUBMIT);
    zones_commit(context);
    if (context->is_paused)
        zones_resume(context);
    context_set_capture(context, capture);
    passes_update_hooks(context);
}

static void run_follow(struct context *context, const struct gl_command *command)
{
    const struct program_use use = bindings_for_dispatch(context), run = context->contents.run;
    if (run_is_open(context) && use.shader == run.shader && use.name == run.name)
        return;
    run_close(context);
    contents_begin_run(context, use);
    const struct zone_argument shader =
        use.shader ? zone_argument_shader(use.shader) : (struct zone_argument){0};
    zone_open(context,
              &(struct zone_start){.scope = SCOPE_DISPATCH,
                                   .name = use.name ? use.name->id : name_id(command->name),
                                   .arguments = &shader,
                                   .argument_count = use.shader != NULL});
}

static bool may_change_program(const struct context *context, const struct gl_command *command)
{
    return context->shared->lists_use_programs && strstr(command->name, "List");
}

static inline __attribute__((always_inline)) void
command_open(struct context *context, const struct gl_command *command, const uint64_t *values)
{
    struct zone_argument arguments[GL_COMMAND_MAX_ARGUMENTS + 1];
    size_t count = 0;
    for (; values && count < GL_COMMAND_MAX_ARGUMENTS && command->keys[count]; count++)
        arguments[count] = zone_argument_uint(name_id(command->keys[count]), values[count]);
    struct program_use use = {0};
    if (command->scope == SCOPE_DRAW && !may_change_program(context, command))
        use = bindings_for_draws(context);
    else if (command->scope == SCOPE_DISPATCH)
        use = bindings_for_dispatch(context);
    else if (command->scope == SCOPE_BARRIER && count)
        arguments[0] = zone_argument_name(FIXED_NAME("bits"),
                                          contents_barrier_bits(context, (uint32_t)values[0]));
    if (use.shader)
        arguments[count++] = zone_argument_shader(use.shader);
    open_last(context,
              &(struct zone_start){.scope = command->scope,
                                   .name = use.name ? use.name->id : name_id(command->name),
                                   .arguments = arguments,
                                   .argument_count = count});
}

bool work_begin(struct gl_hook_state *state, const struct gl_command *command,
                const uint64_t *values)
{
    struct context *context = context_of(state);
    /* With no frame or pass open, a recording that starts has its own from the next command. */
    if (context_is_blocked(context) || !session_is_recording())
        return false;
    passes_follow_capture(context);
    /* A barrier comes here only for its zone at draw detail. */
    if (command->scope == SCOPE_BARRIER && context->detail != DETAIL_DRAW)
        return false;
    const uint64_t now_ticks = clock_ticks();
    /* The usual case at draw detail: a draw in the middle of a pass. */
    if (context->detail == DETAIL_DRAW && command->uses_framebuffer && pass_is_current(context) &&
        begin_is_alone(context, now_ticks)) {
        context->group.ticks = now_ticks;
        command_open(context, command, values);
        zones_commit(context);
        return true;
    }
    stamp_group_begin(context, now_ticks);
    frame_open(context);
    if (command->scope != SCOPE_DISPATCH)
        run_close(context);
    if (context->detail >= DETAIL_PASS)
        pass_follow(context, command);
    if (context->detail == DETAIL_PASS && command->scope == SCOPE_DISPATCH)
        run_follow(context, command);
    if (context->detail == DETAIL_DRAW)
        command_open(context, command, values);
    if (batch_lacks_stamp(context))
        zones_stamp(context);
    commit(context);
    return context->detail == DETAIL_DRAW;
}

void work_end(struct gl_hook_state *state, const struct gl_command *command)
{
    struct context *context = context_of(state);
    context->group.ticks = clock_ticks();
    if (zone_is_open(context, command->scope))
        close_last(context, command->scope);
    zones_commit(context);
}

void barrier_made(struct gl_hook_state *state)
{
    struct context *context = context_of(state);
    if (context_only_compiles(context))
        return;
    state->work_counts[SCOPE_BARRIER]++;
    context->contents.pass.counts.barriers += pass_is_current(context);
}

void untimed_work_begin(struct gl_hook_state *state)
{
    struct context *context = context_of(state);
    if (context_is_blocked(context))
        return;
    if (batch_lacks_stamp(context))
        zones_stamp(context);
    commit(context);
}

void named_zone_open(struct context *context, const struct zone_start *zone, uint64_t now_ticks)
{
    stamp_group_begin(context, now_ticks);
    if (!pass_is_current(context))
        close_if_open(context, SCOPE_PASS);
    run_close(context);
    frame_open(context);
    open_last(context, zone);
    commit(context);
}

void named_zone_close(struct context *context, enum mark_scope scope, uint64_t now_ticks)
{
    context->group.ticks = now_ticks;
    if (!pass_is_current(context))
        close_if_open(context, SCOPE_PASS);
    run_close(context);
    close_last(context, scope);
    commit(context);
}

static bool has_work_to_stamp(const struct context *context)
{
    const bool in_label =
        zone_is_timed(context, SCOPE_LABEL) || zone_is_timed(context, SCOPE_QUEUE_LABEL);
    return context->group.stamp_owed ||
           (context->hook_state.has_new_work &&
            (in_label || zone_is_timed(context, SCOPE_SUBMIT))) ||
           (context->hook_state.may_have_work && in_label);
}

/* Gives the zones that stay open a stamp to end at, in case no more work follows. */
static void stamp_before_flush(struct context *context)
{
    if (context->is_paused ? context->group.stamp_owed : has_work_to_stamp(context))
        zones_stamp(context);
    context->stamp_precedes_flush = !has_work_to_stamp(context);
    commit(context);
}

static bool is_swap(enum gl_call call)
{
    return call == GL_CALL_SWAP || call == GL_CALL_IDLE_SWAP;
}

static bool access_gets_stamp(struct context *context)
{
    const uint64_t now_ticks = clock_ticks();
    if (context->stamps_before_accesses < MOST_BEFORE_ACCESSES)
        context->stamps_before_accesses++;
    else if (now_ticks < context->accesses_due_ticks)
        return false;
    context->accesses_due_ticks = now_ticks + clock_ticks_in(ACCESS_GAP_NS);
    return true;
}

static void stamp_before_call(struct context *context, enum gl_call call)
{
    /* None of these calls is legal in a primitive, so a guess that one is open was wrong. */
    if (context->primitive_guessed)
        block_close(&context->hook_state, GL_BLOCK_PRIMITIVE);
    context->ends_frames |= is_swap(call);
    passes_follow_capture(context);
    if (call == GL_CALL_ACCESS) {
        if (has_work_to_stamp(context) && !access_gets_stamp(context))
            return;
    } else {
        context->stamps_before_accesses = 0;
        close_if_open(context, SCOPE_PASS);
        run_close(context);
        if (is_swap(call))
            frame_open(context);
        if (is_swap(call) || !context->has_surface)
            close_if_open(context, SCOPE_SUBMIT);
    }
    stamp_before_flush(context);
}

/* Tells the reader where the driver's batches end: the GPU may be idle between two of them. */
static void flush_record(struct context *context)
{
    if (context->stamps_at_flush_record == context->queries.issued || context->in_primitive ||
        !context->has_layer)
        return;
    context->stamps_at_flush_record = context->queries.issued;
    track_flush(&context->track);
    passes_update_hooks(context);
}

static bool is_read(const struct context *context, enum gl_call call)
{
    return (call == GL_CALL_READ_PIXELS || call == GL_CALL_READ_BACK) &&
           results_can_be_read(context);
}

void call_before(struct gl_hook_state *state, enum gl_call call)
{
    struct context *context = context_of(state);
    stamp_before_call(context, call);
    if (is_read(context, call)) /* the question does not wait for glthread, which has a copy */
        context->read_is_queued =
            context->can.pixel_buffers && context_integer(context, GL_PIXEL_PACK_BUFFER_BINDING);
    if (call == GL_CALL_FLUSH || call == GL_CALL_FINISH || call == GL_CALL_SWAP ||
        (call == GL_CALL_READ_PIXELS && is_read(context, call) && !context->read_is_queued))
        flush_record(context);
}

void call_after(struct gl_hook_state *state, enum gl_call call)
{
    struct context *context = context_of(state);
    if (call == GL_CALL_SWAP) {
        state->may_have_work = true;
        context->has_swapped = true;
        window_changed(state);
    }
    if (is_read(context, call)) {
        state->has_new_work |= context->read_is_queued;
        context->stamp_precedes_read |= !context->read_is_queued;
        if (context->read_is_queued)
            call = GL_CALL_WAIT;
    }
    poll_after_call(context, call);
}

void passes_pause(struct context *context, bool will_flush)
{
    call_before(&context->hook_state, will_flush ? GL_CALL_FLUSH : GL_CALL_WAIT);
}

/* Binding another window flushes as a release does. */
void window_changing(struct gl_hook_state *state)
{
    passes_pause(context_of(state), context_of(state)->can.flushes_on_release);
}

void passes_finish(struct context *context)
{
    if (zone_is_open(context, SCOPE_SUBMIT)) {
        contents_describe(context, SCOPE_SUBMIT);
        zone_close_at_last_stamp(context, SCOPE_SUBMIT, context->is_paused);
    }
    commit(context);
}

void block_open(struct gl_hook_state *state, enum gl_block block)
{
    struct context *context = context_of(state);
    const struct gl_command *command = block == GL_BLOCK_PRIMITIVE ? &primitive : &executed_list;
    if (block != GL_BLOCK_LIST && state->wanted_work & WORK_BIT(SCOPE_DRAW))
        work_begin(state, command, NULL);
    if (block == GL_BLOCK_PRIMITIVE) {
        state->work_counts[SCOPE_DRAW] += !state->skips_counting;
        context->list_in_primitive = context->in_list;
        context->in_primitive |= !context->in_list || context->list_executes;
    } else if (!context_is_blocked(context)) {
        context->in_list = true;
        context->list_executes = block == GL_BLOCK_EXECUTED_LIST;
    }
    state->skips_counting = context->in_primitive || context_only_compiles(context);
}

void block_close(struct gl_hook_state *state, enum gl_block block)
{
    struct context *context = context_of(state);
    if (block != GL_BLOCK_PRIMITIVE) {
        if (context->list_in_primitive)
            lists_may_begin_primitives = true;
        context->in_list = false;
    } else if (!context->in_list || context->list_executes) {
        context->in_primitive = context->primitive_guessed = false;
    }
    context->list_in_primitive = false;
    state->skips_counting = context->in_primitive || context_only_compiles(context);
    if (context_is_blocked(context))
        return;
    state->has_new_work |= block == GL_BLOCK_PRIMITIVE || context->list_executes;
    close_if_open(context, SCOPE_DRAW);
    if (context->group.stamp_owed)
        zones_stamp(context);
    zones_commit(context);
}

/* We cannot ask whether a primitive is open, so we take it to be until the next glEnd() or flush.
 */
void list_called(struct gl_hook_state *state)
{
    struct context *context = context_of(state);
    if (context_only_compiles(context))
        return;
    if (context->shared->lists_use_programs)
        bindings_forget_program(context);
    if (lists_may_begin_primitives && !context->in_primitive)
        context->in_primitive = context->primitive_guessed = true;
}
