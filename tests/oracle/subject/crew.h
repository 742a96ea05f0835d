/* The program's other threads: workers, which each frame waits for, and those that no frame does.
 */
#ifndef TESTS_ORACLE_SUBJECT_CREW_H
#define TESTS_ORACLE_SUBJECT_CREW_H

#include <stdint.h>

/* background_rounds is the size of a job on the background queue. */
void crew_start(uint32_t background_rounds);
void crew_stop(void);

/* Has each worker do the frame's job, and waits for them all. */
void crew_run_jobs(unsigned frame);

#endif
