/* Picks a run's headline figures. */
#include "cli/report/headline.h"

#include <math.h>
#include <string.h>

#define FIGURE(member, type, heading) COLUMN(struct headline, member, type, heading)

static const struct column columns[] = {
    FIGURE(file, TEXT, "file"),
    FIGURE(process, TEXT, "program"),
    FIGURE(verdict, TEXT, "verdict"),
    FIGURE(ending, TEXT, "ending"),
    FIGURE(duration_ns, TIME, "duration"),
    FIGURE(frame_count, NUMBER, "frames"),
    FIGURE(fps, NUMBER, "FPS"),
    FIGURE(low_1_percent_fps, NUMBER, "1% low FPS"),
    FIGURE(median_ns, TIME, "median frame"),
    FIGURE(max_ns, TIME, "longest frame"),
    FIGURE(hitch_count, NUMBER, "hitches"),
    FIGURE(busy_share, SHARE, "GPU busy"),
    FIGURE(busiest_share, SHARE, "busiest queue"),
    FIGURE(gpu_zone_count, NUMBER, "GPU zones"),
    FIGURE(cpu_zone_count, NUMBER, "CPU zones"),
    FIGURE(thread_count, NUMBER, "threads"),
};

struct table headlines_table(const struct headline *headlines, size_t count)
{
    return TABLE("runs", NULL, columns, headlines, count);
}

/* The file's name without its folders, which are no business of whoever gets the page. */
static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : strcmp(path, "-") == 0 ? "standard input" : path;
}

/* The figures of the series that was judged; or NULL. */
static const struct frame_stats *judged_frames(const struct report_run *run)
{
    for (size_t i = 0; run->explanation.series && i < run->stats.frames.count; i++) {
        const struct frame_stats *frames = &run->stats.frames.items[i];
        if (frames->pid == run->explanation.pid &&
            strcmp(frames->name, run->explanation.series) == 0)
            return frames;
    }
    return NULL;
}

static double count_of_events(const struct stats *stats, const char *type)
{
    for (size_t i = 0; i < stats->events.count; i++)
        if (strcmp(stats->events.items[i].name, type) == 0)
            return (double)stats->events.items[i].count;
    return NAN;
}

struct headline headline_of(const struct report_run *run)
{
    const struct stats *stats = &run->stats;
    const struct explanation *explanation = &run->explanation;
    const struct frame_stats *frames = judged_frames(run);
    return (struct headline){
        .file = file_name(run->path),
        .process = explanation->process,
        .verdict = explanation->verdicts.count ? explanation->verdicts.items[0].title : NULL,
        .ending = explanation->endings.count ? "not clean" : "clean",
        .duration_ns = stats->end_ns - stats->start_ns,
        .frame_count = frames ? (double)frames->time.count : NAN,
        .fps = frames ? frames->fps : NAN,
        .low_1_percent_fps = frames ? frames->low_1_percent_fps : NAN,
        .median_ns = frames ? frames->time.median_ns : NO_TIME,
        .max_ns = frames ? frames->time.max_ns : NO_TIME,
        .hitch_count = frames ? (double)explanation->hitch_count : NAN,
        .busy_share = stats->queues.count == 1 ? stats->queues.items[0].busy_share : NAN,
        .busiest_share = stats->queues.count > 1 ? stats->queues.items[0].busy_share : NAN,
        .gpu_zone_count = frames ? NAN : count_of_events(stats, "gpu_zone"),
        .cpu_zone_count = frames ? NAN : count_of_events(stats, "cpu_zone"),
        .thread_count = frames ? NAN : count_of_events(stats, "thread"),
    };
}
