/* What every subcommand has to have: help, a place in the manual page, the docs and the completion,
 * and manners on a terminal. The subcommands and their flags are taken from --help. */
#include "format/settings.h"
#include "tests/cli/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct words {
    const char *items[64];
    size_t count;
};

static struct words words_of(const char *script)
{
    const struct outcome outcome = run_script(path_in_source("."), script);
    assert_status(&outcome, 0);
    struct words words = {.count = 0};
    char *rest = test_keep(strdup(outcome.out));
    for (const char *word; (word = strsep(&rest, "\n")) && *word;) {
        assert_true(words.count < COUNT_OF(words.items));
        words.items[words.count++] = word;
    }
    assert_true(words.count > 0);
    return words;
}

static struct words subcommands(void)
{
    const struct words names =
        words_of("\"$0\" --help | sed -n '/^Commands:/,/^$/p' | grep -oP '^  \\K[a-z]+'");
    assert_true(names.count >= 9);
    return names;
}

static struct words flags_of(const char *name)
{
    return words_of(test_format("\"$0\" %s --help | grep -oP '^ .{5}\\K--[a-z-]+'", name));
}

/* The word is there, and is not just the start of a longer one. */
static void assert_has_word(const char *text, const char *word, const char *where)
{
    for (const char *found = text; (found = strstr(found, word)); found++) {
        if (!strspn(found + strlen(word), "abcdefghijklmnopqrstuvwxyz-_ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
            return;
    }
    test_fail("%s lacks %s", where, word);
}

static void every_subcommand_has_help_and_a_version(void **state)
{
    (void)state;
    const struct words names = subcommands();
    const char *version = run_gpuzone("--version").out;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const struct outcome help = run_gpuzone(name, "--help");
        assert_status(&help, 0);
        assert_contains(help.out, test_format("Usage: gpuzone %s ", name));
        assert_non_null(strstr(help.out, "\nExamples:\n"));
        assert_contains(strstr(help.out, "\nExamples:\n"), test_format("gpuzone %s", name));
        assert_string_equal(run_gpuzone(name, "--version").out, version);
        assert_refused(run_gpuzone(name, "--halp"), "did you mean '--help'?");
        assert_refused(run_gpuzone(test_format("%sx", name)),
                       test_format("did you mean '%s'?", name));
    }
}

static void variables_are_the_same_everywhere(void **state)
{
    (void)state;
    const char *known = "";
    for (size_t i = 0; i < COUNT_OF(variable_names); i++)
        known = test_format("%s" VARIABLE_PREFIX "%s\n", known, variable_names[i]);
#define SORTED " | LC_ALL=C sort -u"
    assert_string_equal(
        known,
        run_script(NULL,
                   "{ \"$0\" --help; \"$0\" record --help; } | grep -oE 'GPUZONE_[A-Z_]+'" SORTED)
            .out);
    assert_string_equal(known,
                        run_script(path_in_source("."),
                                   "grep -rhoP --include='*.c' '(?<=\")GPUZONE_[A-Z_]+(?=\")' "
                                   "cli cpu gpu layers" SORTED)
                            .out);
}

static void assert_mentions_everything(const char *text, const char *where)
{
    const struct words names = subcommands();
    for (size_t i = 0; i < names.count; i++) {
        assert_has_word(text, test_format("gpuzone %s", names.items[i]), where);
        const struct words flags = flags_of(names.items[i]);
        for (size_t f = 0; f < flags.count; f++)
            assert_has_word(text, flags.items[f], where);
    }
    for (size_t i = 0; i < COUNT_OF(variable_names); i++)
        assert_has_word(text, test_format(VARIABLE_PREFIX "%s", variable_names[i]), where);
    assert_has_word(text, "NO_COLOR", where);
}

static void docs_have_every_flag_and_variable(void **state)
{
    (void)state;
    assert_mentions_everything(file_read(path_in_source("docs/cli.md"), NULL), "docs/cli.md");
}

static void manual_page_has_every_flag_and_variable(void **state)
{
    (void)state;
    const char *page = path_in_build("share/man/man1/gpuzone.1");
    if (!HAS_MANUAL || run_script(NULL, "command -v man").status != 0)
        test_skip("this build has no manual page, or man is not installed");
    const struct outcome outcome =
        run_script(NULL, test_format("LC_ALL=C MANWIDTH=80 man --warnings -l '%s'", page));
    assert_string_equal(outcome.err, "");
    assert_mentions_everything(outcome.out, "the manual page");

    /* Each flag also has an entry of its own, in the chapter of its subcommand. */
    const struct words names = subcommands();
    for (size_t i = 0; i < names.count; i++) {
        const char *start = strstr(outcome.out, test_format("\n   %s\n", names.items[i]));
        const char *end = start ? strstr(start, "Examples:") : NULL;
        assert_non_null(end);
        const char *chapter = test_format("%.*s", (int)(end - start), start);
        const struct words flags = flags_of(names.items[i]);
        for (size_t f = 0; f + 1 < flags.count; f++) /* the last is --help */
            assert_has_word(chapter, flags.items[f], names.items[i]);
    }
}

#define BASH_COMPLETION "/usr/share/bash-completion/bash_completion"

/* What bash offers at the end of the line, sorted, a line each. */
static const char *completions(const char *line)
{
    if (!file_exists(BASH_COMPLETION))
        test_skip("bash-completion is not installed");
    struct command command =
        script_in(scratch_folder(),
                  "touch cube.gpuz; PATH=${0%/*}:$PATH; source " BASH_COMPLETION
                  "; source \"$1\"; compopt() { :; }; "
                  "complete -W --level game; COMP_LINE=\"gpuzone $2\"; COMP_POINT=${#COMP_LINE}; "
                  "read -ra COMP_WORDS <<< \"${COMP_LINE//=/ = }\"; [[ $2 == *' ' || ! $2 ]] && "
                  "COMP_WORDS+=(''); "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gpuzone gpuzone; printf '%s\\n' "
                  "\"${COMPREPLY[@]}\" | LC_ALL=C sort -u");
    command_add(&command, path_in_build("share/bash-completion/completions/gpuzone"), line);
    const struct outcome outcome = command_run_ok(&command);
    assert_string_equal(outcome.err, "");
    return outcome.out;
}

static void completion_offers_every_subcommand_and_flag(void **state)
{
    (void)state;
    const struct words names = subcommands();
    const char *offered_names = completions("");
    assert_int_equal(count_occurrences(offered_names, "\n"), names.count);
    for (size_t i = 0; i < names.count; i++) {
        assert_has_word(offered_names, names.items[i], "the completion");
        const char *offered = completions(test_format("%s --", names.items[i]));
        const struct words flags = flags_of(names.items[i]);
        assert_int_equal(count_occurrences(offered, "\n"), flags.count);
        for (size_t f = 0; f < flags.count; f++)
            assert_has_word(offered, flags.items[f], "the completion");
    }
}

static void completion_offers_values_files_and_the_programs_own_words(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--v", "--version\n"},
        {"help sn", "snapshot\n"},
        {"record --detail ", "draw\npass\nsubmit\n"},
        {"record --detail=d", "draw\n"},
        {"doctor --api vulkan,openc", "vulkan,opencl\n"},
        {"convert in --format j", "json\njsonl\n"},
        {"convert -o c", "cube.gpuz\n"},
        {"stats --json c", "cube.gpuz\n"},
        {"stats --top ", "\n"},
        {"record --sample -o out gpuzon", "gpuzone\n"},
        {"record --name x -- game --l", "--level\n"},
        {"record --name=x game --l", "--level\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(completions(cases[i][0]), cases[i][1]);
}

/* What the script writes to a terminal, which must be little. */
static const char *on_terminal(const char *script)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && unlockpt(terminal) == 0);
    run_script(scratch_folder(), test_format("unset NO_COLOR; export TERM=xterm; { %s; } > %s 2>&1",
                                             script, ptsname(terminal)));
    const char *text = "";
    char piece[256];
    for (ssize_t size; (size = read(terminal, piece, sizeof piece)) > 0;)
        text = test_format("%s%.*s", text, (int)size, piece);
    close(terminal);
    return text;
}

static void color_is_only_for_a_terminal_that_wants_it(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"env TMPDIR=$PWD/.. \"$0\" record -o t.gpuz sh -c 'echo junk > $GPUZONE_OUTPUT/bad.gpuz'",
         "warning:", "\033[33mwarning:\033[0m"},
        {"env GPUZONE=yes OCL_ICD_VENDORS=$PWD \"$0\" doctor --api opencl", "problem",
         "\033[1;31mproblem\033[0m"},
    };
    static const char *const plain_ways[][2] = {
        {"NO_COLOR=1", ""}, {"TERM=dumb", ""}, {"", "2>&1 | cat"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(on_terminal(test_format("NO_COLOR= %s", cases[i][0])), cases[i][2]);
        for (size_t way = 0; way < COUNT_OF(plain_ways); way++) {
            const char *text = on_terminal(
                test_format("%s %s %s", plain_ways[way][0], cases[i][0], plain_ways[way][1]));
            assert_contains(text, cases[i][1]);
            assert_lacks(text, "\033[0m");
        }
    }
}

static void dash_is_standard_output_and_input(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    const struct outcome outcome = run_script(
        folder, "set -eo pipefail; \"$0\" record -o - '" TEST_PROGRAM "' zones 7 > t.gpuz; "
                "\"$0\" merge -o - t.gpuz | "
                "\"$0\" convert - -o - --format jsonl | \"$0\" stats - --csv | grep work; "
                "\"$0\" report - -o - < t.gpuz | grep -ci '<!doctype html'");
    assert_status(&outcome, 0);
    assert_contains(outcome.out, ",7,");
    assert_contains(outcome.out, "\n1\n");
    assert_string_equal(names_in(folder), "t.gpuz\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_subcommand_has_help_and_a_version),
        cmocka_unit_test(variables_are_the_same_everywhere),
        cmocka_unit_test(docs_have_every_flag_and_variable),
        cmocka_unit_test(manual_page_has_every_flag_and_variable),
        cmocka_unit_test(completion_offers_every_subcommand_and_flag),
        cmocka_unit_test(completion_offers_values_files_and_the_programs_own_words),
        cmocka_unit_test(color_is_only_for_a_terminal_that_wants_it),
        cmocka_unit_test(dash_is_standard_output_and_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
