/* The session's side of the engines' hooks, which cpu/session.h describes. */
#ifndef GPUZONE_CPU_HOOKS_H
#define GPUZONE_CPU_HOOKS_H

/* For a stop, before hooks_hand_in(). A snapshot does without. */
void hooks_await_work(void);

void hooks_hand_in(void);

/* Has an effect only on the process's first thread. */
void hooks_watch_exit(void);

#endif
