/* Runs programs, several at once, and ends those that hang. */
#ifndef TESTS_HARDWARE_STEPS_H
#define TESTS_HARDWARE_STEPS_H

#include <stdbool.h>
#include <sys/types.h>

struct step {
    const char *name;
    const char *arguments[4];

    /* Once it has ended. */
    int status;          /* as a shell gives it */
    const char *stopped; /* NULL, or why it was not allowed to finish */
    char *output;
    double took_s;

    /* While it runs. */
    pid_t pid;
    const char *output_path;
    off_t output_size;
    double start_s;
    double last_output_s;
};

/* A step that prints nothing for this long is ended. From now on SIGINT, SIGTERM and SIGHUP end the
 * running steps, and keep others from starting. */
void steps_prepare(double silence_limit_s);
bool steps_were_interrupted(void);

/* Calls `report`, unless it is NULL, as each one ends. */
void steps_run(struct step *steps, size_t count, size_t at_once, void (*report)(struct step *step));

#endif
