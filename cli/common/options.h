/* Parses a command's arguments and variables by its table. */
#ifndef GPUZONE_CLI_COMMON_OPTIONS_H
#define GPUZONE_CLI_COMMON_OPTIONS_H

#include "cli/common/command.h"
#include "format/apis.h"
#include "format/settings.h"

enum options_result { OPTIONS_PARSED, OPTIONS_WANT_HELP, OPTIONS_WANT_VERSION, OPTIONS_REFUSED };

/* argv[0] is the command's name. A refusal has been explained on stderr. */
enum options_result options_parse(const struct command *command, int argc, char **argv,
                                  struct invocation *invocation);

/* For an option's `accepts`: whether the parser of format/settings.h takes the text. */
#define ACCEPTS(name, type, parse)            \
    static inline bool name(const char *text) \
    {                                         \
        type value;                           \
        return parse(text, &value);           \
    }

ACCEPTS(is_detail, enum detail, detail_parse)
ACCEPTS(is_frame_range, struct frame_range, frame_range_parse)
ACCEPTS(is_switch, bool, switch_parse)
ACCEPTS(is_api_set, unsigned, api_set_parse)
ACCEPTS(is_size, uint64_t, size_parse)
ACCEPTS(is_keep, struct keep, keep_parse)
ACCEPTS(is_time, int64_t, time_parse)
ACCEPTS(is_duration, int64_t, duration_parse)
ACCEPTS(is_count, uint64_t, count_parse)
ACCEPTS(is_sample_rate, unsigned, sample_rate_parse)

#endif
