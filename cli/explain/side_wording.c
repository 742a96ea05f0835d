/* A sentence for each side finding, beside the figures that scripts get. */
#include "cli/explain/side_wording.h"

#include "cli/explain/shader_wording.h"

#include <math.h>

#define SAY(...) WORDS(wording->texts, __VA_ARGS__)

static const char *share_words(const struct wording *wording, const struct finding_row *row)
{
    const struct finding *finding = wording->finding;
    return SAY("%s, %.0f%% of %s", time_text(row->duration_ns).text, 100 * row->share,
               finding->sample_count ? "a typical frame"
               : finding->is_frame   ? "the frame"
                                     : "this time");
}

static void word_spills(const struct wording *wording, const struct side_finding *found,
                        struct finding_row *row)
{
    const struct shader_figure *spills = &found->shader->figures.of[FIGURE_SPILLS];
    row->value = spills->value;
    row->unit = spills->source->name;
    row->text = SAY("The shader %s spills registers to memory (%s: %.0f). It took %s.",
                    shader_words(wording->texts, found->shader), row->unit, row->value,
                    share_words(wording, row));
}

static void word_low_occupancy(const struct wording *wording, const struct side_finding *found,
                               struct finding_row *row)
{
    const struct shader_figures *figures = &found->shader->figures;
    const struct shader_figure *registers = &figures->of[FIGURE_REGISTERS];
    row->value = figures->of[FIGURE_WAVES].value;
    row->limit = round(row->value / figures->occupancy);
    row->unit = figures->of[FIGURE_WAVES].source->name;
    row->text =
        SAY("The shader %s has a low occupancy of %.0f%% (%s: %.0f of %.0f%s). It took %s.",
            shader_words(wording->texts, found->shader), 100 * figures->occupancy, row->unit,
            row->value, row->limit,
            registers->source ? SAY("; %s: %.0f", registers->source->name, registers->value) : "",
            share_words(wording, row));
}

static void word_cache_miss(const struct wording *wording, const struct side_finding *found,
                            struct finding_row *row)
{
    row->text = SAY("%s compile%s missed the cache in mid-run, and took %s.",
                    count_text((uint64_t)found->count).text, plural((uint64_t)found->count),
                    share_words(wording, row));
    if (found->shader)
        row->text = SAY("%s %s of the shader %s.", row->text,
                        found->count == 1 ? "It was" : "The slowest was",
                        shader_words(wording->texts, found->shader));
}

static void word_barriers(const struct wording *wording, const struct side_finding *found,
                          struct finding_row *row)
{
    row->text = SAY("%s barrier%s took %s.", count_text((uint64_t)found->count).text,
                    plural((uint64_t)found->count), share_words(wording, row));
}

static void word_throttled(const struct wording *wording, const struct side_finding *found,
                           struct finding_row *row)
{
    const struct gpu_state_summary *state = &found->state;
    row->name = state->throttle_reason;
    row->share = state->throttled_share;
    row->value = state->clock_mhz;
    row->limit = state->max_clock_mhz;
    row->unit = "MHz";
    const char *text =
        SAY("The GPU was throttled (%s) for %.0f%% of the time", row->name, 100 * row->share);
    if (isfinite(row->value / row->limit))
        text = SAY("%s, and ran at %.0f of %.0f MHz", text, row->value, row->limit);
    if (!isnan(state->temperature_celsius))
        text = SAY("%s; it reached %.0f C", text, state->temperature_celsius);
    if (isfinite(state->power_watts / state->power_limit_watts))
        text =
            SAY("%s; it drew %.0f of %.0f W", text, state->power_watts, state->power_limit_watts);
    row->text = SAY("%s.", text);
}

static struct number_text size_text(double bytes)
{
    return bytes_text(bytes <= 0 ? 0 : bytes < 0x1p63 ? (uint64_t)bytes : INT64_MAX);
}

static void word_out_of_memory(const struct wording *wording, const struct side_finding *found,
                               struct finding_row *row)
{
    const struct gpu_state_summary *state = &found->state;
    row->value = state->memory_bytes;
    row->limit = state->memory_budget_bytes;
    row->unit = "bytes";
    row->text = "The GPU was out of memory.";
    if (isfinite(row->value / row->limit))
        row->text = SAY("%s %s were in use, of a budget of %s.", row->text,
                        size_text(row->value).text, size_text(row->limit).text);
    if (state->evicted_bytes > 0)
        row->text = SAY("%s %s of the program's had to stay in system memory.", row->text,
                        size_text(state->evicted_bytes).text);
}

static void word_other_process(const struct wording *wording, const struct side_finding *found,
                               struct finding_row *row)
{
    row->name = found->state.other_process;
    row->share = found->state.others_share;
    row->text = SAY("Other processes had at least %.0f%% of the GPU's time%s.", 100 * row->share,
                    row->name ? SAY(", '%s' most", row->name) : "");
}

static void word_missed_refresh(const struct wording *wording, const struct side_finding *found,
                                struct finding_row *row)
{
    const struct refresh_summary *refreshes = &wording->circumstances->refreshes;
    const bool is_run = wording->finding->sample_count > 0;
    const struct frame_display *display =
        is_run ? &refreshes->worst : &wording->finding->row.display;
    row->name = display->present_mode;
    row->count = (double)found->late_count;
    row->duration_ns = display->awaited_ns;
    row->value = display->missed_refreshes;
    row->unit = "refreshes";
    const char *missed =
        SAY("missed %.0f refresh%s of %s: the image before it stayed for %s", row->value,
            row->value == 1 ? "" : "es", time_text(display->refresh_ns).text,
            time_text(display->awaited_ns).text);
    row->text = SAY("The frame %s.", missed);
    if (!is_run)
        return;
    row->share = row->count / (double)refreshes->count;
    row->text = SAY("%s of %s frames came late to the display. Frame %" PRIu64 " %s.",
                    count_text(found->late_count).text, count_text(refreshes->count).text,
                    refreshes->worst_frame, missed);
}

static struct finding_row row_of(const struct wording *wording, const struct side_finding *found)
{
    static const struct {
        const char *key;
        void (*word)(const struct wording *wording, const struct side_finding *found,
                     struct finding_row *row);
    } kinds[] = {[FOUND_SPILLS] = {"spills", word_spills},
                 [FOUND_LOW_OCCUPANCY] = {"low_occupancy", word_low_occupancy},
                 [FOUND_CACHE_MISS] = {"cache_miss", word_cache_miss},
                 [FOUND_BARRIERS] = {"barriers", word_barriers},
                 [FOUND_THROTTLED] = {"throttled", word_throttled},
                 [FOUND_OUT_OF_MEMORY] = {"out_of_memory", word_out_of_memory},
                 [FOUND_OTHER_PROCESS] = {"other_process", word_other_process},
                 [FOUND_MISSED_REFRESH] = {"missed_refresh", word_missed_refresh}};
    struct finding_row row = finding_row_of(kinds[found->kind].key);
    if (found->shader) {
        row.name = found->shader->shader.name;
        row.shader = SAY("%s", found->shader->shader.id);
    }
    if (found->ns) {
        row.duration_ns = found->ns;
        row.count = (double)found->count;
        row.share =
            (double)found->ns / (double)most_of(1, wording->finding->row.actual.ns[USE_WHOLE]);
    }
    kinds[found->kind].word(wording, found, &row);
    row.name = text_keep(wording->texts, row.name);
    return row;
}

void verdict_add_side_findings(const struct wording *wording, struct verdict *verdict)
{
    side_findings found =
        side_findings_of(wording->finding, wording->model, wording->circumstances);
    for (size_t i = 0; i < found.count; i++)
        ARRAY_APPEND(verdict->findings, row_of(wording, &found.items[i]));
    free(found.items);
}

void explanation_add_gpus(struct explanation *explanation, struct model *model,
                          struct gpu_states *states, const struct trace_process *process)
{
    struct map *texts = &explanation->texts, listed = {0};
    for (ARRAY_EACH(facts, model->gpu.queues)) {
        const struct trace_queue *queue = facts->queue;
        if (!queue || queue->process != process)
            continue;
        struct gpu_row row = {gpu_states_between(states, queue,
                                                 most_of(process->start_ns, model->cpu.from_ns),
                                                 least_of(process->end_ns, model->cpu.to_ns)),
                              .device = queue->device};
        const struct gpu_state_summary *state = &row.state;
        if (!isnan(state->memory_bytes))
            row.memory = WORDS(texts, "%s of %s", size_text(state->memory_bytes).text,
                               size_text(state->memory_budget_bytes).text);
        if (state->evicted_bytes > 0)
            row.evicted = WORDS(texts, "%s", size_text(state->evicted_bytes).text);
        const size_t count = map_count(&listed);
        if (state->sampled_ns || row.memory)
            text_keep(&listed, state->pci ? state->pci : queue->device);
        if (map_count(&listed) > count)
            ARRAY_APPEND(explanation->gpus, row);
    }
    map_clear(&listed);
}
