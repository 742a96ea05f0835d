/* Lines on stderr, written past stdio so that the program's buffers and locks are untouched. */
#include "cpu/notice.h"

#include "os/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void notice(const char *format, ...)
{
    char line[1024] = "gpuzone: ";
    size_t size = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + size, sizeof line - size, format, arguments);
    va_end(arguments);
    for (; line[size]; size++) {
        if ((unsigned char)line[size] < ' ' || line[size] == 0x7f)
            line[size] = '?';
    }
    line[size++] = '\n';
    os_write_stderr(line, size);
}
