/* Takes in the records of a STREAM_DEFINITIONS, during the scan. */
#ifndef GPUZONE_TRACE_CATALOG_DEFINITIONS_H
#define GPUZONE_TRACE_CATALOG_DEFINITIONS_H

#include "trace/catalog/shaders.h"
#include "trace/file/streams.h"

/* A record of which the last with the same first field holds. */
struct definition {
    struct map_entry entry; /* by source, and the first field */
    union {
        struct thread_name_record thread_name;
        struct track_record track;
        struct counter_style_record counter_style;
        struct info_record info;
        struct task_name_record task_name;
        struct core_record core;
        struct queue_info_record queue_info;
    };
};

/* The struct definitions of all sources, by type. Starts as zeros. Other records go to their
 * source. */
struct definitions {
    struct map thread_names, tracks, counter_styles, infos, task_names, cores, queue_infos;
    struct shader_definitions shaders;
};

static inline const struct source *definition_source(const struct definition *definition)
{
    return definition->entry.owner;
}

/* Takes one block's records. False if any was malformed. */
bool definitions_scan(struct definitions *definitions, struct block_records records);
void definitions_free(struct definitions *definitions);

#endif
