/* Keeps the history's series and pauses. */
#include "cli/view/figures/history_state.h"

#include "cli/input/series.h"

uint64_t history_renew(struct frame_history *history, const struct recording_status *status)
{
    if (status->numbering < history->numbering)
        return history->era - 1;
    if (status->numbering == history->numbering && !(history->file.error && status->is_live))
        return history->era;
    for (MAP_EACH(history_series, series, &history->series)) {
        frame_log_free(&series->log);
        series->log = (struct frame_log){.file = &history->file};
    }
    frame_file_close(&history->file);
    history->file = (struct frame_file){0};
    history->pauses.count = 0;
    known_losses_follow(&history->losses, status->numbering);
    history->timed_ns = history->judged_ns = history->closed_ns = INT64_MIN;
    history->numbering = status->numbering;
    return ++history->era;
}

struct history_series *history_series_of(struct frame_history *history,
                                         const struct trace_process *process, const char *name)
{
    struct history_series *series = map_named(&history->series, process->pid, name, sizeof *series);
    series->process = (struct trace_process){.pid = process->pid,
                                             .name = text_keep(&history->texts, process->name),
                                             .start_ns = process->start_ns};
    series->log.file = &history->file;
    return series;
}

struct history_series *history_series_with_id(const struct frame_history *history, uint64_t id)
{
    for (MAP_EACH(history_series, series, &history->series))
        if (series->entry.index == id)
            return series;
    return NULL;
}

struct history_series *history_main_series(const struct frame_history *history)
{
    if (history->main)
        return history->main;
    const struct selection selection = {.series = history->chosen_name};
    struct series_survey survey = {.selection = &selection};
    for (MAP_EACH(history_series, series, &history->series))
        ARRAY_APPEND(survey.series, ((struct series_tally){&series->process, series->entry.name,
                                                           .count = series->log.count}));
    const struct series_tally *tally = series_survey_main(&survey);
    struct history_series *main =
        tally ? history_series_with_id(history, (uint64_t)(tally - survey.series.items)) : NULL;
    series_survey_free(&survey);
    return main;
}

void history_add_pause(struct frame_history *history, const struct trace_pause *pause)
{
    const struct known_pause known = {pause->process->pid, {pause->start_ns, pause->end_ns}};
    for (size_t i = history->pauses.count; i-- > 0;) {
        struct known_pause *old = &history->pauses.items[i];
        if (old->pid == known.pid && old->time.from_ns <= pause->end_ns &&
            old->time.to_ns >= pause->start_ns) {
            *old = known;
            return;
        }
    }
    ARRAY_APPEND(history->pauses, known);
}

static int compare_ranges(const void *left, const void *right)
{
    return COMPARE(((const struct time_range *)left)->from_ns,
                   ((const struct time_range *)right)->from_ns);
}

time_ranges history_pauses(const struct frame_history *history, const struct history_series *series,
                           struct time_range range)
{
    time_ranges found = {0};
    for (ARRAY_EACH(pause, history->pauses))
        if (pause->pid == (series ? series->process.pid : history->pauses.items->pid) &&
            time_range_has(range, pause->time.from_ns, pause->time.to_ns))
            ARRAY_APPEND(found, pause->time);
    array_sort(&found, compare_ranges);
    return found;
}

struct time_range history_neighbourhood(struct history_series *series, uint64_t first,
                                        uint64_t last)
{
    /* What a thread waited for in the outermost neighbour may lie in the frame beyond it. */
    enum { MARGIN = NEIGHBOURS + 1 };
    const struct frame_entry before =
        frame_log_from_number(&series->log, first > MARGIN ? first - MARGIN : 0);
    const struct frame_entry after = last < UINT64_MAX - MARGIN
                                         ? frame_log_from_number(&series->log, last + MARGIN)
                                         : (struct frame_entry){0};
    const struct time_range range = {before.start_ns,
                                     after.grade ? after.end_ns : frame_log_end_ns(&series->log)};
    /* At an end of the series, the outermost frame itself must not lie at the edge. */
    const int64_t spare_ns = 4 * least_of(range.to_ns - range.from_ns, INT64_MAX / 16) + 1;
    const bool is_at_start = before.number == frame_log_from_number(&series->log, 0).number;
    return (struct time_range){range.from_ns - (is_at_start ? spare_ns : 0),
                               saturating_sum(range.to_ns, after.grade ? 0 : spare_ns)};
}
