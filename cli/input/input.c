/* A trace that a command reads, and the messages about it. */
#include "cli/input/input.h"

#include "cli/common/messages.h"
#include "cli/common/output.h"
#include "cli/common/progress.h"
#include "cli/common/table.h"
#include "cli/input/frame_search.h"
#include "cli/input/processes.h"
#include "cli/input/reading.h"
#include "cli/input/series.h"
#include "cli/input/trace_files.h"
#include "trace/window/cutter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct trace_visitor nobody;

/* Finds the ends of the trace, and of what was cut out of it. Returns the filter of the cut, if it
 * is all one cut. */
static struct trace_cut find_extent(struct input *input, const struct roll_call *call)
{
    const struct trace_cut uncut = {.from_ns = INT64_MIN, .to_ns = INT64_MAX};
    struct trace_cut first = uncut;
    bool is_one_cut = true;
    input->ranges.count = 0;
    input->start_ns = call->processes.count ? INT64_MAX : 0;
    input->held = (struct time_range){INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < call->processes.count; i++) {
        const struct trace_process *process = call->processes.items[i];
        if (process->is_observed && input->trace)
            continue;
        input->has_processes = true;
        input->has_crashed |= !process->stopped_cleanly;
        if (process->is_snapshot && !process->is_live_from_start)
            input->whole_ns = most_of(input->whole_ns, process->start_ns);
        struct trace_cut cut = uncut;
        cut.start_ns = process->start_ns;
        cut.end_ns = process->end_ns;
        input->is_filtered |= input->trace && trace_cut_of(input->trace, process, &cut);
        input->start_ns = least_of(input->start_ns, cut.start_ns);
        input->end_ns = most_of(input->end_ns, cut.end_ns);
        const struct time_range range = {cut.from_ns, cut.to_ns};
        ARRAY_APPEND(input->ranges, range);
        first = i == 0 ? cut : first;
        is_one_cut &= cut.start_ns == first.start_ns && cut.end_ns == first.end_ns &&
                      cut.os_pid == first.os_pid;
        input->held = i == 0 ? range
                             : (struct time_range){least_of(input->held.from_ns, cut.from_ns),
                                                   most_of(input->held.to_ns, cut.to_ns)};
    }
    return is_one_cut ? first : uncut;
}

static bool select_process(struct input *input, const struct roll_call *call, const char *list)
{
    if (input->is_window) {
        size_t i = 0;
        while (i < call->processes.count && !process_is_listed(call->processes.items[i], list))
            i++;
        input->selection.pid =
            i < call->processes.count ? call->processes.items[i]->pid : UINT32_MAX;
        return true;
    }
    const struct trace_process *process =
        process_listed(call->processes.items, call->processes.count, list, input->path);
    input->selection.pid = process ? process->pid : 0;
    return process;
}

/* Settles all but the times. The options that were given win over those of a cut. */
static bool select_contents(struct input *input, const struct filter *filter)
{
    struct roll_call call = {.wanted = filter->processes};
    bool found = call_roll(input, &call);
    const struct trace_cut cut = find_extent(input, &call);
    input->selection =
        (struct selection){.from_ns = input->held.from_ns,
                           .to_ns = input->held.to_ns,
                           .name = filter->name || !filter->takes_name ? filter->name : cut.name,
                           .series = filter->series || filter->step ? filter->series : cut.series,
                           .step = filter->step,
                           .ranges = input->ranges.items,
                           .range_count = input->ranges.count};
    if (found && filter->processes) {
        found = select_process(input, &call, filter->processes);
    } else if (found && cut.os_pid) {
        char *list = text_format("%" PRIu32, cut.os_pid);
        call.wanted = list;
        found = call_roll(input, &call) && select_process(input, &call, list);
        free(list);
    }
    free(call.processes.items);
    return found;
}

static bool find_steps(struct input *input, struct step_plan plan)
{
    struct steps steps = {.pattern = input->selection.step, .held = input->held, .plan = plan};
    const bool whole = read_process(input, &steps_finder, &steps);
    input->steps = steps;
    if (!whole || steps_settle(&input->steps) || input->is_window)
        return whole;
    say("%s: no zone, label or call that ends matches --step '%s'; stats lists their names",
        input->path, steps.pattern);
    return false;
}

bool input_main_series(struct input *input, uint32_t *series)
{
    struct series_survey survey = {.selection = &input->selection, .held = input->held};
    const bool whole = read_process(input, &series_surveyor, &survey);
    const struct series_tally *tally = series_survey_main(&survey);
    *series = tally ? (uint32_t)(tally - survey.series.items) : INPUT_NO_SERIES;
    series_survey_free(&survey);
    return whole;
}

static bool narrow_to(struct input *input, const struct series_tally *tally,
                      const struct filter *filter)
{
    struct selection *selection = &input->selection;
    if (!tally->first) {
        say("%s was cut to a time without frames", input->path);
        return false;
    }
    if (!tally->reaches_range && filter->first_frame > tally->first &&
        filter->last_frame < tally->last) {
        say("%s has none of those frames: they fell in a pause, or in a damaged part", input->path);
        return false;
    }
    if (!tally->reaches_range) {
        say("%s has only frames %" PRIu64 " to %" PRIu64, input->path, tally->first, tally->last);
        return false;
    }
    if (tally->start_ns > selection->from_ns)
        selection->from_ns = tally->start_ns;
    if (tally->end_ns < selection->to_ns)
        selection->to_ns = tally->end_ns;
    if (selection->from_ns <= selection->to_ns)
        return true;
    say("%s: those frames lie outside --from and --to", input->path);
    return false;
}

static bool select_frames(struct input *input, const struct filter *filter)
{
    struct series_survey survey = {.selection = &input->selection,
                                   .held = input->held,
                                   .first = filter->first_frame,
                                   .last = filter->last_frame};
    const bool whole = read_process(input, &series_surveyor, &survey);
    const struct series_tally *tally = whole ? series_survey_main(&survey) : NULL;
    if (whole && !tally && filter->series)
        say("%s has no series of frames named '%s'; stats lists them", input->path, filter->series);
    else if (whole && !tally)
        say("%s has no frames; --step makes them from a zone, and --from and --to choose by time",
            input->path);
    const bool found = tally && (!filter->first_frame || narrow_to(input, tally, filter));
    series_survey_free(&survey);
    return found;
}

static bool select_times(struct input *input, const struct filter *filter)
{
    struct selection *selection = &input->selection;
    if (filter->from_ns)
        selection->from_ns =
            most_of(selection->from_ns, input->start_ns + (int64_t)filter->from_ns);
    if (filter->to_ns)
        selection->to_ns = least_of(selection->to_ns, input->start_ns + (int64_t)filter->to_ns);
    if (filter->from_ns && selection->from_ns > input->end_ns) {
        say("--from lies past the end of %s, which lasts %s", input->path,
            time_text(input->end_ns - input->start_ns).text);
        return false;
    }
    if (selection->from_ns < selection->to_ns || (!filter->from_ns && !filter->to_ns))
        return true;
    say("%s was cut to the time from %s to %s, and --from and --to lie outside it", input->path,
        time_text(most_of(input->held.from_ns, input->start_ns) - input->start_ns).text,
        time_text(least_of(input->held.to_ns, input->end_ns) - input->start_ns).text);
    return false;
}

static bool select_events(struct input *input, const struct filter *filter)
{
    input->is_filtered = !filter_keeps_all(filter);
    if (!select_contents(input, filter) || !select_times(input, filter) ||
        (filter->step && !find_steps(input, (struct step_plan){.range = {INT64_MIN, INT64_MAX}})))
        return false;
    return (!filter->first_frame && !filter->series) || select_frames(input, filter);
}

/* The time that the filter asks for, by the outline that is the input's trace. False if only the
 * whole trace can tell. */
static bool find_window(struct input *input, struct trace_index *index, const struct filter *filter,
                        struct time_range *window)
{
    *window = (struct time_range){
        filter->from_ns ? input->start_ns + (int64_t)filter->from_ns : INT64_MIN,
        filter->to_ns ? input->start_ns + (int64_t)filter->to_ns : INT64_MAX};
    if (!filter->first_frame)
        return true;
    struct series_survey survey = {.selection = &input->selection, .held = input->held};
    const struct series_tally *main =
        read_process(input, &series_surveyor, &survey) ? series_survey_main(&survey) : NULL;
    struct time_range frames = {INT64_MAX, INT64_MAX};
    const bool found =
        !main || frame_search_range(index,
                                    &(struct frame_search){main->process->pid, main->name,
                                                           filter->first_frame, filter->last_frame},
                                    &frames);
    series_survey_free(&survey);
    window->from_ns = most_of(window->from_ns, frames.from_ns);
    window->to_ns = least_of(window->to_ns, frames.to_ns);
    return found && window->from_ns <= window->to_ns;
}

/* Sets the input's trace to only the time that the filter asks for, where that is quicker than to
 * read it all. False if the filter is refused. */
static bool open_window(struct input *input, const struct trace_parts *parts,
                        const struct filter *filter)
{
    struct trace_seeker seeker = {0};
    struct trace_index *index = &seeker.index;
    const bool seeks = (filter->from_ns || filter->to_ns || filter->first_frame) && !filter->step &&
                       trace_seeker_open(&seeker, parts, input_warn, input);
    struct trace *outline = seeks ? index_outline(index, INT64_MIN, INT64_MIN) : NULL;
    input->trace = outline;
    input->is_filtered = true;
    /* An outline lacks the processes that were only observed. */
    struct roll_call call = {.wanted = filter->processes};
    const bool can_seek = outline && call_roll(input, &call) && !call.wanted;
    const bool is_refused = can_seek && !select_contents(input, filter);
    struct time_range window;
    input->trace = can_seek && !is_refused && find_window(input, index, filter, &window)
                       ? index_window(index, window.from_ns, window.to_ns, input->selection.pid)
                       : NULL;
    free(call.processes.items);
    trace_close(outline);
    trace_seeker_close(&seeker);
    return !is_refused;
}

struct input *input_open_files(const struct trace_files *files, const struct filter *filter)
{
    struct input *input = allocated(calloc(1, sizeof *input));
    input->path = files->name;
    struct trace_error error;
    progress_begin("opening", 0, 0);
    bool is_refused = false;
    if (files->lines_path)
        input->lines = json_lines_open(files->lines_path, NULL, input_warn, input, &error);
    else if (!open_window(input, &files->parts, filter))
        is_refused = true;
    else if (!input->trace)
        input->trace = trace_open_parts(&files->parts, NULL, input_warn, input, &error);
    progress_end();
    if (!input->trace && !input->lines && !is_refused)
        say("%s: %s", input->path, error.message);
    else if (!is_refused && select_events(input, filter))
        return input;
    input_close(input);
    return NULL;
}

struct input *input_open_filtered(const char *path, const struct filter *filter)
{
    struct trace_files *files = trace_files_of(path, true);
    struct input *input = files ? input_open_files(files, filter) : NULL;
    if (input)
        input->files = files;
    else
        trace_files_close(files);
    return input;
}

struct input *input_of_window(const struct input_window *window, const struct filter *filter)
{
    struct input *input = allocated(malloc(sizeof *input));
    *input = (struct input){window->name, .trace = window->trace, .lines = window->lines,
                            .is_filtered = true, .is_window = true};
    bool is_usable =
        select_contents(input, window->wants_only_extent ? &(struct filter){0} : filter);
    if (!window->wants_only_extent) {
        struct selection *selection = &input->selection;
        selection->from_ns = most_of(selection->from_ns, window->range.from_ns);
        selection->to_ns = least_of(selection->to_ns, window->range.to_ns);
        input->start_ns = window->origin_ns;
        input->end_ns = most_of(input->end_ns, input->start_ns);
        is_usable = is_usable && (!filter->step || find_steps(input, window->steps));
    }
    if (is_usable)
        return input;
    input_close(input);
    return NULL;
}

const struct steps *input_steps(const struct input *input)
{
    return &input->steps;
}

struct input_extent input_extent(const struct input *input)
{
    return (struct input_extent){input->start_ns, input->end_ns,        input->held,
                                 input->whole_ns, input->has_processes, input->has_crashed};
}

struct input *input_open(const char *path)
{
    return input_open_filtered(path, &(struct filter){0});
}

bool input_read_both(struct input *input, const struct trace_visitor *kept,
                     const struct trace_visitor *dropped, void *context)
{
    return read_selected(input, kept, dropped, context);
}

bool input_read(struct input *input, const struct trace_visitor *visitor, void *context)
{
    return read_selected(input, visitor, &nobody, context);
}

const struct selection *input_selection(const struct input *input)
{
    return &input->selection;
}

int64_t input_start_ns(const struct input *input)
{
    return input->start_ns;
}

int64_t input_end_ns(const struct input *input)
{
    return input->end_ns;
}

static void write_output(void *output, const void *bytes, size_t size)
{
    output_write(output, bytes, size);
}

bool input_write_cut(struct input *input, struct output *output)
{
    /* Only a reading finds the losses, which input_close() tells of. */
    if (!input_read(input, &nobody, NULL))
        return false;
    const struct selection *selection = &input->selection;
    const struct trace_cut cut = {selection->from_ns,      selection->to_ns,
                                  input->start_ns,         input->end_ns,
                                  .name = selection->name, .series = selection->series};
    struct trace_error error;
    progress_begin("cutting", 0, 0);
    const bool whole =
        trace_write_cut(input->trace, cut, selection->pid, write_output, output, &error);
    progress_end();
    if (!whole && error.message[0])
        say("%s: %s", input->path, error.message);
    return whole;
}

bool input_is_json_lines(const struct input *input)
{
    return input->lines;
}

bool input_has_losses(const struct input *input)
{
    return input->losses.count > 0;
}

void input_close(struct input *input)
{
    if (input->lacks_name && !input->is_window)
        say("warning: %s: nothing matches --name '%s'", input->path, input->selection.name);
    for (size_t i = 0; i < input->losses.count && !input->is_window; i++) {
        const struct loss_total *total = &input->losses.items[i];
        say("warning: %s: lost %" PRIu64 " (%s): %s", input->path, total->count, total->cause,
            total->meaning);
    }
    steps_free(&input->steps);
    map_clear(&input->warnings);
    trace_close(input->trace);
    json_lines_close(input->lines);
    trace_files_close(input->files);
    free(input->ranges.items);
    free(input->losses.items);
    free(input);
}
