/* os/command/stop_requests.h on Linux. */
#include "os/command/stop_requests.h"

#include "base/allocate.h"
#include "os/clocks.h"

#include <signal.h>

static sigset_t requests;

void os_stop_requests_hold(void)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigemptyset(&requests);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&requests, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &requests, NULL);
}

bool os_stop_request_await(int64_t timeout_ns)
{
    const struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S),
                                     (long)(timeout_ns % NS_PER_S)};
    return sigtimedwait(&requests, NULL, &timeout) > 0;
}
