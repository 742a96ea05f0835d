/* An explanation's columns and fixed words. The keys are its interface for scripts. */
#include "cli/explain/explanation.h"

static const struct column use_columns[] = {
    COLUMN(struct use_row, use, TEXT, NULL),
    COLUMN(struct use_row, name, TEXT, "the thread was"),
    COLUMN(struct use_row, duration_ns, TIME, "for"),
    COLUMN_IF_VARIED(struct use_row, typical_ns, TIME, "typically"),
};

static const struct column suspect_columns[] = {
    COLUMN(struct suspect_row, name, TEXT, "name"),
    COLUMN(struct suspect_row, kind, TEXT, "kind"),
    COLUMN(struct suspect_row, track, TEXT, "on"),
    COLUMN(struct suspect_row, duration_ns, TIME, "time"),
    COLUMN_IF_VARIED(struct suspect_row, typical_ns, TIME, "typically"),
    COLUMN_IF_VARIED(struct suspect_row, count, NUMBER, "count"),
    COLUMN(struct suspect_row, typical_count, NUMBER, NULL),
    COLUMN(struct suspect_row, detail, TEXT, ""),
    COLUMN(struct suspect_row, shader, TEXT, NULL),
};

static const struct column shader_columns[] = {
    COLUMN(struct verdict_shader, name, TEXT, "shader"),
    COLUMN(struct verdict_shader, shader, TEXT, "id"),
    COLUMN(struct verdict_shader, duration_ns, TIME, "time"),
    COLUMN_IF_VARIED(struct verdict_shader, typical_ns, TIME, "typically"),
    COLUMN(struct verdict_shader, shader_count, NUMBER, NULL),
    COLUMN(struct verdict_shader, detail, TEXT, ""),
};

static const struct column finding_columns[] = {
    COLUMN(struct finding_row, finding, TEXT, NULL),
    COLUMN(struct finding_row, name, TEXT, NULL),
    COLUMN(struct finding_row, shader, TEXT, NULL),
    COLUMN(struct finding_row, duration_ns, TIME, NULL),
    COLUMN(struct finding_row, share, SHARE, NULL),
    COLUMN(struct finding_row, count, NUMBER, NULL),
    COLUMN(struct finding_row, value, NUMBER, NULL),
    COLUMN(struct finding_row, limit, NUMBER, NULL),
    COLUMN(struct finding_row, unit, TEXT, NULL),
    COLUMN(struct finding_row, text, TEXT, NULL),
};

static const struct column step_columns[] = {
    COLUMN(struct chain_row, step, TEXT, "step"),
    COLUMN(struct chain_row, name, TEXT, "name"),
    COLUMN(struct chain_row, track, TEXT, "on"),
    COLUMN(struct chain_row, start_ns, TIME, NULL),
    COLUMN(struct chain_row, offset_ns, TIME, "at"),
    COLUMN(struct chain_row, duration_ns, TIME, "for"),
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

#define STATE(member, type, heading)                                                   \
    {                                                                                  \
#member, heading, COLUMN_##type, offsetof(struct gpu_row, state.member), false \
    }

static const struct column gpu_columns[] = {
    COLUMN(struct gpu_row, device, TEXT, "GPU"),
    STATE(clock_mhz, NUMBER, "clock, MHz"),
    STATE(max_clock_mhz, NUMBER, "of"),
    STATE(power_watts, NUMBER, "power, W"),
    STATE(power_limit_watts, NUMBER, "of"),
    STATE(temperature_celsius, NUMBER, "hottest, C"),
    STATE(throttled_share, SHARE, "throttled"),
    STATE(throttle_reason, TEXT, "mostly by"),
    COLUMN(struct gpu_row, memory, TEXT, "memory at its fullest"),
    COLUMN(struct gpu_row, evicted, TEXT, "evicted"),
    STATE(others_share, SHARE, "other processes"),
    STATE(other_process, TEXT, "mostly"),
};

struct table gpus_table(const struct explanation *explanation)
{
    return ARRAY_TABLE("gpus", "The GPU's state", gpu_columns, explanation->gpus);
}

struct table hitches_table(const struct explanation *explanation)
{
    return ARRAY_TABLE("hitches", NULL, hitch_columns, explanation->hitches);
}

void verdict_tables(const struct verdict *verdict, struct table tables[VERDICT_TABLE_COUNT])
{
    tables[USES_TABLE] = ARRAY_TABLE("uses", NULL, use_columns, verdict->uses);
    tables[SUSPECTS_TABLE] = ARRAY_TABLE("suspects", NULL, suspect_columns, verdict->suspects);
    tables[SHADERS_TABLE] = ARRAY_TABLE("shaders", NULL, shader_columns, verdict->shaders);
    tables[CHAIN_TABLE] = ARRAY_TABLE("chain", NULL, step_columns, verdict->chain);
    tables[FINDINGS_TABLE] = ARRAY_TABLE("findings", NULL, finding_columns, verdict->findings);
}

bool verdict_shows_table(const struct verdict *verdict, size_t table)
{
    return table == SHADERS_TABLE ? verdict->shaders.count > (verdict->shader ? 1 : 0)
                                  : table != FINDINGS_TABLE;
}

struct table leftovers_table(const struct explanation *explanation)
{
    return ARRAY_TABLE("leftovers", NULL, leftover_columns, explanation->leftovers);
}

const struct use_words use_words[USES_OF_WHOLE] = {
    [USE_ZONES] = {"zones", "in CPU zones"},
    [USE_UNTRACED] = {"untraced", "outside any zone"},
    [USE_COMPILE] = {"compile", "compiling"},
    [USE_SLEEP] = {"sleep", "asleep"},
    [USE_WAIT_BUSY] = {"wait_busy", "waiting for a busy GPU"},
    [USE_WAIT_IDLE] = {"wait_idle", "waiting for an idle GPU"},
    [USE_IN_FLIGHT] = {"wait_in_flight", "waiting for work in flight"},
    [USE_PRESENT_BUSY] = {"present_busy", "presenting with the GPU busy"},
    [USE_PRESENT_IDLE] = {"present_idle", "presenting with the GPU idle"},
    [USE_LOCK] = {"lock", "waiting for locks"},
    [USE_CAPTURE] = {"gpuzone", "held up by gpuzone's --shaders"},
};

const char *const cause_titles[CAUSE_COUNT] = {[CAUSE_GPU] = "GPU-bound",
                                               [CAUSE_CPU] = "CPU-bound",
                                               [CAUSE_SLEEP] = "asleep",
                                               [CAUSE_PRESENT] = "waiting on present",
                                               [CAUSE_STALL] = "stalled on a fence or read-back",
                                               [CAUSE_LOCK] = "blocked on a lock",
                                               [CAUSE_COMPILE] = "compiling a pipeline or shader",
                                               [CAUSE_IN_FLIGHT] = "GPU work was in flight",
                                               [CAUSE_UNCLEAR] = "unclear"};

void explanation_free(struct explanation *explanation)
{
    for (size_t i = 0; i < explanation->verdicts.count; i++) {
        free(explanation->verdicts.items[i].uses.items);
        free(explanation->verdicts.items[i].suspects.items);
        free(explanation->verdicts.items[i].chain.items);
        free(explanation->verdicts.items[i].shaders.items);
        free(explanation->verdicts.items[i].findings.items);
    }
    free(explanation->verdicts.items);
    free(explanation->processes.items);
    free(explanation->queues.items);
    free(explanation->hitches.items);
    free(explanation->gpus.items);
    free(explanation->endings.items);
    free(explanation->leftovers.items);
    free(explanation->notes.items);
    map_clear(&explanation->texts);
}
