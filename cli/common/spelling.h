/* Finds the word that the user probably meant. */
#ifndef GPUZONE_CLI_COMMON_SPELLING_H
#define GPUZONE_CLI_COMMON_SPELLING_H

#include <stddef.h>

/* Starts with only `typed` set. `best` stays NULL while nothing resembles it. */
struct guess {
    const char *typed;
    const char *best;
    int distance;
};

void guess_consider(struct guess *guess, const char *word);

/* For an entry "NAME=value" that variable_is_mistyped(): the variable meant, less its prefix; or
 * NULL. */
const char *guess_variable(const char *entry);

#endif
