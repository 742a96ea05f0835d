/* What --help prints. The manual page and the completion are made from that, so its layout is an
 * interface: see cli/manual. */
#ifndef GPUZONE_CLI_COMMON_HELP_H
#define GPUZONE_CLI_COMMON_HELP_H

#include "cli/common/command.h"

#include <stdio.h>

void help_print_overview(FILE *stream, const struct command *const *commands, size_t count);
void help_print_command(const struct command *command);

#endif
