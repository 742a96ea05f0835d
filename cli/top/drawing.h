/* Draws the picture of `top` with curses, at whatever size the terminal has. */
#ifndef GPUZONE_CLI_TOP_DRAWING_H
#define GPUZONE_CLI_TOP_DRAWING_H

#include "cli/top/picture.h"

/* Once, after curses has started. */
void drawing_prepare(void);
void picture_draw(const struct top_picture *picture);

#endif
