/* Turning a batch's command buffers into entries, and those into marks. */
#include "gpu/vulkan/submissions/batch_plan.h"

#include "gpu/vulkan/commands/sequence.h"

#include "gpu/fixed_name.h"

static bool has_command_buffer_zones(const struct submission *submission)
{
    return submission->is_detailed && submission->detail >= DETAIL_PASS;
}

static void entry_add(struct batch_plan *plan, struct batch_entry entry)
{
    struct submission *submission = plan->submission;
    entry.submission = submission;
    for (enum result_list list = 0; list < RESULT_LISTS; list++) {
        entry.first_result[list] = submission->result_count[list];
        if (entry.is_ours)
            submission->result_count[list] += list == RESULT_STAMPS;
        else if (entry.has_results)
            submission->result_count[list] += entry.contents->result_count[list];
    }
    submission->entries.items[submission->entries.count++] = entry;
    if (entry.outline.has_commands) {
        plan->has_work = true;
        plan->stamped = entry.outline.ends_stamped;
    }
}

static void own_stamp_add(struct batch_plan *plan)
{
    const struct buffer_outline outline = {
        .has_commands = true, .begins_stamped = true, .ends_stamped = true};
    entry_add(plan, (struct batch_entry){.outline = outline, .is_ours = true, .has_results = true});
}

void batch_plan_add(struct batch_plan *plan, struct recording *recording, uint32_t name)
{
    const struct submission *submission = plan->submission;
    const struct buffer_outline unknown = {
        .has_commands = true,
        .ends_suspended = submission->queue->device->abilities.dynamic_rendering};
    struct batch_entry entry = {
        .contents = recording_retain(recording),
        .recording = recording_has_queries(recording) ? recording : NULL,
        .outline = recording ? recording->outline : unknown,
        .name = name,
        .has_results = submission->is_detailed && recording && !recording->marks.failed,
    };
    if (!entry.has_results)
        entry.outline.begins_stamped = entry.outline.ends_stamped = false;
    /* A buffer that has queries and can repeat never resumes a pass, so a helper fits before it. */
    if (entry.recording && recording->simultaneous) {
        entry.repeats = recording->last_number == submission->number;
        recording->last_number = submission->number;
    }
    const bool wants_stamp = !plan->has_work || has_command_buffer_zones(submission) ||
                             (entry.has_results && recording->leading_size);
    /* Before the first work, a buffer without commands can share that work's opening stamp. */
    if (wants_stamp && !plan->stamped && !plan->suspended && !entry.outline.begins_stamped &&
        (plan->has_work || entry.outline.has_commands))
        own_stamp_add(plan);
    entry_add(plan, entry);
    if (entry.outline.has_commands)
        plan->suspended = entry.outline.ends_suspended;
}

void batch_plan_end(struct batch_plan *plan)
{
    if (!plan->stamped)
        own_stamp_add(plan);
}

static struct buffer_outline outline_at(const void *entries, size_t index)
{
    return ((const struct batch_entry *)entries)[index].outline;
}

/* The scopes of the zones that a recording has, and that detail has not. Dispatches that were
 * recorded at draw detail stand for the runs of pass detail. */
static unsigned scopes_above(const struct recording *recording, enum detail detail)
{
    if (detail == DETAIL_PASS && recording->buffers_at[DETAIL_DRAW])
        return 1u << SCOPE_COMMAND_BUFFER | 1u << SCOPE_DRAW | 1u << SCOPE_TRANSFER |
               1u << SCOPE_BARRIER;
    const bool has_passes = recording->buffers_at[DETAIL_PASS] | recording->buffers_at[DETAIL_DRAW];
    return detail == DETAIL_SUBMIT && has_passes ? ~(1u << SCOPE_ZONE) : 0;
}

/* Appends the recording's marks. It may have been made at another detail than is now asked for. */
static void contents_mark(const struct sequence *sequence, const struct recording *recording,
                          enum detail detail)
{
    const size_t start = sequence->marks->bytes.count;
    marks_append(sequence->marks, &recording->marks,
                 *sequence->stamped ? 0 : recording->leading_size);
    const unsigned hidden = scopes_above(recording, detail);
    if (hidden && !sequence->marks->failed)
        marks_hide(sequence->marks, start, hidden);
    for (enum detail lower = DETAIL_SUBMIT; lower < detail; lower++) {
        if (recording->buffers_at[lower])
            loss_count(LOSS_RECORDED_AT_LOWER_DETAIL, recording->buffers_at[lower]);
    }
}

static void command_buffer_mark(const struct submission *submission, struct sequence *sequence,
                                size_t index)
{
    const struct batch_entry *entry = &submission->entries.items[index];
    const struct recording *recording = entry->contents;
    if (has_command_buffer_zones(submission))
        sequence_begin_zone(sequence, sequence_edge(sequence, false), entry->name, recording);
    if (recording && entry->has_results)
        contents_mark(sequence, recording, submission->detail);
    else if (submission->is_detailed)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    else if (recording && !recording->marks.failed)
        marks_append_hidden(sequence->marks, &recording->marks);

    if (entry->outline.has_commands)
        *sequence->stamped = entry->outline.ends_stamped;
    if (!*sequence->stamped)
        sequence_mark_opening_stamp(sequence, sequence_next_with_commands(sequence, index + 1));
    if (has_command_buffer_zones(submission))
        marks_end(sequence->marks, sequence_edge(sequence, true), SCOPE_COMMAND_BUFFER);
}

void batch_plan_mark(const struct submission *submission, struct marks *marks)
{
    /* The plan saw to it that the first work has an opening stamp, and the last a closing one. */
    bool stamped = true;
    struct sequence sequence = {submission->entries.count, outline_at, submission->entries.items,
                                marks, .stamped = &stamped};
    sequence.stamps_marked = sequence_next_with_commands(&sequence, 0) + 1;
    marks_clear(marks);
    const struct zone_argument after_acquire = zone_argument_uint(FIXED_NAME("after_acquire"), 1);
    marks_begin(marks, EDGE(STAMP_OWN),
                &(struct zone_start){.scope = SCOPE_SUBMIT,
                                     .arguments = &after_acquire,
                                     .argument_count = submission->follows_acquire});
    for (size_t i = 0; i < submission->entries.count; i++) {
        sequence_mark_opening_stamp(&sequence, i);
        if (!submission->entries.items[i].is_ours)
            command_buffer_mark(submission, &sequence, i);
    }
    marks_end(marks, EDGE(STAMP_PREVIOUS), SCOPE_SUBMIT);
}
