/* The mailbox: a small shared file through which the processes under `gpuzone record` call on its
 * pool server. It holds no events, and a call needs no system call but futex().
 *
 * Whoever has the variable can write to it, so the server takes no call's word for who is calling:
 * a pool belongs to the user of the process that was named, and no other can open it. */
#ifndef GPUZONE_FORMAT_MAILBOX_H
#define GPUZONE_FORMAT_MAILBOX_H

#include "format/capture.h"
#include "format/pool.h"

#include <string.h>

/* Holds the paths of mailboxes, with colons between; a recorder takes the first that it can open.
 * One of an older release would call a GPUZONE_ variable mistyped. */
#define MAILBOX_VARIABLE "__GPUZONE_MAILBOX"

/* In GPUZONE_OUTPUT, this shows that a recording is for `gpuzone record`. */
#define PARTS_FOLDER_PREFIX "gpuzone-parts-"
#define POOLS_FOLDER_PREFIX "gpuzone-pools-"

/* Rises with every change to this layout, or to the remote part of a pool's. */
#define MAILBOX_VERSION 2u
#define MAILBOX_CALLS 1024u
#define MAILBOX_PAGE_SIZE 4096u
#define THREAD_NAME_SIZE 16

/* A pool lies beside the mailbox. Takes the folder, with its length, and the pool's number. */
#define POOL_PATH_FORMAT "%.*s/%u" POOL_SUFFIX

enum call_kind {
    CALL_DESCRIBE, /* the calling thread */
    CALL_POOL,     /* asks for a new one */
    /* The caller is not recorded, */
    CALL_FILTERED,  /* since it was forked under a seccomp filter that might kill it for trying */
    CALL_NO_ACCESS, /* since it could open no file */
};

struct mailbox_call {
    uint32_t kind;
    uint32_t pid, tid;  /* in the caller's namespace */
    uint32_t outer_pid; /* from an earlier answer, which saves a search; or 0 */
    uint64_t instance;  /* os_process_instance(), or 0 */
    uint32_t error;     /* of a CALL_NO_ACCESS */
    /* The low half of the number of the page at which the caller maps this: as good as random. */
    uint32_t mailbox_page;
};

struct mailbox_answer {
    uint32_t error;
    uint32_t outer_pid;
    uint32_t filters; /* of seccomp, that the thread has and the command has not */
    uint32_t pool_number;
    uint64_t ticks;           /* the server's counter, during the call */
    int64_t realtime_lead_ns; /* over the server's monotonic clock */
    char thread_name[THREAD_NAME_SIZE];
};

/* A call takes the next ticket, and with it a slot, which it never has to give back: so a caller
 * that dies blocks no other. One that finds its slot overtaken calls again. */
struct mailbox_slot {
    uint32_t asked;    /* the ticket, once `call` is whole */
    uint32_t answered; /* a futex: the ticket, once `answer` is whole */
    struct mailbox_call call;
    struct mailbox_answer answer;
};

struct mailbox {
    uint32_t version;
    uint32_t is_closed;
    uint32_t last_ticket;
    uint32_t wake;                        /* a futex: 1 once there is a call */
    uint64_t variables_hash;              /* mailbox_variables_hash() of what the command set */
    _Alignas(8) uint64_t capture_request; /* for the whole tree: see format/capture.h */
    struct life_sign server;
    struct mailbox_slot slots[MAILBOX_CALLS];
};

_Static_assert(sizeof(struct mailbox) == 96 + 88 * MAILBOX_CALLS, "no padding on any ABI");

static inline bool mailbox_is_paused(const struct mailbox *mailbox, int64_t realtime_ns)
{
    return capture_request_mode_at(capture_request_read(&mailbox->capture_request), realtime_ns) ==
           CAPTURE_PAUSED;
}

/* A program that chooses other places for its files must write them itself, with its own rights.
 * Takes GPUZONE_OUTPUT and GPUZONE_SNAPSHOT_OUTPUT, of which either may be NULL. */
static inline uint64_t mailbox_variables_hash(const char *output, const char *snapshot_output)
{
    const uint64_t hash = output ? hash_bytes(0, output, strlen(output)) : 0;
    return snapshot_output ? hash_bytes(hash, snapshot_output, strlen(snapshot_output)) : hash;
}

#endif
