/* os/command/text.h with glibc. */
#include "os/command/text.h"

#include <fnmatch.h>
#include <string.h>
#include <wchar.h>

bool os_pattern_matches(const char *pattern, const char *text, unsigned options)
{
    const int flags = (options & OS_PATTERN_ANY_CASE ? FNM_CASEFOLD : 0) |
                      (options & OS_PATTERN_GROUPS ? FNM_EXTMATCH : 0);
    return fnmatch(pattern, text, flags) == 0;
}

int os_natural_compare(const char *one, const char *other)
{
    return strverscmp(one, other);
}

int os_character_width(uint32_t code_point)
{
    return wcwidth((wchar_t)code_point);
}
