/* Keeps what the sources say of their shaders, and makes events of it. */
#ifndef GPUZONE_TRACE_CATALOG_SHADERS_H
#define GPUZONE_TRACE_CATALOG_SHADERS_H

#include "trace/file/streams.h"
#include "trace/sink.h"

/* Of all sources. Starts as zeros. */
struct shader_definitions {
    struct map shaders, statistics, code_uses, code;
};

/* Takes a record from RECORD_SHADER to RECORD_CODE. */
void shader_definitions_take(struct shader_definitions *all, const struct source *source,
                             struct record *record, struct error_log *errors);

/* Every shader, then every statistic, then all code. */
void shader_definitions_deliver(const struct shader_definitions *all, struct sink *sink);

void shader_definitions_free(struct shader_definitions *all);

#endif
