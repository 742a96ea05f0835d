/* The columns of `explain`. Their keys are its interface for scripts. */
#include "cli/explain/explain.h"

static const struct column use_columns[] = {
    COLUMN(struct time_use, use, TEXT, NULL),
    COLUMN(struct time_use, name, TEXT, "the thread was"),
    COLUMN(struct time_use, duration_ns, TIME, "for"),
    COLUMN_IF_VARIED(struct time_use, typical_ns, TIME, "typically"),
};

static const struct column suspect_columns[] = {
    COLUMN(struct suspect, name, TEXT, "name"),
    COLUMN(struct suspect, kind, TEXT, "kind"),
    COLUMN(struct suspect, track, TEXT, "on"),
    COLUMN(struct suspect, duration_ns, TIME, "time"),
    COLUMN_IF_VARIED(struct suspect, typical_ns, TIME, "typically"),
    COLUMN_IF_VARIED(struct suspect, count, NUMBER, "count"),
    COLUMN(struct suspect, typical_count, NUMBER, NULL),
    COLUMN(struct suspect, detail, TEXT, ""),
};

static const struct column step_columns[] = {
    COLUMN(struct step, step, TEXT, "step"),    COLUMN(struct step, name, TEXT, "name"),
    COLUMN(struct step, track, TEXT, "on"),     COLUMN(struct step, start_ns, TIME, NULL),
    COLUMN(struct step, offset_ns, TIME, "at"), COLUMN(struct step, duration_ns, TIME, "for"),
};

static const struct column leftover_columns[] = {
    COLUMN(struct leftover, state, TEXT, "state"),
    COLUMN(struct leftover, name, TEXT, "name"),
    COLUMN(struct leftover, kind, TEXT, "kind"),
    COLUMN_IF_VARIED(struct leftover, pid, ID, "pid"),
    COLUMN(struct leftover, track, TEXT, "on"),
    COLUMN(struct leftover, submit, ID, "submit"),
    COLUMN(struct leftover, count, COUNT, "count"),
    COLUMN(struct leftover, start_ns, TIME, NULL),
    COLUMN(struct leftover, before_end_ns, TIME, "before the end"),
    COLUMN(struct leftover, detail, TEXT, ""),
};

static const struct column hitch_columns[] = {
    COLUMN(struct hitch_group, cause, TEXT, "cause"),
    COLUMN(struct hitch_group, count, COUNT, "hitches"),
    COLUMN(struct hitch_group, excess_ns, TIME, "time lost"),
    COLUMN(struct hitch_group, worst_frame, ID, "worst frame"),
    COLUMN(struct hitch_group, worst_ns, TIME, "took"),
};

struct table hitches_table(const struct explanation *explanation)
{
    return TABLE("hitches", NULL, hitch_columns, explanation->hitches.items,
                 explanation->hitches.count);
}

void verdict_tables(const struct verdict *verdict, struct table tables[VERDICT_TABLE_COUNT])
{
    tables[0] = TABLE("uses", NULL, use_columns, verdict->uses.items, verdict->uses.count);
    tables[1] =
        TABLE("suspects", NULL, suspect_columns, verdict->suspects.items, verdict->suspects.count);
    tables[2] = TABLE("chain", NULL, step_columns, verdict->chain.items, verdict->chain.count);
}

struct table leftovers_table(const struct explanation *explanation)
{
    return TABLE("leftovers", NULL, leftover_columns, explanation->leftovers.items,
                 explanation->leftovers.count);
}
