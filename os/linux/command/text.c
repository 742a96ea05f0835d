/* os/command/text.h with glibc. */
#include "os/command/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static bool is_special(char character)
{
    return character == '*' || character == '?' || character == '[' || character == '\\';
}

/* In a UTF-8 locale fnmatch() first widens both texts, which takes far longer than matching. So it
 * is spared those that differ at the start, and is given ASCII as bytes. */
bool os_pattern_matches(const char *pattern, const char *text, unsigned options)
{
    for (size_t i = 0; !options && pattern[i] && !is_special(pattern[i]); i++) {
        if (pattern[i] != text[i])
            return false;
    }
    const int flags = (options & OS_PATTERN_ANY_CASE ? FNM_CASEFOLD : 0) |
                      (options & OS_PATTERN_GROUPS ? FNM_EXTMATCH : 0);
    const locale_t bytes =
        is_ascii(pattern) && is_ascii(text) ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    const locale_t before = uselocale(bytes);
    const bool matches = fnmatch(pattern, text, flags) == 0;
    uselocale(before);
    if (bytes)
        freelocale(bytes);
    return matches;
}

int os_natural_compare(const char *one, const char *other)
{
    return strverscmp(one, other);
}

int os_character_width(uint32_t code_point)
{
    return wcwidth((wchar_t)code_point);
}
