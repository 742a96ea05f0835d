/* Counts what radeonsi does beneath a program: submits to the kernel, and waits for glthread, the
 * thread on which Mesa runs a context's commands. For a program's first thread. */
#ifndef TESTS_OPENGL_METERS_H
#define TESTS_OPENGL_METERS_H

/* In the whole process, so far. They come from a thread of the driver: call glFinish() first. */
unsigned meter_submits(void);

/* Takes over the current context's debug output. Any OpenGL error then ends the program. */
void meter_attach(void);

/* Runs the statement, and counts one sync if it returns only once glthread has caught up. */
#define METERED(statement) (meter_call_begin(), (void)(statement), meter_call_end())
void meter_call_begin(void);
void meter_call_end(void);
unsigned meter_syncs(void);

#endif
