/* Reads a trace for a report, by the same analyses as the server. */
#include "cli/report/report_run.h"

#include "cli/stats/tables.h"
#include "cli/view/figures/flame.h"

static bool take_frame(void *context, const struct frame_row *row)
{
    struct report_run *run = context;
    const struct explanation *explanation = &run->figures.explanation;
    if (!run->chart.times.count) {
        const struct selection *selection = input_selection(run->input);
        const struct time_range range = {most_of(input_start_ns(run->input), selection->from_ns),
                                         least_of(input_end_ns(run->input), selection->to_ns)};
        run->chart = frame_chart_start(input_start_ns(run->input), range, explanation->frame_count,
                                       MOST_FRAME_COLUMNS);
    }
    const struct frame_entry entry = frame_entry_of(row, FRAME_FINAL);
    const struct frame_group alone = frame_group_of(&entry);
    frame_chart_add(&run->chart, &alone);
    distribution_add(&run->chart.times, row->duration_ns);
    if (verdict_of_row(explanation, row) && run->judged_rows.count < SUMMARY_WORST_COUNT)
        ARRAY_APPEND(run->judged_rows, *row);
    return true;
}

bool report_run_examine(struct report_run *run, struct explain_options options)
{
    options.take_frame = take_frame;
    options.context = run;
    return explain_input(run->input, options, &run->figures.explanation) &&
           stats_read(run->input, false, &run->figures.stats);
}

static bool take_pause(void *context, const struct trace_pause *pause)
{
    struct report_run *run = context;
    if (pause->process->pid == run->figures.explanation.pid)
        ARRAY_APPEND(run->pauses, ((struct time_range){pause->start_ns, pause->end_ns}));
    return true;
}

bool report_run_read_details(struct report_run *run)
{
    const struct stats *stats = &run->figures.stats;
    return (isnan(count_of_events(stats, "pause")) ||
            input_read(run->input, &(struct trace_visitor){.pause = take_pause}, run)) &&
           (isnan(count_of_events(stats, "sample")) || flame_read(run->input, &run->stacks));
}

void report_run_free(struct report_run *run)
{
    stack_tree_free(&run->stacks);
    free(run->pauses.items);
    free(run->judged_rows.items);
    frame_chart_free(&run->chart);
    stats_free(&run->figures.stats);
    explanation_free(&run->figures.explanation);
}
