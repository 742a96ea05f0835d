/* The patterns by which `record` knows files match as a shell's do, whichever way they take. */
#include "os/command/self.h"
#include "os/command/text.h"
#include "tests/support/test.h"

static void a_pattern_matches_characters_and_not_bytes(void **state)
{
    (void)state;
    static const struct {
        const char *pattern, *text;
        unsigned options;
        bool matches;
    } cases[] = {
        {"libGLX_*", "libGLX_mesa.so.0", 0, true},
        {"libGLX_*", "libGL", 0, false},
        {"libGL.so", "libGL.so.1", 0, false},
        {"ld[-.]*so*", "ld-linux.so.2", 0, true},
        {"a\\*", "a*", 0, true},
        {"", "a", 0, false},
        {"LIB*", "libc", OS_PATTERN_ANY_CASE, true},
        {"@(a|b)", "b", OS_PATTERN_GROUPS, true},
        {"caf?", "caf\xc3\xa9", 0, true},
    };
    os_command_begin();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (os_pattern_matches(cases[i].pattern, cases[i].text, cases[i].options) !=
            cases[i].matches)
            test_fail("%s against %s", cases[i].pattern, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_matches_characters_and_not_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
