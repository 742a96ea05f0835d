/* The records in a block's payload. Numbers here are part of the format: add, never renumber.
 *
 * A record starts with a varint, the head. Every record has a time in ticks of the host's counter,
 * stored as the step from the record before; a block starts at 0.
 *   head = step << 1 | 1   the end of the thread's innermost CPU zone
 *   head = step << 2 | 2   the begin of a CPU zone; then uint: a site or a name
 *   head = step << 2       then uint type, uint size, and `size` bytes of fields
 * Readers skip unknown types, and fields past the ones that they know. */
#ifndef GPUZONE_FORMAT_RECORDS_H
#define GPUZONE_FORMAT_RECORDS_H

#define HEAD_END 1u
#define HEAD_BEGIN 2u

#define NOTES_STREAM 0xffffffffu

#define NAME_MAX_SIZE 4096u          /* longer names are cut, which is counted as a loss */
#define NAME_MAX_ID (1u << 26)       /* names and sites share one range of ids; 0 is "none" */
#define RECORD_MAX_SIZE (256u << 20) /* of the fields, once the parts are joined */

/* Fields are uint (varint) unless marked int (zigzag varint), fixed (8 bytes) or double. */
enum record_type {
    /* In any stream. */
    RECORD_TIME = 0,       /* fixed ticks: the time from which the next record steps */
    RECORD_PART = 1,       /* leading bytes of the fields of the stream's next record that is
                              neither a part nor a time: how a record spans blocks */
    RECORD_STREAM_END = 2, /* the stream's last record; in the definitions: a clean stop. A
                              snapshot's may have fixed ticks: up to when it holds every stream */

    /* In STREAM_DEFINITIONS. A name or site may be defined again, with the same content. */
    RECORD_NAME = 3,        /* id, size, the bytes: whatever the program gave, UTF-8 or not */
    RECORD_SITE = 4,        /* id, name, file (a name), function (a name), line */
    RECORD_PROCESS = 5,     /* pid, name, host (a name), boot id (a name),
                               int CLOCK_REALTIME minus CLOCK_MONOTONIC in ns, session name (a
                               name, or 0). Its time is the start of the recording */
    RECORD_THREAD_NAME = 6, /* tid, name; the last one holds */
    RECORD_HOST_CLOCK = 7,  /* earliest, width: the counter showed this record's time within
                               [earliest, earliest + width] ns of CLOCK_MONOTONIC */
    RECORD_LOSS = 8,        /* enum loss_cause, the source's total so far */

    /* In STREAM_SHARED. */
    RECORD_FRAME = 9,    /* name, tid, queue, number: ends a frame of that series, and begins
                            the next. The first frame of a series begins with the recording. All
                            but the name may be 0 or left out: the thread that ended it, the queue
                            whose work it shows, and its number, if not one more than the last */
    RECORD_COUNTER = 10, /* name, unit (a name), int value */

    /* In STREAM_THREAD, about the innermost open zone. */
    RECORD_ZONE_ARGUMENT = 11,   /* key (a name), enum value_type, the value */
    RECORD_ZONE_SUBMITTED = 12,  /* queue, submit: the zone handed that work to the GPU */
    RECORD_ZONE_WAITED_FOR = 13, /* queue, submit: the zone ended because that work finished */

    /* In STREAM_QUEUE. A queue has a clock of its own. Its id is unique within the source. */
    RECORD_QUEUE = 14,            /* id, enum gpu_api, name, device (a name), driver (a name),
                                     double ns per tick, valid bits. Comes first, and again when
                                     the name changes: the last name holds */
    RECORD_QUEUE_CLOCK = 15,      /* device ticks, earliest, width: as RECORD_HOST_CLOCK */
    RECORD_QUEUE_SUBMIT = 16,     /* submit (an id that rises in the queue, not 0), tid, size,
                                     `size` bytes of marks. Its time is the entry to the submit.
                                     With submit 0 the marks lie between submits and take no
                                     stamps; their time and tid are not used */
    RECORD_QUEUE_RESULTS = 17,    /* submit, enum loss_cause, stamp count, each stamp as int step
                                     from the one before (the first from 0, modulo 2^64), value
                                     count, the values. Its time is when the work was first known
                                     to be complete. Submits may finish in any order. With a cause
                                     there are no stamps, and each zone with an edge on one is
                                     lost. Results for a submit that the stream does not hold are
                                     ignored */
    RECORD_QUEUE_DEPENDENCY = 18, /* submit, other queue, other submit: the first waited for the
                                     second. Comes between the first one's submit and results */

    /* In a STREAM_DEFINITIONS numbered NOTES_STREAM, which tools write and recorders do not. */
    RECORD_RECOVERED = 19, /* the source died, and all that its pool held is in this file */
    RECORD_DAMAGE = 20,    /* count: damaged places that a copy left out. Its source is 0 */

    /* In any stream of a flight recorder's snapshot, as its first record: the stream begins at this
     * block's position, with no loss. For a thread, the begins of the zones then open follow. In a
     * queue, ends and results with no begin are not losses. In the definitions it may have fixed
     * ticks: the time of the last record that was dropped and is paired across threads. */
    RECORD_STREAM_START = 21,

    /* In STREAM_DEFINITIONS. Each may come again, and the last one for its first field holds. */
    RECORD_TRACK = 22,         /* track (not 0), parent track (0: the process), name. A parent that
                                  is undefined, or closes a cycle, reads as 0 */
    RECORD_COUNTER_STYLE = 23, /* counter (a name), unit (a name), colour, 1 for a line or 0 for
                                  steps */
    RECORD_INFO = 24,          /* key (a name), value (a name): about the application */
    RECORD_MODULE = 25,        /* start address, size, load bias, path (a name), build id (a name,
                                  in hex; or 0). Where several hold an address, an event takes the
                                  last one defined before its time, or else the first */
    RECORD_TASK_NAME = 26,     /* pid << 32 | tid, name: of any thread on the source's host, or of
                                  the process if tid is 0 */
    RECORD_CORE = 27,          /* core (as the system numbers them), package, die, physical core */
    RECORD_QUEUE_INFO = 28,    /* queue << 32 | key (a name), double value: about a GPU queue */

    /* In STREAM_SHARED. They pair by name, and such a series has gaps. A begin also ends the open
     * frame; an end with none is LOSS_UNMATCHED_END; one left open is unfinished. */
    RECORD_FRAME_BEGIN = 29, /* as RECORD_FRAME; the number is of the frame that it begins */
    RECORD_FRAME_END = 30,   /* as RECORD_FRAME */

    /* In STREAM_QUEUE, between that submit and its results. */
    RECORD_QUEUE_ARGUMENT = 31, /* submit, key (a name), double value: an argument of the zone that
                                   the submit begins */

    /* All that follow are in STREAM_THREAD. Threads share no lock to write them, so a reader puts
     * those that concern several threads (slices, flows, counters, fibers, locks, memory) in order
     * of their records' times: what happened after another thread's record has no earlier time.
     * "attributes" run to the end of the record: see enum attribute_type. */
    RECORD_ZONE_ATTRIBUTES = 32, /* attributes, of the innermost open zone. Without one they are
                                    LOSS_NO_ZONE. Never ATTRIBUTE_TRACK or ATTRIBUTE_TIME */
    RECORD_INSTANT = 33,         /* site, attributes. Without a track it is on the thread, or on the
                                    fiber that the thread is in */
    RECORD_SLICE_BEGIN = 34,   /* site, attributes, which hold a track. The slices of a track nest.
                                  A track with no RECORD_TRACK is named after its first event, and
                                  may be forgotten whenever it has no open slice */
    RECORD_SLICE_END = 35,     /* attributes, which hold a track and add to the slice's. Ends that
                                  track's innermost slice, or is LOSS_UNMATCHED_END. An end before
                                  the begin is raised to it, and is LOSS_BAD_ARGUMENT */
    RECORD_MESSAGE = 36,       /* site, severity (0 trace, 1 debug, 2 info, 3 warning, 4 error,
                                  5 fatal), attributes, of which ATTRIBUTE_TEXT is the message */
    RECORD_COUNTER_VALUE = 37, /* counter (a name), VALUE_INT or VALUE_DOUBLE, the value (finite),
                                  attributes, of which time and category matter. One series with
                                  RECORD_COUNTER of the same name */
    RECORD_FIBER = 38,         /* fiber, name, group (a name, or 0). From here the stream's zones,
                                  and records about them, are that fiber's: one stack of zones per
                                  source and fiber, whichever thread runs it. Fiber 0 returns to
                                  the thread's own, which stayed open. The last name holds. May
                                  repeat the current fiber. Entering a fiber that another thread
                                  is in takes it from that thread, and is LOSS_BAD_ARGUMENT */
    RECORD_LOCK = 39,   /* enum lock_action, lock (never reused), its name now, site (or 0) */
    RECORD_MEMORY = 40, /* enum memory_action, pool (a name), address, size */

    /* Data about any thread of the source's host. "when" is ns of CLOCK_MONOTONIC, and need not
     * rise. A core is an int, and -1 if unknown. */
    RECORD_SAMPLE =
        41, /* when, pid, tid, core, kind (a name, such as "cpu" or "cache misses"), unit
               of the weight (a name, or 0), weight, frame count (to STACK_MAX_DEPTH),
               and per frame, innermost first: function, module, file (names, or 0),
               line, address (or 0). A hardware sample has one frame with an address */
    RECORD_SWITCH = 42, /* when, core, pid and tid that left the core, enum task_state of that
                           thread, pid and tid that got it. A tid of 0: idle or unknown */
    RECORD_WAKEUP = 43, /* when, core, pid and tid of the waker (0: unknown), pid and tid of the
                           thread that became runnable */
    RECORD_LOAD = 44,   /* when, core (-1: all), double busy share from 0 to 1, since the last */
    RECORD_POWER = 45,  /* when, domain (a name), double watts, since the last */

    /* A note whose block has source 0. The last for a source holds. */
    RECORD_SHIFT = 46, /* fixed source, int ns to add to its times, their uncertainty in ns */

    /* In STREAM_THREAD. */
    RECORD_THREAD_TIME = 47, /* ns that the thread has run, how often it has slept, and how often
                                it was preempted: each in all its life; then, optional, ns that
                                the whole process has run, or 0 */

    /* In STREAM_QUEUE, of a queue that holds commands back until it is flushed, as OpenGL's do. */
    RECORD_QUEUE_FLUSH = 48, /* no fields: a call began that hands all earlier submits to the GPU */

    /* A note whose block has source 0. The last for a source holds. The source was cut by a filter,
     * which a reader applies again. Times are ns of the source's CLOCK_MONOTONIC. In any other
     * stream it has no fields, and stands where records were left out. */
    RECORD_CUT = 49, /* fixed source, int from, int to (the least and the greatest number: no
                        bound), int start and int end of the whole trace, the pid that was chosen
                        (or 0), size and bytes of the pattern, the same of the series, a count, and
                        that many of enum loss_cause and what the process lost to it in the whole
                        trace, which replace what the cut shows */

    /* In STREAM_QUEUE. The last holds: if the stream ends there, so many never finished. */
    RECORD_QUEUE_UNWRITTEN = 50, /* how many zones were enqueued whose submits are yet to come */
};

#define TEXT_MAX_SIZE                                                                          \
    65536u                 /* of one string in a record; longer ones are cut, which is counted \
                            */
#define ATTRIBUTES_MAX 64u /* that a program gives in one record; the recorder may add three */
#define STACK_MAX_DEPTH 256u

/* An attribute is its type, a size, and `size` bytes of fields. Readers skip unknown types. A later
 * one replaces an earlier of its type, except that arguments (of different keys) and flows add up.
 * "bytes" are the rest of the attribute: text that is defined nowhere, UTF-8 or not.
 * A colour is 0xRRGGBB + 1 in every record, and 0 is none. */
enum attribute_type {
    ATTRIBUTE_ARGUMENT = 0,  /* key (a name), enum value_type, the value. A double may be NaN */
    ATTRIBUTE_NAME = 1,      /* bytes, to NAME_MAX_SIZE: replaces the site's name */
    ATTRIBUTE_TEXT = 2,      /* bytes */
    ATTRIBUTE_COLOR = 3,     /* colour */
    ATTRIBUTE_CATEGORY = 4,  /* name */
    ATTRIBUTE_FLOW = 5,      /* id: an arrow leads here from the source's last event with that id */
    ATTRIBUTE_FLOW_END = 6,  /* id: the same, and none leads on; the id may then start a new flow */
    ATTRIBUTE_TRACK = 7,     /* track (not 0) */
    ATTRIBUTE_TIME = 8,      /* ns of CLOCK_MONOTONIC: the event's time, in place of the record's,
                                which still gives its order */
    ATTRIBUTE_CORE = 9,      /* core, at the begin or the instant */
    ATTRIBUTE_END_CORE = 10, /* core, at the end */
    ATTRIBUTE_STACK = 11,    /* return addresses to the attribute's end, innermost first, to
                                STACK_MAX_DEPTH: see RECORD_MODULE */
};

/* A thread waits from its WAIT to its next OBTAIN or GIVE_UP of that lock, and holds it from an
 * OBTAIN, which needs no WAIT, to a RELEASE. An OBTAIN by a holder is recursion: the hold lasts
 * until as many RELEASEs. A thread waited for those that held the lock during its wait. */
enum lock_action {
    LOCK_WAIT = 0,
    LOCK_WAIT_SHARED = 1,
    LOCK_OBTAIN = 2,
    LOCK_OBTAIN_SHARED = 3,
    LOCK_GIVE_UP = 4,
    LOCK_RELEASE = 5, /* by a thread that is no holder: of the only holder's hold if that is
                         exclusive (a fiber moved), else LOSS_UNMATCHED_RELEASE */
    LOCK_DESTROY = 6, /* what is still open ends here, unfinished */
    LOCK_MARK = 7,    /* the site is where the thread's hold, or else its wait, is in the source */
    LOCK_RENAME = 8,
};

/* A pool's bytes in use are the sum of its live allocations. */
enum memory_action {
    MEMORY_ALLOC = 0, /* of a live address: replaces that allocation, and is LOSS_BAD_ARGUMENT */
    MEMORY_FREE = 1,  /* size is 0 if not given; the allocation's own size counts. Of an address
                         that is not live in the pool: LOSS_UNKNOWN_FREE, and nothing changes */
    MEMORY_KEPT = 2,  /* a reallocation failed: undoes the thread's last free in that pool, if that
                         was of this address */
};

enum task_state {
    TASK_UNKNOWN = 0,
    TASK_RUNNABLE = 1, /* it was preempted */
    TASK_SLEEPING = 2,
    TASK_BLOCKED = 3, /* uninterruptibly, as for a disk */
    TASK_EXITED = 4,
};

enum value_type {
    VALUE_UINT = 0,
    VALUE_INT = 1,
    VALUE_DOUBLE = 2,
    VALUE_NAME = 3,    /* uint: a name */
    VALUE_BOOL = 4,    /* uint: 0 or 1 */
    VALUE_POINTER = 5, /* uint */
    VALUE_TEXT = 6,    /* bytes; only in an attribute */
};

enum gpu_api {
    GPU_API_VULKAN = 0,
    GPU_API_OPENGL = 1,
    GPU_API_OPENCL = 2,
    GPU_API_CUSTOM = 3, /* the program gave the times; the queue's driver names the API */
};

#endif
