/* Where a batch needs stamps of ours, and the marks that say what it contains. */
#include "gpu/vulkan/submission.h"

#include "cpu/losses.h"
#include "cpu/settings.h"
#include "gpu/fixed_name.h"

static bool has_command_buffer_zones(const struct submission *submission)
{
    return submission->is_detailed && settings.detail >= DETAIL_PASS;
}

/* If not, its edges and its neighbours' are all one place. */
static bool entry_has_commands(const struct batch_entry *entry)
{
    return entry->is_ours || !entry->recording || entry->recording->has_commands;
}

static bool entry_begins_stamped(const struct batch_entry *entry)
{
    return entry->is_ours || (entry->has_results && entry->recording->begins_stamped);
}

static bool entry_ends_stamped(const struct batch_entry *entry)
{
    return entry->is_ours || (entry->has_results && entry->recording->ends_stamped);
}

static void entry_add(struct batch_plan *plan, struct batch_entry entry)
{
    struct submission *submission = plan->submission;
    entry.submission = submission;
    for (enum query_kind kind = 0; kind < QUERY_KINDS; kind++) {
        entry.first_result[kind] = submission->result_count[kind];
        if (entry.is_ours)
            submission->result_count[kind] += kind == QUERY_STAMP;
        else if (entry.has_results)
            submission->result_count[kind] +=
                entry.recording->result_slots[kind] * values_per_slot(kind);
    }
    submission->entries.items[submission->entries.count++] = entry;
    if (entry_has_commands(&entry)) {
        plan->has_work = true;
        plan->stamped = entry_ends_stamped(&entry);
    }
}

static void own_stamp_add(struct batch_plan *plan)
{
    entry_add(plan, (struct batch_entry){.is_ours = true, .has_results = true});
}

void batch_plan_add(struct batch_plan *plan, struct recording *recording, uint32_t name)
{
    const struct submission *submission = plan->submission;
    struct batch_entry entry = {
        .recording = recording_retain(recording),
        .name = name,
        .has_results = submission->is_detailed && recording && !recording->marks.failed,
    };
    /* One that has queries and can repeat never resumes a pass, so a spacer fits before it. */
    if (recording_has_queries(recording) && recording->simultaneous) {
        entry.repeats = recording->last_number == submission->number;
        recording->last_number = submission->number;
    }
    const bool wants_stamp = !plan->has_work || has_command_buffer_zones(submission) ||
                             (entry.has_results && recording->leading_size);
    /* Before the first work, one without commands can share that work's opening stamp. */
    if (wants_stamp && !plan->stamped && !plan->suspended && !entry_begins_stamped(&entry) &&
        (plan->has_work || entry_has_commands(&entry)))
        own_stamp_add(plan);
    entry_add(plan, entry);
    if (entry_has_commands(&entry))
        plan->suspended = recording ? recording->ends_suspended
                                    : submission->queue->device->abilities.dynamic_rendering;
}

void batch_plan_end(struct batch_plan *plan)
{
    if (!plan->stamped)
        own_stamp_add(plan);
}

struct marking {
    const struct submission *submission;
    struct marks *marks;
    size_t scanned;       /* the last answer of next_with_commands() */
    size_t stamps_marked; /* the opening stamps of the entries before this index have their marks */
    bool stamped;         /* no work follows the last stamp */
};

/* The count if there is none. `from` never goes back. */
static size_t next_with_commands(struct marking *marking, size_t from)
{
    const struct submission *submission = marking->submission;
    if (marking->scanned < from)
        marking->scanned = from;
    while (marking->scanned < submission->entries.count &&
           !entry_has_commands(&submission->entries.items[marking->scanned]))
        marking->scanned++;
    return marking->scanned;
}

static void opening_stamp_mark(struct marking *marking, size_t index)
{
    if (index < marking->stamps_marked || index == marking->submission->entries.count ||
        !entry_begins_stamped(&marking->submission->entries.items[index]))
        return;
    marks_stamp(marking->marks);
    marking->stamps_marked = index + 1;
    marking->stamped = true;
}

static struct edge edge_here(const struct marking *marking, bool is_end)
{
    return marking->stamped ? EDGE(STAMP_PREVIOUS) : edge_moved_outwards(is_end);
}

static void command_buffer_mark(struct marking *marking, size_t index)
{
    const struct submission *submission = marking->submission;
    const struct batch_entry *entry = &submission->entries.items[index];
    const struct recording *recording = entry->recording;
    if (has_command_buffer_zones(submission)) {
        const struct zone_start zone = {.scope = SCOPE_COMMAND_BUFFER,
                                        .name = entry->name,
                                        .tid = recording ? recording->tid : 0,
                                        .ticks = recording ? recording->ticks : 0};
        marks_begin(marking->marks, edge_here(marking, false), &zone);
    }
    if (recording && entry->has_results)
        marks_append(marking->marks, &recording->marks,
                     marking->stamped ? 0 : recording->leading_size);
    else if (submission->is_detailed)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    else if (recording && !recording->marks.failed)
        marks_append_hidden(marking->marks, &recording->marks);

    if (entry_has_commands(entry))
        marking->stamped = entry_ends_stamped(entry);
    if (!marking->stamped)
        opening_stamp_mark(marking, next_with_commands(marking, index + 1));
    if (has_command_buffer_zones(submission))
        marks_end(marking->marks, edge_here(marking, true), SCOPE_COMMAND_BUFFER);
}

void submission_marks(const struct submission *submission, struct marks *marks)
{
    /* The plan saw to it that the first work has an opening stamp, and the last a closing one. */
    struct marking marking = {submission, marks, .stamped = true};
    marking.stamps_marked = next_with_commands(&marking, 0) + 1;
    marks_clear(marks);
    const struct zone_argument after_acquire = {FIXED_NAME("after_acquire"), 1};
    marks_begin(marks, EDGE(STAMP_OWN),
                &(struct zone_start){.scope = SCOPE_SUBMIT,
                                     .arguments = &after_acquire,
                                     .argument_count = submission->follows_acquire});
    for (size_t i = 0; i < submission->entries.count; i++) {
        opening_stamp_mark(&marking, i);
        if (!submission->entries.items[i].is_ours)
            command_buffer_mark(&marking, i);
    }
    marks_end(marks, EDGE(STAMP_PREVIOUS), SCOPE_SUBMIT);
}
