/* Writes SHADED_GAME of traces.h as JSON Lines, and returns its path. */
#ifndef TESTS_REPORT_SHADED_GAME_H
#define TESTS_REPORT_SHADED_GAME_H

const char *shaded_game_write(const char *shader_name);

#endif
