/* The tracks on which slices nest as the program made them, and those of locks. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_CPU_H
#define GPUZONE_CLI_EXPORT_TIMELINE_CPU_H

#include "cli/export/tracks.h"

/* The track of a thread, of a fiber, or of the program's. */
struct zone_track {
    struct timeline_track track;
    char *label;
    ARRAY(struct drawn_zone) open; /* by depth */
    int64_t written_ns;            /* the latest begin or end so far */
    struct lane_group *aside;      /* for what would not nest */
};

/* Starts as zeros, but for the first member. */
struct cpu_tracks {
    struct timeline_tracks *tracks;
    ARRAY(struct zone_track) threads, program_tracks;
    ARRAY(struct lane_group *) locks;
    ARRAY(const struct trace_cpu_zone *) ancestors; /* scratch */
};

/* Also when a fiber is renamed. */
void cpu_tracks_add_thread(struct cpu_tracks *cpu, const struct trace_thread *thread);
void cpu_tracks_add_track(struct cpu_tracks *cpu, const struct trace_track *track);

/* Each zone or slice goes to one of these two: the second is for what a filter leaves out. */
void cpu_tracks_draw_zone(struct cpu_tracks *cpu, const struct trace_cpu_zone *zone);
void cpu_tracks_skip_zone(struct cpu_tracks *cpu, const struct trace_cpu_zone *zone);

/* For a writer that takes forests. The forest must lie within the chosen time. */
void cpu_tracks_draw_forest(struct cpu_tracks *cpu, const struct trace_forest *forest);

/* `message` is the one that starts with the instant, or NULL. */
void cpu_tracks_draw_instant(struct cpu_tracks *cpu, const struct trace_cpu_zone *instant,
                             const struct trace_message *message);
void cpu_tracks_draw_fiber_run(struct cpu_tracks *cpu, const struct trace_fiber_run *run);
void cpu_tracks_draw_lock_hold(struct cpu_tracks *cpu, const struct trace_lock_use *hold);
void cpu_tracks_draw_lock_wait(struct cpu_tracks *cpu, const struct trace_lock_wait *wait);
void cpu_tracks_finish(struct cpu_tracks *cpu);

#endif
