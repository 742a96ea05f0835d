/* When a source was paused. The stretches between its pauses are its captures. */
#ifndef GPUZONE_TRACE_CATALOG_PAUSES_H
#define GPUZONE_TRACE_CATALOG_PAUSES_H

#include "trace/sink.h"

/* Takes a RECORD_PAUSE. */
void pause_define(struct source *source, struct fields *in, struct error_log *errors);

/* Once the source's clock is fitted, and again whenever it has more definitions. */
void pauses_settle(struct source *source);

struct capture_span {
    uint64_t from_ticks, to_ticks; /* the second is not in it; UINT64_MAX: no pause follows */
    int64_t until_ns;              /* the same; INT64_MAX. It also tells captures apart */
};

/* The capture that holds that time; in a pause, the next. That begins at UINT64_MAX if none has. */
struct capture_span capture_at(const struct source *source, uint64_t ticks);

/* When that ends which a capture leaves open. */
static inline int64_t capture_end_ns(const struct source *source, int64_t until_ns)
{
    return until_ns < source_end_ns(source) ? until_ns : source_end_ns(source);
}

/* Whether any of the time between the two was paused. */
bool pause_is_between(const struct source *source, int64_t start_ns, int64_t end_ns);

/* Delivers the pauses of all sources. */
void pauses_deliver(const struct map *sources, struct sink *sink);

#endif
