/* Running a program on one of Mesa's OpenGL drivers, and what must hold for any trace of it. */
#ifndef TESTS_OPENGL_DRIVERS_H
#define TESTS_OPENGL_DRIVERS_H

#include "tests/support/command.h"
#include "tests/support/timeline.h"

enum gl_driver { ON_LLVMPIPE, ON_ZINK };

void command_use_gl_driver(struct command *command, enum gl_driver driver);
/* Last, since a sanitizer's runtime must be first. `library` is a path in the build. */
void command_preload_last(struct command *command, const char *library);
void command_preload_gl_layer(struct command *command);
/* Gives it the layer as `record` does, and leaves recording to the caller. */
void command_use_gl_relays(struct command *command);

/* Each runs forwards, and starts no earlier than its first stamp was issued. */
void assert_gl_zones_are_sound(const struct timeline *timeline);

#endif
