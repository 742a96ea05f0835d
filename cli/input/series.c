/* Finds the main series of frames. */
#include "cli/input/series.h"

#include "analysis/common.h"

#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return text[0] == start[0] && strncmp(text, start, strlen(start)) == 0;
}

static bool tally_frame(void *context, const struct trace_frame *frame)
{
    struct series_survey *survey = context;
    struct series_tally *tally = ARRAY_AT(survey->series, frame->series);
    tally->process = frame->process;
    tally->name = frame->name;
    /* In a window or a cut, one frame stands for those that are left out. */
    tally->count +=
        tally->count && frame->number > tally->latest ? frame->number - tally->latest : 1;
    tally->latest = frame->number;
    if (!frame->tid && starts_with(frame->name, "present"))
        ARRAY_APPEND(tally->present_ends, frame->end_ns);
    if (!time_range_has(survey->held, frame->start_ns, frame->end_ns))
        return true;
    tally->first = tally->first ? tally->first : frame->number;
    tally->last = frame->number;
    if (frame->number < survey->first || frame->number > survey->last)
        return true;
    if (!tally->reaches_range)
        tally->start_ns = frame->start_ns;
    tally->end_ns = frame->end_ns;
    tally->reaches_range = true;
    return true;
}

static bool note_swap(void *context, const struct trace_cpu_zone *cpu)
{
    struct series_survey *survey = context;
    const char *name = cpu->zone.name;
    if (starts_with(name, "glXSwapBuffers") || starts_with(name, "eglSwapBuffers")) {
        time_list *ends = ARRAY_AT(survey->swap_ends, cpu->thread->process->index);
        ARRAY_APPEND(*ends, cpu->zone.end_ns);
    }
    return true;
}

const struct trace_visitor series_surveyor = {.frame = tally_frame, .cpu_zone = note_swap};

/* From the nearest of the times, which rise. */
static int64_t distance_ns(const time_list *times, int64_t ns)
{
    size_t low = 0, high = times->count - 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(times->items[middle] < ns ? &low : &high) = middle;
    }
    return least_of(llabs(times->items[low] - ns), llabs(times->items[high] - ns));
}

/* Whether the process's OpenGL swaps mostly end nearer to this series' frames than to the other's.
 */
static bool follows_swaps_better(const struct series_survey *survey,
                                 const struct series_tally *tally, const struct series_tally *other)
{
    if (tally->process != other->process || tally->process->index >= survey->swap_ends.count ||
        !tally->present_ends.count || !other->present_ends.count)
        return false;
    const time_list *swaps = &survey->swap_ends.items[tally->process->index];
    size_t nearer = 0;
    for (size_t i = 0; i < swaps->count; i++)
        nearer += distance_ns(&tally->present_ends, swaps->items[i]) <
                  distance_ns(&other->present_ends, swaps->items[i]);
    return 2 * nearer > swaps->count;
}

/* Equal claims are settled by what does not depend on the order of the input. */
static bool comes_before(const struct series_tally *a, const struct series_tally *b)
{
    return a->process->start_ns != b->process->start_ns
               ? a->process->start_ns < b->process->start_ns
           : a->process->pid != b->process->pid ? a->process->pid < b->process->pid
                                                : strcmp(a->name, b->name) < 0;
}

const struct series_tally *series_survey_main(const struct series_survey *survey)
{
    const struct series_tally *best = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < survey->series.count; i++) {
        const struct series_tally *tally = &survey->series.items[i];
        const uint64_t claim =
            tally->count ? selection_series_score(survey->selection, tally->name, tally->count) : 0;
        if (claim > most || (best && claim == most && comes_before(tally, best))) {
            most = claim;
            best = tally;
        }
    }
    /* Where OpenGL runs on Vulkan, an older recorder gave the first name to whichever presented
     * first, and that may be the driver. */
    for (size_t i = 0; best && !survey->selection->series && i < survey->series.count; i++)
        if (follows_swaps_better(survey, &survey->series.items[i], best))
            best = &survey->series.items[i];
    return best;
}

void series_survey_free(struct series_survey *survey)
{
    for (size_t i = 0; i < survey->series.count; i++)
        free(survey->series.items[i].present_ends.items);
    for (size_t i = 0; i < survey->swap_ends.count; i++)
        free(survey->swap_ends.items[i].items);
    free(survey->series.items);
    free(survey->swap_ends.items);
}
