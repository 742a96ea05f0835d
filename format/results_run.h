/* RECORD_QUEUE_RESULTS_RUN, read as the RECORD_QUEUE_RESULTS that it stands for. */
#ifndef GPUZONE_FORMAT_RESULTS_RUN_H
#define GPUZONE_FORMAT_RESULTS_RUN_H

#include "format/codec.h"
#include "format/walk.h"

#define RUN_MAX_STAMPS_EACH 4

struct results_run {
    struct fields in; /* its `overrun` says that the run is malformed */
    struct queue_results_run_record left;
    uint64_t ticks;
    uint64_t last_stamp;
    uint8_t fields[queue_results_record_max_size + (RUN_MAX_STAMPS_EACH + 2) * VARINT_MAX];
};

static inline void results_run_open(struct results_run *run, const struct record *record)
{
    run->in = record->fields;
    run->ticks = record->ticks;
    run->last_stamp = 0;
    queue_results_run_record_get(&run->in, &run->left);
    run->in.overrun |= run->left.stamps_each == 0 || run->left.stamps_each > RUN_MAX_STAMPS_EACH;
}

/* Gives the next submit's results, whose fields lie in `run`. False at the end. */
static inline bool results_run_next(struct results_run *run, struct record *results)
{
    if (run->left.count == 0 || run->in.overrun)
        return false;
    uint64_t stamps[RUN_MAX_STAMPS_EACH];
    const struct submit_results tail = {stamps, (size_t)run->left.stamps_each, NULL, 0};
    for (size_t i = 0; i < tail.stamp_count; i++)
        stamps[i] = run->last_stamp += (uint64_t)get_int(&run->in);
    run->left.count--;
    uint8_t *end = queue_results_record_put(
        run->fields, &(struct queue_results_record){run->left.first_submit++, 0});
    end = results_put(end, &tail, 0, results_length(&tail));
    *results = (struct record){RECORD_QUEUE_RESULTS, run->ticks, 0, {run->fields, end, false}};
    return !run->in.overrun;
}

#endif
