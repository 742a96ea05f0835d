/* A headless Weston of the test's own, and programs that present to it on the hardware drivers.
 * NVK and Asahi have present timing there, and Turnip has present wait. */
#ifndef TESTS_DISPLAY_COMPOSITOR_H
#define TESTS_DISPLAY_COMPOSITOR_H

#include "tests/support/command.h"
#include "tests/support/timeline.h"

/* Starts Weston on first use; it ends with the test. Call this before choosing the driver. */
void command_use_compositor(struct command *command);

/* The program in subject/, with `words` (see subject/main.c) separated by spaces. It is offered the
 * layer, and not yet told to record. Add "_linked" to the name for the one that needs no layer. */
struct command subject_command(const char *name, const char *driver, const char *words);

/* Puts altered_driver.c before NVK. */
void command_alter_nvk(struct command *command, const char *alteration);

struct subject_run {
    struct outcome outcome;
    const char *trace;
    struct timeline timeline; /* for the caller to free */
};

/* Records the command, which must end with that status. */
struct subject_run subject_record(struct command command, int status);

/* The output's lines that start with the word. */
const char *lines_of(const struct outcome *outcome, const char *word);

/* When the compositor told the subject that it showed that present, from 1, of that window, from 1.
 * 0 if it discarded the image, and -1 if it has not answered. */
int64_t seen_ns(const struct outcome *outcome, unsigned window, int64_t present);

struct display_counts {
    size_t shown, dropped, unknown;
};

/* Every display event has that source, belongs to a frame of its own, and claims nothing that the
 * compositor has contradicted. */
struct display_counts assert_compositor_agrees(const struct subject_run *run, const char *source);

#endif
