/* Reads a trace into lines of text, so that a test states all that it expects in one place.
 *
 *   cpu NAME START-END[ in PARENT][ unfinished][ KEY=VALUE]...[ >N]...[ <N]...
 *   KIND NAME START-END #SUBMIT[ approximate], and the same arguments and flows
 *   unfinished KIND NAME #SUBMIT       busy START-END issued TIME
 *   ran THREAD START-END for CPU_NS sleeps COUNT preemptions COUNT
 *   frame NAME NUMBER START-END        counter NAME TIME VALUE UNIT        loss PID CAUSE COUNT
 *   slice, instant and each SEVERITY: as cpu, then [ on track INDEX][ 'TEXT'][ ^FUNCTION]...
 *   hold|wait NAME START-END by THREAD[ shared][ unfinished][ for HOLDER:NS]...
 *   alloc|free|kept POOL TIME size SIZE: BYTES in COUNT        run FIBER START-END on THREAD
 *
 * >N and <N are outgoing and incoming flows, numbered as they first appear. */
#ifndef TESTS_TRACE_TRANSCRIPT_H
#define TESTS_TRACE_TRANSCRIPT_H

#include "tests/support/test.h"
#include "tests/trace/builder.h"
#include "trace/reader.h"

struct transcript {
    const char *events;
    const char *details; /* the tracks, and of each event what `events` leaves out */
    const char *warnings;
    const char *error; /* empty if the trace opened */
};

/* Also checks that a second reading gives the same. */
struct transcript transcribe(const char *path);

/* Joins two traces, or fewer, into a new one, which is compressed. */
const char *join(const char *first, const char *second);

/* Process 7, "game", which began at 100, with thread 8 and a queue. */
struct scene {
    const char *path;
    struct builder *builder;
    struct builder_source *source;
    struct builder_stream *thread;
    struct builder_stream *queue;
};

struct scene scene_begin(void);

/* Stops the process at 9000, and reads the trace. */
struct transcript scene_end(struct scene *scene);

/* The same, for a trace that must give these events and no warning. */
#define assert_scene(scene, expected)                       \
    do {                                                    \
        struct transcript scene_result = scene_end(scene);  \
        assert_string_equal(scene_result.error, "");        \
        assert_string_equal(scene_result.events, expected); \
        assert_string_equal(scene_result.warnings, "");     \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif
