/* Takes an input's events through its steps and its filter, and adds up its losses. */
#include "cli/input/reading.h"

#include "cli/common/messages.h"
#include "cli/common/progress.h"
#include "cli/input/processes.h"

#include <string.h>

void input_warn(void *context, const char *message)
{
    struct input *input = context;
    /* A file may be opened by its summaries first, and then whole. */
    if (map_find_named(&input->warnings, 0, message))
        return;
    allocated(map_get_named(&input->warnings, 0, message, sizeof(struct map_entry)));
    progress_erase();
    say("warning: %s: %s", input->path, message);
}

static bool read_raw(struct input *input, const struct trace_visitor *visitor, void *context,
                     struct trace_error *error)
{
    return input->trace ? trace_read(input->trace, visitor, context, error)
                        : json_lines_read(input->lines, visitor, context, error);
}

static bool read_through(struct input *input, struct event_filter *event_filter)
{
    if (progress_begin("reading", input->start_ns, input->end_ns))
        event_filter->note_time = progress_set;
    struct trace_error error;
    bool whole;
    if (input->steps.pattern) {
        struct stepper stepper = {*event_filter, &input->steps};
        const struct trace_visitor visitor = steps_begin(&input->steps);
        whole = read_raw(input, &visitor, &stepper, &error);
        *event_filter = stepper.event_filter;
    } else if (input->is_filtered || event_filter->note_time) {
        whole = read_raw(input, &event_filter_visitor, event_filter, &error);
    } else {
        whole = read_raw(input, event_filter->kept, event_filter->context, &error);
    }
    progress_end();
    if (!whole && error.message[0])
        say("%s: %s", input->path, error.message);
    return whole;
}

bool read_process(struct input *input, const struct trace_visitor *visitor, void *context)
{
    struct event_filter event_filter = {
        .selection = {.from_ns = INT64_MIN, .to_ns = INT64_MAX, .pid = input->selection.pid},
        .kept = visitor,
        .dropped = &(struct trace_visitor){0},
        .context = context};
    return read_through(input, &event_filter);
}

static bool note_process(void *context, const struct trace_process *process)
{
    struct roll_call *call = context;
    ARRAY_APPEND(call->processes, process);
    if (call->wanted && !process->is_observed && process_is_listed(process, call->wanted))
        call->wanted = NULL;
    return true;
}

/* Processes come first, but for those that were only observed. */
static bool wants_more_processes(void *context, const struct trace_thread *thread)
{
    (void)thread;
    const struct roll_call *call = context;
    return call->wanted;
}

bool call_roll(struct input *input, struct roll_call *call)
{
    static const struct trace_visitor visitor = {.process = note_process,
                                                 .thread = wants_more_processes};
    struct trace_error error;
    call->processes.count = 0;
    if (read_raw(input, &visitor, call, &error) || !error.message[0])
        return true;
    say("%s: %s", input->path, error.message);
    return false;
}

/* The visitor's context is the caller's, so that the other callbacks need no detour. */
static _Thread_local struct input *counted_input;

static bool add_loss(void *context, const struct trace_loss *loss)
{
    struct input *input = counted_input;
    size_t index = 0;
    while (index < input->losses.count &&
           strcmp(input->losses.items[index].cause, loss->cause) != 0)
        index++;
    struct loss_total *total = ARRAY_AT(input->losses, index);
    total->cause = loss->cause;
    total->meaning = loss->meaning;
    if (__builtin_add_overflow(total->count, loss->count, &total->count))
        total->count = UINT64_MAX;
    return !input->visitor->loss || input->visitor->loss(context, loss);
}

bool read_selected(struct input *input, const struct trace_visitor *kept,
                   const struct trace_visitor *dropped, void *context)
{
    struct trace_visitor counting = *kept;
    counting.loss = add_loss;
    input->visitor = kept;
    input->losses.count = 0;
    struct input *const outer = counted_input;
    counted_input = input;

    struct event_filter event_filter = {
        .selection = input->selection, .kept = &counting, .dropped = dropped, .context = context};
    const bool whole = read_through(input, &event_filter);
    counted_input = outer;
    input->lacks_name = whole && input->selection.name && !event_filter.met_name;
    if (!whole)
        input->losses.count = 0;
    return whole;
}
