/* Picks figures, and never works one out anew. */
#include "cli/top/glance.h"

#include "cli/explain/explain_input.h"
#include "cli/stats/tables.h"
#include "cli/view/judged_frames.h"

#include <string.h>

static int64_t per_frame(int64_t sum_ns, const struct frame_sums *sums)
{
    return sum_ns == NO_TIME ? NO_TIME : sum_ns / (int64_t)sums->count;
}

static void pick_frames(struct top_row *row, const struct frame_stats *frames)
{
    const struct frame_sums *sums = &frames->sums;
    row->frames = sums->count;
    row->hitches = sums->hitch_count;
    row->fps = frames->fps;
    row->median_ns = frames->time.median_ns;
    row->max_ns = frames->time.max_ns;
    row->cpu_busy_ns = per_frame(sums->cpu_busy_ns, sums);
    row->cpu_wait_ns = per_frame(sums->cpu_wait_ns, sums);
    row->gpu_busy_ns = per_frame(sums->gpu_busy_ns, sums);
    row->gpu_wait_ns = per_frame(sums->gpu_wait_ns, sums);
}

static void pick_verdicts(struct glance *glance)
{
    for (ARRAY_EACH(verdict, glance->explanation.verdicts)) {
        if (strcmp(verdict->scope, "run") == 0 || strcmp(verdict->scope, "end") == 0)
            glance->verdict = verdict;
        else if (strcmp(verdict->scope, "frame") == 0 && glance->row.hitches && !glance->hitch)
            glance->hitch = verdict;
    }
    if (glance->verdict) {
        glance->row.cause = glance->verdict->cause_key;
        glance->row.culprit = glance->verdict->culprit;
    }
}

/* Submits and command buffers would head every list, and say nothing; at the lowest detail they are
 * all that there is. */
static void pick_work(struct glance *glance)
{
    for (ARRAY_EACH(zone, glance->stats.gpu_zones))
        if (strcmp(zone->kind, "submit") != 0 && strcmp(zone->kind, "command_buffer") != 0)
            ARRAY_APPEND(glance->work, *zone);
    const bool has_finer = glance->work.count;
    for (ARRAY_EACH(zone, glance->stats.gpu_zones))
        if (!has_finer)
            ARRAY_APPEND(glance->work, *zone);
    glance->row.dearest = glance->work.count ? glance->work.items->name : NULL;
}

static void pick_losses(struct glance *glance, struct known_losses *losses)
{
    known_losses_follow(losses, glance->status.numbering);
    known_losses_exchange(losses, &glance->stats);
    for (ARRAY_EACH(loss, glance->stats.losses))
        glance->row.lost += loss->count;
}

bool glance_take(struct glance *glance, struct open_recording *recording,
                 const struct time_range *range, struct frame_strip *strip,
                 struct known_losses *losses)
{
    *glance = (struct glance){.status = recording_status(recording)};
    glance->standing = standing_of(&glance->status);
    struct top_row *row = &glance->row;
    *row = (struct top_row){standing_names[glance->standing],
                            range ? range->from_ns : glance->status.end_ns,
                            range ? range->to_ns : glance->status.end_ns,
                            .fps = NAN,
                            .median_ns = NO_TIME,
                            .max_ns = NO_TIME,
                            .cpu_busy_ns = NO_TIME,
                            .cpu_wait_ns = NO_TIME,
                            .gpu_busy_ns = NO_TIME,
                            .gpu_wait_ns = NO_TIME,
                            .queue_busy_share = NAN};
    if (!range) {
        pick_losses(glance, losses);
        return true;
    }
    const struct explain_options options = {
        .worst = 1, .take_frame = strip ? strip_add : NULL, .context = strip};
    glance->input = recording_window(recording, range->from_ns, range->to_ns);
    if (!glance->input || !explain_input(glance->input, options, &glance->explanation) ||
        !stats_read(glance->input, false, &glance->stats))
        return false;

    const struct frame_stats *frames = judged_frames(&glance->explanation, &glance->stats);
    if (frames && frames->sums.count)
        pick_frames(row, frames);
    if (glance->stats.queues.count)
        row->queue_busy_share = glance->stats.queues.items->busy_share;
    pick_losses(glance, losses);
    const int64_t paused_ns = glance->explanation.paused_ns;
    if (paused_ns && paused_ns >= glance->stats.end_ns - glance->stats.start_ns)
        row->state = standing_names[STANDING_PAUSED];
    else
        pick_verdicts(glance);
    pick_work(glance);
    return true;
}

void glance_free(struct glance *glance)
{
    free(glance->work.items);
    stats_free(&glance->stats);
    explanation_free(&glance->explanation);
    if (glance->input)
        input_close(glance->input);
    *glance = (struct glance){0};
}

#define FIELD_OF(member, type) COLUMN(struct top_row, member, type, NULL)

struct table glance_table(const struct glance *glance)
{
    static const struct column columns[] = {
        FIELD_OF(state, TEXT),
        FIELD_OF(start_ns, TIME),
        FIELD_OF(end_ns, TIME),
        FIELD_OF(frames, COUNT),
        FIELD_OF(hitches, COUNT),
        FIELD_OF(fps, NUMBER),
        FIELD_OF(median_ns, TIME),
        FIELD_OF(max_ns, TIME),
        FIELD_OF(cpu_busy_ns, TIME),
        FIELD_OF(cpu_wait_ns, TIME),
        FIELD_OF(gpu_busy_ns, TIME),
        FIELD_OF(gpu_wait_ns, TIME),
        FIELD_OF(queue_busy_share, SHARE),
        FIELD_OF(cause, TEXT),
        FIELD_OF(culprit, TEXT),
        FIELD_OF(dearest, TEXT),
        FIELD_OF(lost, COUNT),
    };
    return TABLE("seconds", NULL, columns, &glance->row, 1);
}
