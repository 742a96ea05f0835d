/* Gives each request's thread its turn with a recording. */
#include "cli/view/server/lanes.h"

#include "os/command/loopback.h"

void answer_lanes_init(struct answer_lanes *lanes, const struct open_recording *recording)
{
    *lanes = (struct answer_lanes){0};
    os_mutex_init(&lanes->sockets);
    for (size_t i = 0; i < LANE_COUNT; i++) {
        os_mutex_init(&lanes->all[i].turn);
        lanes->all[i].socket = -1;
        lanes->all[i].recording = recording_open_again(recording);
        recording_cancel_by(lanes->all[i].recording, &lanes->all[i].is_cancelled);
        recording_rest(lanes->all[i].recording);
    }
}

void answer_lanes_free(struct answer_lanes *lanes)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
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
    struct answer_lane *lane = &lanes->all[name];
    os_lock(&lane->turn);
    set_socket(lanes, lane, socket);
    return !lane->is_cancelled && recording_refresh(lane->recording) ? lane->recording : NULL;
}

void answer_lane_leave(struct answer_lanes *lanes, enum lane_name name)
{
    recording_rest(lanes->all[name].recording);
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
