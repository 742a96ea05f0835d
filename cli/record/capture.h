/* Pausing and resuming the recordings of a process tree, and asking their state. One thread at a
 * time for each struct capture. */
#ifndef GPUZONE_CLI_RECORD_CAPTURE_H
#define GPUZONE_CLI_RECORD_CAPTURE_H

#include "format/settings.h"

struct capture;

/* `pid` is a recorded program, or any process that started one. Under `gpuzone record` it stands
 * for that command's whole tree, also while no program is running. Never NULL. */
struct capture *capture_open(int pid);
void capture_close(struct capture *capture);

enum capture_status { CAPTURE_IS_ABSENT, CAPTURE_IS_PAUSED, CAPTURE_IS_RUNNING };

/* Running if any of the tree is; absent if nothing records, or can start to. Says nothing, and is
 * cheap enough to poll. */
enum capture_status capture_status(struct capture *capture);

/* These two return once every recorder has obeyed; after a pause, all that they had recorded is
 * written. False if any did not, which is explained with say(). */
bool capture_pause(struct capture *capture);

/* With `for_ns` above 0 it pauses by itself after so long. `detail` holds until then, or until the
 * next request; NULL is the recording's own. */
bool capture_resume(struct capture *capture, int64_t for_ns, const enum detail *detail);

/* Waits until the last capture_resume(), which had a time, is over and written; or until a later
 * request has replaced it, or the recording has ended. False as above. */
bool capture_await_end(struct capture *capture);

/* For `record` itself, and what it forks after pool_servers_start(): whether its own tree is paused
 * now. Any thread; a load and a reading of the clock. */
bool capture_of_record_is_paused(void);

#endif
