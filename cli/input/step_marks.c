/* A process keeps its last step, and of the others four a second, or one in a thousand. */
#include "cli/input/step_marks.h"

#define MARK_SPACING_NS INT64_C(250000000)
#define MOST_STEPS_PER_MARK 1024u

/* Of a process whose steps have ceased, a further one would be judged by only this much. */
#define LONGEST_OPEN_STEP_NS INT64_C(10000000000)

struct step_mark {
    int64_t ns;
    uint64_t count; /* of the steps up to it */
};

struct process_marks {
    uint32_t pid;
    bool has_cpu_ends;
    ARRAY(struct step_mark) marks; /* the first is the start of its first step */
};

/* How many marks lie at or before that time. */
static size_t marks_up_to(const struct process_marks *own, int64_t ns)
{
    size_t low = 0;
    for (size_t high = own->marks.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (own->marks.items[middle].ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void plan_start(struct step_plan *plan, const struct process_marks *own, size_t index)
{
    const struct step_mark *mark = &own->marks.items[index];
    ARRAY_APPEND(plan->starts,
                 ((struct step_start){own->pid, own->has_cpu_ends, mark->ns, mark->count}));
}

struct step_plan step_marks_plan(const struct step_marks *marks, struct time_range range,
                                 bool is_live)
{
    const bool is_recent = is_live && range.to_ns > marks->known_ns - LONGEST_OPEN_STEP_NS;
    struct step_plan plan = {.range = range};
    /* A process that has no marks may have its first steps in the time that is not known. */
    if (is_live && range.to_ns > marks->known_ns)
        plan.range = (struct time_range){least_of(range.from_ns, marks->known_ns), INT64_MAX};
    for (size_t i = 0; i < marks->processes.count; i++) {
        const struct process_marks *own = &marks->processes.items[i];
        const struct step_mark *all = own->marks.items;
        const size_t count = own->marks.count, before = marks_up_to(own, range.from_ns),
                     after = marks_up_to(own, range.to_ns);
        const bool has_ceased =
            before == count &&
            all[count - 1].ns < least_of(range.from_ns, marks->known_ns) - LONGEST_OPEN_STEP_NS;
        /* A step is judged by its neighbours too, so there is a mark to spare on either side. */
        const size_t first = has_ceased ? count - 1 : before > 2 ? before - 2 : 0;
        plan_start(&plan, own, first);
        if (has_ceased || after == 0)
            continue;
        plan.range.from_ns = least_of(plan.range.from_ns, all[first].ns - STEP_DRIFT_NS);
        plan.range.to_ns = most_of(plan.range.to_ns, after + 1 < count ? all[after + 1].ns
                                                     : is_recent       ? INT64_MAX
                                                                       : all[count - 1].ns);
    }
    return plan;
}

struct step_plan step_marks_plan_news(const struct step_marks *marks, int64_t to_ns)
{
    struct step_plan plan = {.range = {marks->known_ns ? marks->known_ns : INT64_MIN, to_ns}};
    for (size_t i = 0; i < marks->processes.count; i++)
        plan_start(&plan, &marks->processes.items[i], marks->processes.items[i].marks.count - 1);
    return plan;
}

static struct process_marks *marks_of(struct step_marks *marks, const struct process_steps *found)
{
    size_t i = 0;
    while (i < marks->processes.count && marks->processes.items[i].pid != found->process->pid)
        i++;
    struct process_marks *own = ARRAY_AT(marks->processes, i);
    if (found->start.count == 0) {
        own->marks.count = 0;
        ARRAY_APPEND(own->marks, ((struct step_mark){found->start.ns, 0}));
    }
    own->pid = found->process->pid;
    own->has_cpu_ends = found->start.has_cpu_ends;
    return own;
}

void step_marks_add(struct step_marks *marks, const struct steps *found)
{
    for (size_t i = 0; i < found->processes.count; i++) {
        const struct process_steps *steps = &found->processes.items[i];
        struct process_marks *own = steps->ends.count ? marks_of(marks, steps) : NULL;
        for (size_t j = 0; j < steps->ends.count; j++) {
            const struct step_mark *last = &own->marks.items[own->marks.count - 1];
            own->marks.count -= own->marks.count > 1 && last->ns - last[-1].ns < MARK_SPACING_NS &&
                                last->count - last[-1].count < MOST_STEPS_PER_MARK;
            ARRAY_APPEND(own->marks,
                         ((struct step_mark){steps->ends.items[j].ns, steps->start.count + j + 1}));
        }
    }
    marks->known_ns = found->plan.range.to_ns;
}

void step_marks_clear(struct step_marks *marks)
{
    for (size_t i = 0; i < marks->processes.count; i++)
        free(marks->processes.items[i].marks.items);
    free(marks->processes.items);
    *marks = (struct step_marks){0};
}
