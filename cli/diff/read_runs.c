/* Feeds each run to the comparison: first its frames and shaders, and then its zones. */
#include "cli/diff/read_runs.h"

#include "cli/diff/tables.h"
#include "cli/input/input.h"

static bool read_costs(struct measurements *all, enum comparison_side side, struct input *input)
{
    struct zone_tree *tree = &all->tree;
    struct run_survey survey = {&tree->frames, .selection = input_selection(input)};
    struct run_reading *run = run_reading_begin(tree, &survey);
    bool whole = input_main_series(input, &tree->frames.series) &&
                 input_read_both(input, &run_survey_visitor, &run_survey_dropped_visitor, &survey);
    run_survey_finish(&survey, side, &all->conditions);
    shader_pairs_add_run(&tree->shaders, side, &survey.catalog, &survey.times);
    whole =
        whole && input_read_both(input, &run_reading_visitor, &run_reading_dropped_visitor, run);
    run_reading_end(run, input_start_ns(input), input_end_ns(input));
    all->has_pattern |= survey.selection->name != NULL;
    run_survey_free(&survey);
    return whole;
}

static bool read_run(struct measurements *all, enum comparison_side side, const char *path,
                     const struct filter *filter)
{
    struct input *input = input_open_filtered(path, filter);
    if (!input)
        return false;
    if (input_is_json_lines(input))
        say("%s is JSON Lines, but a comparison needs the .gpuz trace", path);
    const bool whole = !input_is_json_lines(input) && read_costs(all, side, input);
    all->has_losses |= input_has_losses(input);
    input_close(input);
    if (whole)
        measurements_add_run(all, side);
    return whole;
}

bool runs_compare(const struct comparison_request *request, struct comparison *comparison)
{
    struct measurements all = {.settings = request->settings};
    bool whole = true;
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; whole && i < all.settings.run_counts[side]; i++)
            whole = read_run(&all, side, request->paths[side][i], request->filter);
    if (whole) {
        *comparison = comparison_make(&all);
        comparison_add_words(comparison);
    }
    measurements_free(&all);
    return whole;
}
