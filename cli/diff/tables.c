/* The columns and words of `diff`. The keys are its interface for scripts. */
#include "cli/diff/tables.h"

#include <math.h>

#define CELL(member, type, heading) COLUMN(struct zone_change, member, type, heading)

static const struct column all_columns[] = {
    CELL(verdict, TEXT, "verdict"),
    CELL(kind, TEXT, "kind"),
    CELL(name, TEXT, NULL),
    CELL(path, TEXT, "zone"),
    CELL(base_count, COUNT, NULL),
    CELL(new_count, COUNT, "count"),
    CELL(base_median_ns, TIME, "base"),
    CELL(new_median_ns, TIME, "new"),
    CELL(change, CHANGE, "change"),
    CELL(change_low, CHANGE, "low"),
    CELL(change_high, CHANGE, "high"),
    CELL(base_p95_ns, TIME, NULL),
    CELL(new_p95_ns, TIME, NULL),
    CELL(p95_change, CHANGE, "p95"),
    CELL(p95_change_low, CHANGE, NULL),
    CELL(p95_change_high, CHANGE, NULL),
    CELL(per, TEXT, NULL),
    CELL(basis, TEXT, NULL),
    CELL(base_cost_ns, TIME, NULL),
    CELL(new_cost_ns, TIME, NULL),
    CELL(cost_change_ns, TIME, NULL),
    CELL(base_calls, NUMBER, NULL),
    CELL(new_calls, NUMBER, NULL),
    CELL(calls_change, CHANGE, NULL),
    CELL(base_call_ns, TIME, NULL),
    CELL(new_call_ns, TIME, NULL),
    CELL(call_change, CHANGE, NULL),
};

static const struct column changed_columns[] = {
    CELL(path, TEXT, "zone"),
    CELL(kind, TEXT, "kind"),
    CELL(per, TEXT, "per"),
    CELL(base_cost_ns, TIME, "base"),
    CELL(new_cost_ns, TIME, "new"),
    CELL(change, CHANGE, "change"),
    CELL(interval, TEXT, "interval"),
    CELL(base_calls, NUMBER, "base calls"),
    CELL(new_calls, NUMBER, "new calls"),
    CELL(call_change, CHANGE, "per call"),
    CELL(p95_change, CHANGE, "p95"),
    CELL(note, TEXT, "judged by"),
};

static const struct column new_columns[] = {
    CELL(path, TEXT, "zone"),        CELL(kind, TEXT, "kind"),         CELL(per, TEXT, "per"),
    CELL(new_cost_ns, TIME, "time"), CELL(new_calls, NUMBER, "calls"),
};

static const struct column missing_columns[] = {
    CELL(path, TEXT, "zone"),         CELL(kind, TEXT, "kind"),          CELL(per, TEXT, "per"),
    CELL(base_cost_ns, TIME, "time"), CELL(base_calls, NUMBER, "calls"),
};

static const struct {
    const char *name, *title;
} verdicts[VERDICT_COUNT] = {
    [VERDICT_SLOWER] = {"slower", "Slower"},
    [VERDICT_FASTER] = {"faster", "Faster"},
    [VERDICT_UNCLEAR] = {"unclear", "Over the threshold, but could be noise"},
    [VERDICT_WAITING] = {"waiting", "Waits that only make up for other changes"},
    [VERDICT_NEW] = {"new", "New"},
    [VERDICT_MISSING] = {"missing", "Missing"},
    [VERDICT_UNCHANGED] = {"unchanged", "Unchanged"},
};

void comparison_add_words(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->zone_count; i++) {
        struct zone_change *zone = &comparison->zones[i];
        char *interval =
            text_format("%+.1f%% to %+.1f%%", 100 * zone->change_low, 100 * zone->change_high);
        const bool is_open = isnan(zone->change_low) || isnan(zone->change_high);
        zone->interval = isnan(zone->change) ? NULL
                         : is_open           ? "too few"
                                             : text_keep(&comparison->texts, interval);
        free(interval);
        zone->verdict = verdicts[zone->outcome].name;
        zone->note = strcmp(zone->basis, "mean") == 0 ? NULL : zone->basis;
    }
}

struct table comparison_table(const struct comparison *comparison, enum change_verdict verdict)
{
    const struct zone_change *rows = comparison->zones;
    for (enum change_verdict before = 0; before < verdict; before++)
        rows += comparison->counts[before];
    const size_t count = comparison->counts[verdict];
    const char *key = verdicts[verdict].name;
    const char *title = verdicts[verdict].title;
    if (verdict == VERDICT_NEW)
        return TABLE(key, title, new_columns, rows, count);
    if (verdict == VERDICT_MISSING)
        return TABLE(key, title, missing_columns, rows, count);
    struct table table = TABLE(key, title, changed_columns, rows, count);
    bool has_note = false;
    for (size_t i = 0; i < count; i++)
        has_note |= rows[i].note != NULL;
    table.column_count -= !has_note;
    return table;
}

struct table comparison_whole_table(const struct comparison *comparison)
{
    return TABLE("zones", NULL, all_columns, comparison->zones, comparison->zone_count);
}

static char *headline(const struct comparison *comparison)
{
    const double percent = 100 * comparison->settings.threshold;
    if (!comparison->compared_count)
        return text_format("Nothing was compared, as the sides have no zone in common");
    if (comparison->counts[VERDICT_SLOWER])
        return text_format("Regression over %g%%", percent);
    if (comparison->is_regression)
        return text_format("Regression in how the run ended");
    return text_format(comparison->stopped_cleanly ? "No regression over %g%%"
                                                   : "Incomplete, with nothing over %g%% slower",
                       percent);
}

static const char *ending(const struct comparison *comparison)
{
    const size_t *unclean = comparison->unclean_counts;
    if (comparison->stopped_cleanly)
        return "";
    return !unclean[SIDE_BASE]  ? " A run crashed, hung or was killed, on the new side."
           : !unclean[SIDE_NEW] ? " A run crashed, hung or was killed, on the base side."
                                : " A run crashed, hung or was killed, on each side.";
}

char *comparison_summary(const struct comparison *comparison)
{
    const size_t *counts = comparison->counts;
    const size_t *runs = comparison->settings.run_counts;
    char *head = headline(comparison);
    char *waits =
        counts[VERDICT_WAITING] ? text_format("%zu waiting, ", counts[VERDICT_WAITING]) : NULL;
    char *summary = text_format(
        "%s: %zu slower, %zu faster, %zu unclear, %s%zu unchanged, %zu new, %zu missing (%zu base "
        "run%s, %zu new).%s",
        head, counts[VERDICT_SLOWER], counts[VERDICT_FASTER], counts[VERDICT_UNCLEAR],
        waits ? waits : "", counts[VERDICT_UNCHANGED], counts[VERDICT_NEW], counts[VERDICT_MISSING],
        runs[SIDE_BASE], plural(runs[SIDE_BASE]), runs[SIDE_NEW], ending(comparison));
    free(head);
    free(waits);
    return summary;
}
