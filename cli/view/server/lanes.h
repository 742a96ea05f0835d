/* A lane answers one question at a time, from a recording of its own. Slow questions have other
 * lanes than quick ones, so that a table of the whole run never holds up a zoom. Any thread. */
#ifndef GPUZONE_CLI_VIEW_SERVER_LANES_H
#define GPUZONE_CLI_VIEW_SERVER_LANES_H

#include "cli/input/recording.h"
#include "os/locks.h"

enum lane_name {
    LANE_STATUS, /* for what reads no events */
    LANE_TIMELINE,
    LANE_FRAME,
    LANE_SUMMARY,
    LANE_TABLES,
    LANE_SEARCH,
    LANE_DOWNLOAD,
    LANE_COUNT
};

struct answer_lanes {
    struct answer_lane {
        os_mutex turn;
        struct open_recording *recording;
        atomic_bool is_cancelled;
        int socket; /* of whoever has the turn, or -1; under `sockets` */
    } all[LANE_COUNT];
    os_mutex sockets;
    atomic_bool is_closing;
};

void answer_lanes_init(struct answer_lanes *lanes, const struct open_recording *recording);
/* Once no thread is in a lane. */
void answer_lanes_free(struct answer_lanes *lanes);

/* Waits for the lane's turn, and returns its recording, refreshed. NULL if that fails, or if nobody
 * wants the answer any more. answer_lane_leave() is due either way. */
struct open_recording *answer_lane_enter(struct answer_lanes *lanes, enum lane_name name,
                                         int socket);
void answer_lane_leave(struct answer_lanes *lanes, enum lane_name name);

/* Cancels the questions of those who have hung up; if `is_closing`, all. */
void answer_lanes_cancel_unwanted(struct answer_lanes *lanes);

#endif
