/* Gives each request's thread its turn with a recording. */
#include "cli/view/server/lanes.h"

#include "os/command/loopback.h"

void answer_lanes_init(struct answer_lanes *lanes, struct open_recording *recording)
{
    *lanes = (struct answer_lanes){.all[LANE_STATUS].recording = recording};
    os_mutex_init(&lanes->sockets);
    for (size_t i = 0; i < LANE_COUNT; i++) {
        os_mutex_init(&lanes->all[i].turn);
        lanes->all[i].socket = -1;
    }
}

void answer_lanes_free(struct answer_lanes *lanes)
{
    for (size_t i = LANE_COUNT; i-- > 0;)
        if (lanes->all[i].recording)
            recording_close(lanes->all[i].recording);
}

static bool is_unwanted(const struct answer_lanes *lanes, int socket)
{
    return lanes->is_closing || os_peer_has_left(socket);
}

static void set_socket(struct answer_lanes *lanes, struct answer_lane *lane, int socket)
{
    os_lock(&lanes->sockets);
    lane->socket = socket;
    lane->is_cancelled = socket >= 0 && is_unwanted(lanes, socket);
    os_unlock(&lanes->sockets);
}

struct open_recording *answer_lane_enter(struct answer_lanes *lanes, enum lane_name name,
                                         int socket)
{
    struct answer_lane *lane = &lanes->all[name], *first = &lanes->all[LANE_STATUS];
    os_lock(&lane->turn);
    set_socket(lanes, lane, socket);
    if (lane->is_cancelled)
        return NULL;
    if (!lane->recording) {
        os_lock(&first->turn);
        lane->recording = recording_open_again(first->recording);
        os_unlock(&first->turn);
    }
    if (!lane->recording)
        return NULL;
    recording_cancel_by(lane->recording, &lane->is_cancelled);
    return recording_refresh(lane->recording) ? lane->recording : NULL;
}

void answer_lane_leave(struct answer_lanes *lanes, enum lane_name name)
{
    set_socket(lanes, &lanes->all[name], -1);
    os_unlock(&lanes->all[name].turn);
}

void answer_lanes_cancel_unwanted(struct answer_lanes *lanes)
{
    os_lock(&lanes->sockets);
    for (size_t i = 0; i < LANE_COUNT; i++)
        if (lanes->all[i].socket >= 0 && is_unwanted(lanes, lanes->all[i].socket))
            lanes->all[i].is_cancelled = true;
    os_unlock(&lanes->sockets);
}
