/* What the two halves of the Perfetto exporter share. */
#ifndef GPUZONE_CLI_EXPORT_PERFETTO_H
#define GPUZONE_CLI_EXPORT_PERFETTO_H

#include "analysis/dictionary.h"
#include "cli/export/timeline.h"

#include <perfetto.pb-c.h>

/* Perfetto takes no more. */
enum { PERFETTO_MAX_CORES = 1024 };

struct perfetto {
    struct output *output;
    ARRAY(uint8_t) buffer;
    size_t last_packet_size;
    struct pattern *patterns;
    ARRAY(bool) sites_interned;
    struct dictionary categories;
    struct dictionary keys;
    uint64_t last_message_iid;
    ARRAY(Pf__Annotation) annotations;       /* scratch */
    ARRAY(Pf__Annotation *) annotation_list; /* scratch */

    bool has_ftrace;
    int64_t ftrace_ns, ftrace_boot_ns; /* one moment by both clocks */
    ARRAY(bool) functions_interned;
    struct dictionary modules;
    struct dictionary stacks;
    uint64_t forgotten_stacks;
    ARRAY(uint64_t) frame_iids; /* scratch */
    ARRAY(uint64_t) weights;    /* by core: of its samples so far */
};

/* perfetto.c: packets and track events. */

void write_packet(struct perfetto *perfetto, Pf__Packet *packet);
void write_interned(struct perfetto *perfetto, Pf__Interned *interned);
Pf__Name name_of(uint64_t iid, const char *text);

/* Sets the key's iid. True if that is a new one, which the caller must now describe. */
bool intern(struct dictionary *table, uint64_t key, uint64_t *iid);

/* perfetto_system.c: what Perfetto knows from system traces. */

void write_clocks(struct perfetto *perfetto, const struct trace_process *process);
bool write_perf_sample(void *context, const struct trace_sample *sample);
bool write_sched_switch(void *context, const struct trace_switch *event);
bool write_sched_waking(void *context, const struct trace_wakeup *wakeup);
void perfetto_system_free(struct perfetto *perfetto);

#endif
