/* How the reader tells its caller of failures and warnings. */
#ifndef GPUZONE_TRACE_ERROR_H
#define GPUZONE_TRACE_ERROR_H

/* One line that names the cause, without the file's name and without a newline. */
struct trace_error {
    char message[256];
};

/* Told once of each oddity that leaves the trace usable: damage, a missing pool, no clean stop. */
typedef void trace_warning_fn(void *context, const char *message);

#endif
