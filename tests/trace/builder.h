/* Writes traces with known contents. It aborts if it cannot, and needs no test framework.
 *
 * All times are nanoseconds, and are read back as given: the host's counter is the clock itself,
 * and each queue's clock is sampled exactly. Names are copied; NULL is name 0. */
#ifndef TESTS_TRACE_BUILDER_H
#define TESTS_TRACE_BUILDER_H

#include "format/file.h"
#include "format/losses.h"
#include "format/marks.h"
#include "format/records.h"
#include "trace/events.h"

struct builder;
struct builder_source; /* one recording in one process */
struct builder_stream; /* a thread or a queue, mostly */

struct builder *builder_create(const char *path);

/* Writes what is left, and frees all that came from the builder. A source that was not given to
 * builder_stop() reads as one that crashed. */
void builder_close(struct builder *builder);

/* On the host "host". */
struct builder_source *builder_process(struct builder *builder, uint32_t pid, const char *name,
                                       int64_t start_ns);

struct builder_host {
    const char *name;
    const char *boot_id;
    int64_t realtime_offset_ns;
    int64_t boottime_offset_ns;
    const char *session;
    uint64_t instance;
};
struct builder_source *builder_process_on(struct builder *builder, struct builder_host host,
                                          uint32_t pid, const char *name, int64_t start_ns);

void builder_stop(struct builder_source *source, int64_t ns);

void builder_frame(struct builder_source *source, const char *name, int64_t ns);
void builder_counter(struct builder_source *source, const char *name, const char *unit, int64_t ns,
                     int64_t value);
void builder_loss(struct builder_source *source, unsigned cause, uint64_t total);

/* CPU zones */

struct builder_stream *builder_thread(struct builder_source *source, uint32_t tid,
                                      const char *name);
void builder_begin(struct builder_stream *thread, const char *name, int64_t ns);
void builder_begin_at(struct builder_stream *thread, const struct trace_site *site, int64_t ns);
void builder_end(struct builder_stream *thread, int64_t ns);
void builder_zone(struct builder_stream *thread, const char *name, int64_t start_ns,
                  int64_t end_ns);

/* These three are about the innermost open zone. */
void builder_argument(struct builder_stream *thread, struct trace_argument argument);
void builder_submitted(struct builder_stream *thread, const struct builder_stream *queue,
                       uint64_t submit);
void builder_waited_for(struct builder_stream *thread, const struct builder_stream *queue,
                        uint64_t submit);

/* GPU zones: marks, then the submit that holds them, then its results. */

/* On the device "device" of the driver "driver". */
struct builder_stream *builder_queue(struct builder_source *source, enum gpu_api api,
                                     const char *name);

void builder_gpu_begin(struct builder_stream *queue, enum mark_scope scope, const char *name,
                       int64_t ns);
void builder_gpu_end(struct builder_stream *queue, enum mark_scope scope, int64_t ns);
void builder_gpu_zone(struct builder_stream *queue, enum mark_scope scope, const char *name,
                      int64_t start_ns, int64_t end_ns);

struct builder_mark {
    enum mark_op op;
    unsigned scope;
    const char *name; /* or key */
    enum mark_stamp stamp;
    unsigned cause; /* with STAMP_LOST */
    int64_t result; /* with STAMP_OWN: the time, or the value */
    bool approximate;

    /* Of a begin; all optional. The arguments serve STAMP_GIVEN too. */
    uint32_t record_tid;
    int64_t record_ns;
    const struct trace_site *site;
    const struct trace_argument *arguments;
    size_t argument_count;
};

void builder_mark(struct builder_stream *queue, struct builder_mark mark);

/* Returns the submit's number, from 1. Its stamps should lie between this time and its results'. */
uint64_t builder_submit(struct builder_stream *queue, uint32_t tid, int64_t ns);
void builder_between_submits(struct builder_stream *queue);
void builder_dependency(struct builder_stream *queue, uint64_t submit,
                        const struct builder_stream *other_queue, uint64_t other_submit);
void builder_results(struct builder_stream *queue, uint64_t submit, int64_t ns);
void builder_results_lost(struct builder_stream *queue, uint64_t submit, int64_t ns,
                          unsigned cause);

/* Records and blocks, for tests of the format itself */

/* With no record at all. Its id is the same in every run if `id` is not 0. */
struct builder_source *builder_bare_source(struct builder *builder, uint64_t id);
struct builder_stream *builder_bare_stream(struct builder_source *source, unsigned kind,
                                           uint32_t tid);
struct builder_stream *builder_definitions(struct builder_source *source);
struct builder_stream *builder_shared(struct builder_source *source);

uint64_t builder_name(struct builder_source *source, const char *name);
uint64_t builder_site(struct builder_source *source, const struct trace_site *site);

/* A record that is too large for a block is split into parts. */
void builder_record(struct builder_stream *stream, int64_t ns, unsigned type, const void *fields,
                    size_t size);

/* A record of uint fields. */
#define BUILDER_UINTS(stream, ns, type, ...)                         \
    builder_uints(stream, ns, type, (const uint64_t[]){__VA_ARGS__}, \
                  sizeof(const uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))
void builder_uints(struct builder_stream *stream, int64_t ns, unsigned type, const uint64_t *fields,
                   size_t count);

/* Appends any bytes to the stream's block. */
void builder_bytes(struct builder_stream *stream, const void *bytes, size_t size);

/* Ends the stream's block, after that of the definitions. Returns the size of the file so far. */
size_t builder_flush(struct builder_stream *stream);

/* Throws the stream's block away, which leaves a gap. */
void builder_drop(struct builder_stream *stream);

/* Where the stream's next block will lie; for a pool's chunks. A block spans its payload's size. */
struct block_header builder_next_header(const struct builder_stream *stream);

#endif
