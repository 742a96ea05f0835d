/* The plant: how much of it each frame gets, and the doing of those kinds that the CPU does. */
#ifndef TESTS_ORACLE_SUBJECT_PLANT_H
#define TESTS_ORACLE_SUBJECT_PLANT_H

#include "tests/oracle/subject/base.h"

/* strength is 1, or more after a run in which the plant did not take. */
void plant_open(unsigned strength);
void plant_close(void);

/* 0 for a frame that has none. */
int64_t plant_ns(unsigned frame);
/* How much of that falls to a pass, or to a zone of CPU work. */
int64_t plant_part_ns(unsigned frame, unsigned part);
/* How long a frame's pass takes, less the plant. */
int64_t usual_pass_ns(unsigned pass);

/* Does the frame's cpu, sleep, lock or compile plant, if the plan gives it to that actor. */
void plant_act(enum actor actor, unsigned frame);
/* The CPU's turn of a stall, which lasts that long however much of a core it gets. */
void plant_take_turn(unsigned frame, int64_t ns);

#endif
