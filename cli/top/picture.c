/* Turns a glance into the screen's texts. */
#include "cli/top/picture.h"

#include "cli/top/phrases.h"

enum { MOST_ROWS = 200 };

static void replace(char **text, char *with)
{
    free(*text);
    *text = with;
}

static char *copy_of(const char *text)
{
    return text ? text_format("%s", text) : NULL;
}

/* The name comes last, where a narrow screen cuts nothing else. */
static void list_work(struct top_picture *picture, const struct glance *glance)
{
    const bool is_gpu = glance->work.count;
    const zone_stats_list *zones = is_gpu ? &glance->work : &glance->stats.cpu_zones;
    picture->work_heading = is_gpu ? " GPU time  per frame     count  kind      name"
                                   : " CPU time  per frame     count  kind      name";
    for (size_t i = 0; i < zones->count && i < MOST_ROWS; i++) {
        const struct zone_stats *zone = &zones->items[i];
        text_list_format(
            &picture->work, "%9s  %9s  %8s  %-8.8s  %s", time_text(zone->time.total_ns).text,
            zone->per_frame_ns == NO_TIME ? "-" : time_text(zone->per_frame_ns).text,
            count_text(zone->time.count).text, is_gpu ? zone->kind : "zone", zone->name);
    }
}

static void free_lists(struct top_picture *picture)
{
    text_list_free(&picture->gpus);
    text_list_free(&picture->losses);
    text_list_free(&picture->work);
    picture->gpus = picture->losses = picture->work = (struct text_list){0};
}

void picture_update(struct top_picture *picture, const struct glance *glance)
{
    picture->end_ns = glance->row.end_ns;
    if (glance->explanation.process)
        replace(&picture->process, copy_of(glance->explanation.process));
    replace(&picture->frames, frames_phrase(&glance->row));
    replace(&picture->busy, busy_phrase(&glance->row));
    replace(&picture->cause, cause_phrase(glance->verdict));
    replace(&picture->reason, copy_of(glance->verdict ? glance->verdict->reason : NULL));
    if (glance->hitch) {
        replace(&picture->hitch, cause_phrase(glance->hitch));
        replace(&picture->hitch_reason,
                text_format("%s. %s", glance->hitch->heading, glance->hitch->reason));
        picture->hitch_ns = glance->hitch->start_ns;
    }

    free_lists(picture);
    for (ARRAY_EACH(gpu, glance->explanation.gpus)) {
        char *state = gpu_phrase(gpu);
        if (state)
            text_list_format(&picture->gpus, "%s: %s", state, gpu->device);
        free(state);
    }
    for (ARRAY_EACH(ending, glance->explanation.endings))
        text_list_format(&picture->losses, "%s", *ending);
    for (ARRAY_EACH(loss, glance->stats.losses))
        text_list_format(&picture->losses, "Lost %s (%s): %s", count_text(loss->count).text,
                         loss->name, loss->meaning);
    list_work(picture, glance);
}

void picture_free(struct top_picture *picture)
{
    char *texts[] = {picture->process, picture->frames, picture->busy,         picture->cause,
                     picture->reason,  picture->hitch,  picture->hitch_reason, picture->message};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    known_losses_free(&picture->known_losses);
    free_lists(picture);
}
