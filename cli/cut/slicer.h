/* A slice is made of the input's own records, so that it stays raw. Whether a begin is wanted shows
 * only at its end; so one walk over the records chooses them, a bit each, and a second writes the
 * chosen ones. Both number a stream's records alike. A submit's marks have the numbers that follow
 * its own. */
#ifndef GPUZONE_CLI_CUT_SLICER_H
#define GPUZONE_CLI_CUT_SLICER_H

#include "cli/common/base.h"
#include "cli/common/output.h"
#include "cli/cut/needs.h"
#include "trace/gpu/queue_records.h"
#include "trace/trace.h"

#define NO_NUMBER 0    /* of no record */
#define NUMBER_BITS 41 /* within a stream; the bits above tell the stream */

struct slicer {
    struct trace *trace;
    const struct selection *selection;
    struct needs needs;
    uint32_t block_span; /* differs from one filter to another, and so do the streams' ends */
    struct map chosen;   /* nests.c */
    struct page *page;
    struct map cuts;           /* by stream */
    struct map used_sources;   /* not of the chosen process, but with records about it */
    ARRAY(uint8_t) site_waits; /* choose_cpu.c: by site, 0 or 1 + name_may_be_wait() */
    struct map met;            /* choose_cpu.c: fibers and observed threads */
    struct map nests;          /* choose_cpu.c */
    struct map shared_nests;   /* shared_spans.c */
    ARRAY(struct edge) edges;
    size_t unsettled_edges;
    struct map awaited; /* write.c */
    FILE *output;
    struct block_writer writer;
};

/* Something that has begun and not ended. */
struct span {
    size_t first; /* in its nest's numbers */
    int64_t start_ns;
    const struct reach *reach; /* or NULL */
    bool may_be_wait;          /* a zone or a slice, by its name */
    bool is_waiting;           /* for a lock */

    /* Of a GPU zone. */
    uint64_t needed_before; /* how many submits were, before its begin's */
    uint64_t next_stamped;  /* the number of the first submit with stamps after its begin's */
    bool borrows;           /* an edge has a neighbour's stamp */
};

/* Spans that end in the reverse order of their begins, with the records that belong to them. */
struct nest {
    struct map_entry entry;
    ARRAY(struct span) spans;
    ARRAY(uint64_t) numbers;
};

/* What is done with one stream. */
struct cut {
    struct map_entry entry;
    struct stream *stream;
    uint64_t number;          /* of its last record so far */
    struct block_place place; /* of the first walk */
    uint64_t last_free;       /* the number of its last free of memory */

    struct nest zones, scopes[SCOPE_COUNT];
    const struct reach *reach; /* of its thread; or NULL */
    int64_t now_ns;
    uint64_t fiber, run_number; /* the fiber that it is in, and the record that entered it */
    int64_t run_start_ns;
    uint64_t first_own; /* the number of the record that announces its thread */

    struct label_cursor labels[LABEL_SCOPES];
    uint64_t last_submit;                     /* an id */
    uint64_t stamped_number;                  /* of the last submit with stamps */
    uint64_t needed_submits, needed_by_flush; /* how many so far, and by the last flush */
    bool wants_next_stamped, has_flush, has_begin;

    ARRAY(uint8_t) block;
    uint64_t position, ticks;
    bool is_started, is_in_fiber;
    ARRAY(uint8_t) entering; /* the fields of a RECORD_FIBER that may yet be needed */
    uint64_t entering_ticks;
};

enum step { STEP_OPEN, STEP_NOTE, STEP_CLOSE, STEP_UNDO_CLOSE };

/* A record of a span. */
struct edge {
    const struct source *source;
    const struct cut *cut;
    uint64_t key;
    uint64_t number;
    int64_t recorded_ns;
    int64_t ns;
    uint8_t owner;
    uint8_t step;
    bool may_be_wait;
};

struct item {
    struct cut *cut;
    const struct source *source;
    uint64_t number;
    struct record record;
    const struct decoded_submit *submit; /* of a sound RECORD_QUEUE_SUBMIT; else NULL */
};

/* nests.c */
void *slicer_get(struct slicer *slicer, struct map *map, const void *owner, uint64_t key,
                 size_t size);
void choose(struct slicer *slicer, uint64_t number);
bool is_chosen(struct slicer *slicer, uint64_t number);
bool is_of_chosen_process(const struct slicer *slicer, const struct source *source);

struct span *nest_innermost(const struct nest *nest); /* or NULL */
void nest_open(struct nest *nest, uint64_t number, struct span span);
void nest_note(struct nest *nest, uint64_t number);
/* Ends the innermost span, which exists. */
void nest_pop(struct slicer *slicer, struct nest *nest, uint64_t number, bool is_wanted);
/* The same, if there is one, and it is wanted by its time. */
void nest_close(struct slicer *slicer, struct nest *nest, uint64_t number, int64_t ns);
/* Closes all, and frees its memory. */
void nest_finish(struct slicer *slicer, struct nest *nest, int64_t ns);

void nest_remove_if_empty(struct slicer *slicer, struct map *map, struct nest *nest);
void nest_take(struct slicer *slicer, struct nest *nest, const struct edge *edge);

/* shared_spans.c */
void put_off(struct slicer *slicer, struct edge *edge, enum owner owner, enum step step);
/* Says that every edge from before that time has been put off. */
void settle_edges(struct slicer *slicer, int64_t before_ns);
void finish_shared_spans(struct slicer *slicer);

/* choose_cpu.c */
void choose_in_thread(struct slicer *slicer, const struct item *item);
void choose_in_shared(struct slicer *slicer, const struct item *item);
void finish_fiber_run(struct slicer *slicer, struct cut *cut);
void finish_locks(struct slicer *slicer);

/* choose_gpu.c */
void choose_in_queue(struct slicer *slicer, const struct item *item);
void finish_gpu_zones(struct slicer *slicer, struct cut *cut);

/* write.c */
void write_item(struct slicer *slicer, const struct item *item);
void write_gap(struct slicer *slicer, struct cut *cut);
void write_rest(struct slicer *slicer, struct cut *cut);

#endif
