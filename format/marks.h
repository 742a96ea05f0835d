/* Marks: what a GPU submit contains, in the order of execution. Numbers are part of the format.
 *
 * A mark is three bytes (op | stamp << 2 | MARK_APPROXIMATE, scope, size), then `size` bytes of
 * fields, led by a uint loss cause if the stamp is STAMP_LOST. A mark names no query: those with
 * STAMP_OWN take the submit's results in order. So the marks of two command buffers are joined by
 * putting one after the other. */
#ifndef GPUZONE_FORMAT_MARKS_H
#define GPUZONE_FORMAT_MARKS_H

#define MARK_HEADER_SIZE 3u
#define MARK_OP_MASK 3u
#define MARK_STAMP_SHIFT 2u
#define MARK_STAMP_MASK 7u
#define MARK_APPROXIMATE 0x20u /* the edge was moved to a legal place, or may miss work */

enum mark_op {
    /* name (0: the scope's usual one), site (or 0), recording tid, fixed recording time in ticks,
     * argument count, and for each argument: key (a name), uint value. A recording tid of 0 means
     * "as the submit", and the time is then unused. */
    MARK_BEGIN = 0,
    /* Ends the queue's innermost open zone of the same scope, from whichever submit. */
    MARK_END = 1,
    /* key (a name, or 0). Takes a stamp for its neighbours to share. With a key, the stamp's time
     * on the host clock becomes an argument of the scope's innermost open zone. */
    MARK_STAMP = 2,
    /* key (a name). With STAMP_OWN, adds the submit's next value (not a stamp) to that argument of
     * the scope's innermost open zone. With STAMP_LOST the zone keeps its times and drops all such
     * arguments, since they would be partial sums, and one loss is counted for the zone. */
    MARK_VALUE = 3,
};

/* Where a mark's time comes from. Neighbours are sought across submits. */
enum mark_stamp {
    STAMP_OWN = 0,      /* the submit's next stamp */
    STAMP_PREVIOUS = 1, /* the last stamp taken; the next, for an end whose begin awaits that */
    STAMP_NEXT = 2,     /* the next stamp to be taken */
    STAMP_LOST = 3,     /* none: the zone is one loss, with the cause of its first lost edge */
    STAMP_HIDDEN = 4,   /* a begin that was filtered out on request: no zone, and no loss */
};

/* Begins and ends pair within a scope. Zones of different scopes need not nest. */
enum mark_scope {
    SCOPE_SUBMIT = 0,
    SCOPE_COMMAND_BUFFER = 1,
    SCOPE_PASS = 2,
    SCOPE_LABEL = 3,
    SCOPE_QUEUE_LABEL = 4, /* kind "label" too */
    SCOPE_ZONE = 5,
    SCOPE_DRAW = 6,
    SCOPE_DISPATCH = 7,
    SCOPE_TRANSFER = 8,
    SCOPE_KERNEL = 9,
    SCOPE_COUNT
};

#endif
