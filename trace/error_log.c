/* Formats warnings and failures. */
#include "trace/error_log.h"

#include "trace/limits.h"

#include <stdarg.h>
#include <stdio.h>

void error_log_warn(struct error_log *errors, const char *format, ...)
{
    if (!errors->warn || errors->failed || errors->warnings > MAX_WARNINGS)
        return;
    char message[256] = "further warnings are left out";
    if (errors->warnings++ < MAX_WARNINGS) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
    }
    errors->warn(errors->warn_context, message);
}

void error_log_fail(struct error_log *errors, const char *format, ...)
{
    if (errors->failed)
        return;
    errors->failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(errors->error.message, sizeof errors->error.message, format, arguments);
    va_end(arguments);
}
