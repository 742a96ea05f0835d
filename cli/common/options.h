/* Parses a command's arguments and variables by its table. */
#ifndef GPUZONE_CLI_COMMON_OPTIONS_H
#define GPUZONE_CLI_COMMON_OPTIONS_H

#include "cli/common/command.h"

enum options_result { OPTIONS_PARSED, OPTIONS_WANT_HELP, OPTIONS_WANT_VERSION, OPTIONS_REFUSED };

/* argv[0] is the command's name. A refusal has been explained on stderr. */
enum options_result options_parse(const struct command *command, int argc, char **argv,
                                  struct invocation *invocation);

/* For an option's `accepts`: whether the parser of format/settings.h takes the text. */
bool is_api_set(const char *text);
bool is_count(const char *text);
bool is_detail(const char *text);
bool is_duration(const char *text);
bool is_frame_range(const char *text);
bool is_keep(const char *text);
bool is_sample_rate(const char *text);
bool is_size(const char *text);
bool is_switch(const char *text);
bool is_time(const char *text);

#endif
