/* What every part of the subject uses: the plan, clocks, threads and zones. */
#ifndef TESTS_ORACLE_SUBJECT_BASE_H
#define TESTS_ORACLE_SUBJECT_BASE_H

#include "tests/oracle/plan.h"

#include <pthread.h>
#include <semaphore.h>

#define MS ((int64_t)1000000)

/* Set before any thread starts. */
extern struct plan plan;

#define NEED(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *condition, const char *file, int line);

/* CLOCK_MONOTONIC, which is also a trace's time. */
int64_t now_ns(void);
void sleep_until(int64_t ns);
void sleep_for(int64_t ns);
/* Until the thread has had that much of a core. */
void work_for(int64_t ns);
/* Of the calling thread. */
int64_t cpu_time_ns(void);

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);
void take(sem_t *semaphore);

/* Nothing, if the plan has no zones. */
void zone_begin(const char *name);
void zone_end(void);

#endif
