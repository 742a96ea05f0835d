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

#define SHADER_CELL(member, type, heading) COLUMN(struct shader_change, member, type, heading)
#define FIGURE_CELL(key, member, type)                                          \
    {                                                                           \
        key, NULL, COLUMN_##type, offsetof(struct shader_change, member), false \
    }
#define FIGURE_CELLS(member, type)                                 \
    FIGURE_CELL("base_" #member, figures[SIDE_BASE].member, type), \
        FIGURE_CELL("new_" #member, figures[SIDE_NEW].member, type)

static const struct column all_shader_columns[] = {
    SHADER_CELL(status, TEXT, NULL),        SHADER_CELL(name, TEXT, NULL),
    SHADER_CELL(base_name, TEXT, NULL),     SHADER_CELL(base_id, TEXT, NULL),
    SHADER_CELL(new_id, TEXT, NULL),        SHADER_CELL(paired_by, TEXT, NULL),
    SHADER_CELL(timed, TEXT, NULL),         SHADER_CELL(per, TEXT, NULL),
    SHADER_CELL(base_cost_ns, TIME, NULL),  SHADER_CELL(new_cost_ns, TIME, NULL),
    SHADER_CELL(change, CHANGE, NULL),      SHADER_CELL(change_low, CHANGE, NULL),
    SHADER_CELL(change_high, CHANGE, NULL), FIGURE_CELLS(registers, NUMBER),
    FIGURE_CELLS(spills, NUMBER),           FIGURE_CELLS(occupancy, SHARE),
    FIGURE_CELLS(instructions, NUMBER),
};

static const struct column shader_columns[] = {
    SHADER_CELL(name, TEXT, "shader"),
    SHADER_CELL(status, TEXT, "status"),
    SHADER_CELL(unit, TEXT, "per"),
    SHADER_CELL(base_cost_ns, TIME, "base"),
    SHADER_CELL(new_cost_ns, TIME, "new"),
    SHADER_CELL(change, CHANGE, "change"),
    SHADER_CELL(interval, TEXT, "interval"),
    SHADER_CELL(registers, TEXT, "registers"),
    SHADER_CELL(spills, TEXT, "spills"),
    SHADER_CELL(occupancy, TEXT, "occupancy"),
    SHADER_CELL(instructions, TEXT, "instructions"),
    SHADER_CELL(paired_by, TEXT, "paired by"),
};
_Static_assert(COUNT_OF(shader_columns) == SHADER_CHANGE_COLUMN_COUNT,
               "callers have room for them");

static const char *interval_text(struct map *texts, double change, double low, double high)
{
    return isnan(change) ? NULL
           : isnan(low) || isnan(high)
               ? "too few"
               : text_keep_made(texts, text_format("%+.1f%% to %+.1f%%", 100 * low, 100 * high));
}

/* "24 -> 104", or "24" if it stayed. A side that lacks the figure has a dash. */
static const char *figures_text(struct map *texts, double base, double new, const char *unit)
{
    char *text = NULL;
    for (int side = base == new; side < SIDE_COUNT && !(isnan(base) && isnan(new)); side++) {
        const double figure = side == SIDE_BASE ? base : new;
        if (isnan(figure))
            text_append(&text, " -> ", "-");
        else
            text_append(&text, " -> ", "%.0f%s", figure, unit);
    }
    return text_keep_made(texts, text);
}

void comparison_add_words(struct comparison *comparison)
{
    struct map *texts = &comparison->texts;
    for (size_t i = 0; i < comparison->zone_count; i++) {
        struct zone_change *zone = &comparison->zones[i];
        zone->interval = interval_text(texts, zone->change, zone->change_low, zone->change_high);
        zone->verdict = verdicts[zone->outcome].name;
        zone->note = strcmp(zone->basis, "mean") == 0 ? NULL : zone->basis;
    }
    for (ARRAY_EACH(row, comparison->shaders)) {
        const struct compared_figures *base = &row->figures[SIDE_BASE],
                                      *new = &row->figures[SIDE_NEW];
        row->interval = interval_text(texts, row->change, row->change_low, row->change_high);
        row->unit = row->timed && strcmp(row->timed, "shared") == 0
                        ? text_keep_made(texts, text_format("%s, in shared passes", row->per))
                        : row->per;
        row->registers = figures_text(texts, base->registers, new->registers, "");
        row->spills = figures_text(texts, base->spills, new->spills, "");
        row->occupancy = figures_text(texts, 100 * base->occupancy, 100 * new->occupancy, "%");
        row->instructions = figures_text(texts, base->instructions, new->instructions, "");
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

struct table comparison_shaders_table(const struct comparison *comparison,
                                      struct column columns[SHADER_CHANGE_COLUMN_COUNT])
{
    struct table table =
        ARRAY_TABLE("changed_shaders", "Shaders that changed", shader_columns, comparison->shaders);
    table_hide_empty_columns(&table, columns, 0);
    return table;
}

struct table comparison_whole_shaders_table(const struct comparison *comparison)
{
    return ARRAY_TABLE("shaders", NULL, all_shader_columns, comparison->shaders);
}

struct table comparison_warnings_table(const struct comparison *comparison)
{
    static const struct column columns[] = {
        COLUMN(struct comparison_warning, id, TEXT, NULL),
        COLUMN(struct comparison_warning, text, TEXT, "warning")};
    return ARRAY_TABLE("warnings", NULL, columns, comparison->warnings);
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
