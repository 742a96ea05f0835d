/* The ends of displays and windows, which Xlib and XCB bring about with no call of GLX. */
#ifndef GPUZONE_LAYERS_OPENGL_X11_H
#define GPUZONE_LAYERS_OPENGL_X11_H

#include <stdbool.h>

typedef int x11_close_fn(void *display, void *codes);

/* Has Xlib call `on_close` when the display is closed, while its contexts can still be used. That
 * must call x11_forget_display(). */
void x11_watch_display(void *display, x11_close_fn *on_close);
void x11_forget_display(void *display);

/* Before a swap. If the window is new, watches its display, and tells the engine which earlier
 * windows are gone. */
void x11_watch_window(void *display, unsigned long window, x11_close_fn *on_close);

/* False if another thread cannot get at the display within a second, as when the caller has locked
 * it. Xlib has no way to ask. */
bool x11_is_open_to_threads(void *display);

#endif
