/* What is done with text, and differs between C libraries. Text is UTF-8. */
#ifndef GPUZONE_OS_COMMAND_TEXT_H
#define GPUZONE_OS_COMMAND_TEXT_H

#include <stdbool.h>
#include <stdint.h>

enum os_pattern_option {
    OS_PATTERN_ANY_CASE = 1,
    OS_PATTERN_GROUPS = 2, /* as in @(one|other) */
};

/* A shell's pattern, in which * matches a slash too. `options` is 0, or a sum of those above. */
bool os_pattern_matches(const char *pattern, const char *text, unsigned options);

/* As strcmp(), but "queue 9" comes before "queue 10". */
int os_natural_compare(const char *one, const char *other);

/* How many columns of a terminal the character takes; -1 if it is not printable. */
int os_character_width(uint32_t code_point);

#endif
