/* The tracks of numbers over time, of what a sampler saw, and of facts about a process. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_SYSTEM_H
#define GPUZONE_CLI_EXPORT_TIMELINE_SYSTEM_H

#include "base/text.h"
#include "cli/export/timeline_cpu.h"

/* Starts as zeros, but for the first two. */
struct system_tracks {
    struct timeline_tracks *tracks;
    const struct cpu_tracks *cpu;
    ARRAY(struct value_track) counters, pools;
    ARRAY(struct thread_groups) threads;
    ARRAY(struct process_info) processes;
    struct text_list texts; /* of the facts */
};

/* These three also take what the filter leaves out, which may hold at an end of the chosen time. */
void system_tracks_draw_counter(struct system_tracks *system, const struct trace_counter *counter,
                                bool is_kept);
void system_tracks_draw_memory(struct system_tracks *system, const struct trace_memory *memory,
                               bool is_kept);
void system_tracks_draw_switch(struct system_tracks *system, const struct trace_switch *event,
                               bool is_kept);

void system_tracks_draw_sample(struct system_tracks *system, const struct trace_sample *sample);
void system_tracks_draw_wakeup(struct system_tracks *system, const struct trace_wakeup *wakeup);

/* These gather facts, which the finish draws. */
void system_tracks_describe_process(struct system_tracks *system,
                                    const struct trace_process *process);
void system_tracks_describe_queue(struct system_tracks *system, const struct trace_queue *queue);
void system_tracks_add_info(struct system_tracks *system, const struct trace_info *info);
void system_tracks_add_core(struct system_tracks *system, const struct trace_core *core);
void system_tracks_finish(struct system_tracks *system);

#endif
