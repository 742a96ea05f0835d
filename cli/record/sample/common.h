/* For cli/doctor, until that uses os/command/. */
#include "os/clocks.h"
#include "os/command/files.h"
#include <time.h>
#define kernel_text os_text_read
#define clock_ns(clock) ((uint64_t)os_monotonic_ns())
