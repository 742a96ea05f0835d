/* Leaves out each figure that the trace does not have. */
#include "cli/top/phrases.h"

#include "base/text.h"

char *frames_phrase(const struct top_row *row)
{
    if (!row->frames)
        return NULL;
    char *text = text_format("%.1f FPS, median %s, longest %s", row->fps,
                             time_text(row->median_ns).text, time_text(row->max_ns).text);
    if (row->hitches)
        text_append(&text, ", ", "%s hitch%s", count_text(row->hitches).text,
                    row->hitches == 1 ? "" : "es");
    return text;
}

char *busy_phrase(const struct top_row *row)
{
    char *text = NULL;
    if (row->cpu_busy_ns != NO_TIME)
        text_append(&text, "; ", "CPU busy %s, wait %s", time_text(row->cpu_busy_ns).text,
                    time_text(row->cpu_wait_ns).text);
    if (row->gpu_busy_ns != NO_TIME)
        text_append(&text, "; ", "GPU busy %s, wait %s", time_text(row->gpu_busy_ns).text,
                    time_text(row->gpu_wait_ns).text);
    else if (!isnan(row->queue_busy_share))
        text_append(&text, "; ", "GPU busy %.0f%%", 100 * row->queue_busy_share);
    return text;
}

char *cause_phrase(const struct verdict *verdict)
{
    if (!verdict)
        return NULL;
    char *text = text_format("%s", cause_titles[verdict->cause]);
    if (verdict->culprit)
        text_append(&text, ": ", "%s", verdict->culprit);
    return text;
}

char *gpu_phrase(const struct gpu_row *gpu)
{
    const struct gpu_state_summary *state = &gpu->state;
    char *text = NULL;
    if (!isnan(state->clock_mhz))
        text_append(&text, ", ", "%.0f MHz", state->clock_mhz);
    if (!isnan(state->power_watts))
        text_append(&text, ", ", "%.0f W", state->power_watts);
    if (!isnan(state->temperature_celsius))
        text_append(&text, ", ", "%.0f C", state->temperature_celsius);
    if (state->throttled_share > 0 && state->throttle_reason)
        text_append(&text, ", ", "throttled %.0f%% (%s)", 100 * state->throttled_share,
                    state->throttle_reason);
    if (gpu->memory)
        text_append(&text, ", ", "memory %s", gpu->memory);
    if (state->others_share > 0)
        text_append(&text, ", ", "other processes %.0f%%", 100 * state->others_share);
    return text;
}
