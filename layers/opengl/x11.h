/* The ends of displays and windows, which Xlib and XCB bring about with no call of GLX. */
#ifndef GPUZONE_LAYERS_OPENGL_X11_H
#define GPUZONE_LAYERS_OPENGL_X11_H

#include <stdbool.h>

/* Has the engine told when the display is closed, while its contexts can still be used. */
void x11_watch_display(void *display);

/* Before a swap. If the window is new, tells the engine which earlier ones are gone. */
void x11_watch_window(void *display, unsigned long window);

/* False if another thread cannot get at the display within a second, as when the caller has locked
 * it. Xlib has no way to ask. */
bool x11_is_open_to_threads(void *display);

#endif
