/* os/command/self.h on Linux. */
#include "os/command/self.h"

#include "base/text.h"
#include "os/command/files.h"

#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <unistd.h>

/* Otherwise a file that we open could become stderr, and take our messages. The stand-ins refuse
 * writes and close on exec, so both we and a recorded program still find them closed. */
static void occupy_closed_standard_descriptors(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    os_descriptor_close(descriptor);
}

void os_command_begin(void)
{
    occupy_closed_standard_descriptors();
    setlocale(LC_CTYPE, "C.UTF-8");
}

void os_heap_share_among_threads(void)
{
    mallopt(M_ARENA_MAX, 2);
}

const char *os_variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

void os_variable_set(const char *name, const char *value)
{
    if (!value)
        unsetenv(name);
    else if (setenv(name, value, true) != 0)
        out_of_memory();
}

void os_variable_set_list(const char *name, const char *first, const char *rest)
{
    char *list = text_format("%s%s%s", first, *rest ? ":" : "", rest);
    os_variable_set(name, list);
    free(list);
}

char *const *os_variables(void)
{
    return environ;
}

char *os_executable_folder(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (path) {
        char *slash = strrchr(path, '/');
        slash[slash == path] = '\0';
    }
    return path;
}

bool os_is_smart_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && strcmp(os_variable_or("TERM", ""), "dumb") != 0;
}
