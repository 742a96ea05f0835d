/* viewer_trace KIND PATH: writes one of the traces of tests/report/traces.h, for the page's tests.
 */
#include "tests/cli/files.h"
#include "tests/report/traces.h"

#include <stdio.h>
#include <string.h>

#define NAMED(kind) [kind] = #kind

static const char *const kind_names[TRACE_KIND_COUNT] = {
    NAMED(GAME),        NAMED(SLOWER_GAME),  NAMED(CRASHED_GAME), NAMED(HUNG_GAME),
    NAMED(WORDY_GAME),  NAMED(COMPUTE),      NAMED(CPU_ONLY),     NAMED(EMPTY),
    NAMED(HOSTILE),     NAMED(LONG_RUN),     NAMED(HUGE_RUN),     NAMED(LONG_NAMES),
    NAMED(MANY_NAMES),  NAMED(DEEP_THREADS), NAMED(MANY_FIBERS),  NAMED(TWO_SCENES),
    NAMED(SHADED_GAME), NAMED(BLUR),         NAMED(EDITED_BLUR),
};

int main(int count, char **arguments)
{
    for (enum trace_kind kind = 0; count == 3 && kind < TRACE_KIND_COUNT; kind++) {
        if (!kind_names[kind] || strcmp(kind_names[kind], arguments[1]) != 0)
            continue;
        size_t size;
        const char *bytes = file_read(trace_of(kind), &size);
        file_write(arguments[2], bytes, size);
        return 0;
    }
    fputs("usage: viewer_trace KIND PATH\n", stderr);
    return 2;
}
