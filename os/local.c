/* The command's os_local. The library has its own in cpu/thread.c, which the inline path shares. */
#include "os/os.h"

__thread struct os_local os_local;
