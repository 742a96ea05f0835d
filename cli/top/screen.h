/* `top` on a terminal. */
#ifndef GPUZONE_CLI_TOP_SCREEN_H
#define GPUZONE_CLI_TOP_SCREEN_H

#include "cli/input/recording.h"

/* Until the user quits. A failure has been explained on stderr. */
bool top_show_screen(struct open_recording *recording);

#endif
