/* The recorders that are running in a process tree, and asking them for something through their
 * pools, which needs no signal or socket. */
#ifndef GPUZONE_CLI_RECORD_RECORDERS_H
#define GPUZONE_CLI_RECORD_RECORDERS_H

#include "cli/common/messages.h"
#include "format/mailbox.h"

struct recorder {
    int pid;
    char *pool_path;
    struct pool_header *header;
    uint32_t ticket; /* of our last request */
};

struct found_mailbox {
    char *path;
    struct mailbox *mailbox;
};

struct recorders {
    ARRAY(struct recorder) all;
    ARRAY(struct found_mailbox) mailboxes; /* of `gpuzone record` */
    unsigned unreachable;                  /* each has been explained, unless `is_quiet` */
    bool is_quiet;
};

/* Adds those of the process and its descendants. 0, or why the process cannot be looked at. */
int recorders_find(struct recorders *recorders, int pid);
/* The same, with the whole tree of the `gpuzone record` under which the process runs, if any. */
int recorders_find_with_command(struct recorders *recorders, int pid);
void recorders_free(struct recorders *recorders);

/* Says why none was found, given the result of the search. */
void recorders_explain_none(int pid, int error);

bool recorder_is_recording(const struct recorder *recorder);

enum reply { REPLY_GIVEN, REPLY_RECORDING_ENDED, REPLY_NONE };

/* `requested` and `served` are a pair of counters in the recorder's header.
 * A stopped process is not waited for. */
void recorder_ask(struct recorder *recorder, uint32_t *requested);
enum reply recorder_await(const struct recorder *recorder, const uint32_t *served,
                          unsigned patience_s);

/* Names on stderr the command's descendants that are still running. Those that write their own
 * parts are asked to write out what they hold, and then the result is false. */
bool recorders_flush_survivors(void);

#endif
