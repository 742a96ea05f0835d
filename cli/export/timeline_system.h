/* The tracks of numbers over time, of what a sampler saw, and of facts about a process. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_SYSTEM_H
#define GPUZONE_CLI_EXPORT_TIMELINE_SYSTEM_H

#include "base/text.h"
#include "cli/export/timeline_cpu.h"
#include "trace/event_kinds.h"

/* Starts as zeros, but for the first two. */
struct system_tracks {
    struct timeline_tracks *tracks;
    const struct cpu_tracks *cpu;
    ARRAY(struct value_track) counters, pools;
    ARRAY(struct thread_groups) threads;
    ARRAY(struct process_info) processes;
    struct map gpus;
    struct text_list texts; /* of the facts */
};

/* These four also take what the filter leaves out, which may hold at an end of the chosen time. */
void system_tracks_draw_counter(struct system_tracks *system, const struct trace_counter *counter);
void system_tracks_draw_memory(struct system_tracks *system, const struct trace_memory *memory);
void system_tracks_draw_gpu_state(struct system_tracks *system,
                                  const struct trace_gpu_state *state);
void system_tracks_draw_switch(struct system_tracks *system, const struct trace_switch *event);

void system_tracks_draw_sample(struct system_tracks *system, const struct trace_sample *sample);
void system_tracks_draw_wakeup(struct system_tracks *system, const struct trace_wakeup *wakeup);

/* Gathers what a process, a queue, an info or a core tells. The finish draws it. */
void system_tracks_add_facts(struct system_tracks *system, enum trace_event_kind kind,
                             const void *event);
void system_tracks_finish(struct system_tracks *system);

#endif
