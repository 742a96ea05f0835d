/* When a queue's timestamps prove that it had work, if its zones can stay open while it has none.
 * The reader and the hitch trigger share this rule. Pure code: the owner provides the memory.
 *
 * OpenGL holds commands back until a flush. So from one stamp to the next, with a zone open, the
 * queue is busy only once the later stamp has been issued. If the two may be in different batches,
 * it is busy only once the later one's batch has been handed over too. Even then a batch can start
 * late, as when it waits for the display. So where a flush is recorded, the engine stamps the first
 * work after it, and the time up to that stamp counts for nothing. */
#ifndef GPUZONE_FORMAT_BUSY_H
#define GPUZONE_FORMAT_BUSY_H

#include "format/fields.h"

/* Times are ns of one host clock, and not negative. */
#define BUSY_NO_TIME (-1)

struct busy_stamp {
    uint64_t submit;
    int64_t issue_ns;
    int64_t flush_ns; /* of the first sure flush after that; or BUSY_NO_TIME */
    int64_t gpu_ns;   /* when the GPU took it; or BUSY_NO_TIME */
    uint32_t tid;
    bool is_settled;    /* it has its time, or never will */
    bool follows_work;  /* a zone was open since the stamp before */
    bool follows_flush; /* a call that may flush came since then */
    bool begins_batch;  /* a recorded flush did */
    bool begins_zone;
    bool is_command_edge; /* within a frame, and of nothing but a draw, dispatch or transfer */
};

/* A queue's stamps that still await a time, or whose neighbours do. Starts as zeros. */
struct busy_log {
    /* Before a submit, the owner makes room for `count` and that submit's stamps. */
    struct busy_stamp *stamps;
    size_t count, capacity;
    size_t first; /* the stamps before this index are needed no more */

    uint64_t last_submit;
    uint64_t open_zones;                /* but for labels, which may span frames */
    uint64_t open_frames;               /* of those, the ones of SCOPE_SUBMIT */
    bool may_have_flushed, has_flushed; /* since the last stamp */
    bool records_flushes;               /* else they are inferred from the marks */
};

struct busy_span {
    int64_t start_ns, end_ns;
    int64_t submit_ns; /* when its work was issued */
    uint32_t tid;
    bool continues;     /* a zone was open before its start too */
    bool may_join_next; /* if the next starts at its end, it is more of the same pass */
};

/* Call for each RECORD_QUEUE_SUBMIT and RECORD_QUEUE_FLUSH, with its time. */
void busy_log_submit(struct busy_log *log, uint64_t submit, uint32_t tid, int64_t ns,
                     struct fields marks);
void busy_log_flush(struct busy_log *log, int64_t ns);

/* Gives the submit's next stamp its time, or BUSY_NO_TIME if that is lost. Returns how many spans
 * this completes; they are in order. `holds_back` is false if the API has no flushes. */
size_t busy_log_settle(struct busy_log *log, uint64_t submit, int64_t gpu_ns, bool holds_back,
                       struct busy_span spans[2]);

/* Call where records of the queue are missing: no span crosses the gap. */
void busy_log_break(struct busy_log *log);

#endif
