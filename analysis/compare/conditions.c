/* Keeps each side's devices, drivers and clocks by name. */
#include "analysis/compare/conditions.h"

#include "base/text.h"

#include <math.h>

/* Even a steady GPU's clock differs by this much from run to run. */
#define LEAST_CLOCK_CHANGE 0.01

struct used_device {
    struct map_entry entry;
    double clock_mhz_sum, throttled_sum; /* over the runs and queues that have a clock */
    unsigned clock_count;
};

void conditions_add(struct conditions *conditions, enum comparison_side side,
                    const struct trace_queue *queue, const struct gpu_state_summary *state)
{
    if (queue->driver[0])
        text_keep(&conditions->drivers[side], queue->driver);
    if (!queue->device[0])
        return;
    struct used_device *device =
        map_named(&conditions->devices[side], 0, queue->device, sizeof *device);
    if (state->clock_mhz > 0) {
        device->clock_mhz_sum += state->clock_mhz;
        device->throttled_sum += fmax(state->throttled_share, 0);
        device->clock_count++;
    }
}

void conditions_free(struct conditions *conditions)
{
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
        map_clear(&conditions->devices[side]);
        map_clear(&conditions->drivers[side]);
    }
}

/* NULL if the sides have the same names, or either has none. The caller frees it. */
static char *difference_of(const struct map sides[SIDE_COUNT], const char *what)
{
    char *lists[SIDE_COUNT] = {NULL, NULL};
    bool differ = false;
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
        for (MAP_EACH(map_entry, each, &sides[side])) {
            differ |= !map_find_named(&sides[SIDE_COUNT - 1 - side], 0, each->name);
            text_append(&lists[side], " and ", "'%s'", each->name);
        }
    }
    char *text = differ && lists[SIDE_BASE] && lists[SIDE_NEW]
                     ? text_format("The sides ran on different %s: base on %s, and new on %s.",
                                   what, lists[SIDE_BASE], lists[SIDE_NEW])
                     : NULL;
    free(lists[SIDE_BASE]);
    free(lists[SIDE_NEW]);
    return text;
}

/* NULL if the clocks are alike or not known. The caller frees it. */
static char *clock_difference_of(const struct used_device *base, const struct used_device *new,
                                 double threshold)
{
    if (!new || !base->clock_count || !new->clock_count)
        return NULL;
    const double base_mhz = base->clock_mhz_sum / base->clock_count;
    const double new_mhz = new->clock_mhz_sum / new->clock_count;
    const double change = new_mhz / base_mhz - 1;
    if (fabs(change) <= fmax(threshold / 2, LEAST_CLOCK_CHANGE))
        return NULL;
    char *text = text_format("The sides ran at different clocks: '%s' at %.0f MHz in base, and "
                             "%.0f MHz (%+.1f%%) in new.",
                             base->entry.name, base_mhz, new_mhz, 100 * change);
    const struct used_device *slower = change < 0 ? new : base;
    const double throttled = slower->throttled_sum / slower->clock_count;
    if (throttled >= 0.005)
        text_append(&text, " ", "In %s it was throttled for %.0f%% of the time.",
                    change < 0 ? "new" : "base", 100 * throttled);
    return text;
}

/* Takes the text, which is NULL for no warning. */
static void warn(comparison_warnings *warnings, struct map *texts, const char *id, char *text)
{
    if (text)
        ARRAY_APPEND(*warnings, ((struct comparison_warning){id, text_keep_made(texts, text)}));
}

void conditions_compare(const struct conditions *conditions, double threshold,
                        comparison_warnings *warnings, struct map *texts)
{
    warn(warnings, texts, "device", difference_of(conditions->devices, "devices"));
    warn(warnings, texts, "driver", difference_of(conditions->drivers, "drivers"));
    for (MAP_EACH(used_device, base, &conditions->devices[SIDE_BASE])) {
        const struct used_device *new =
            map_find_named(&conditions->devices[SIDE_NEW], 0, base->entry.name);
        warn(warnings, texts, "clock", clock_difference_of(base, new, threshold));
    }
}
