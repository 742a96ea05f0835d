/* What the libraries offer to the process that loads them, and what they ask of it. */
#include "tests/support/command.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

static const struct library {
    const char *file;
    const char *exports; /* a pattern for all of them */
} libraries[] = {
    {"libgpuzone.so", "^gpuzone_[a-z0-9_]+@@GPUZONE_"},
    {"libVkLayer_gpuzone.so", "^vkNegotiateLoaderLayerInterfaceVersion$"},
    {"libgpuzone-opengl.so", "^(e?gl[A-Z][A-Za-z0-9_]*|dlsym)$"},
    {"libgpuzone-opengl-vendor.so", "^gpuzone_private_vendor_(wrap|unwrap|command)$"},
    {"gpuzone-opengl-relay.so", "^(__(egl|glx)_Main|gpuzone_private_relay|gl[A-Z][A-Za-z0-9_]*)$"},
    {"libgpuzone-opencl.so", "^cl(GetLayerInfo|InitLayer|InitLayerWithProperties|DeinitLayer)$"},
};

static const char *path_of(const char *file)
{
    return path_in_build(test_format("lib/%s", file));
}

/* What awk prints of what readelf does. */
static const char *read_elf(const char *file, const char *option, const char *awk_program)
{
    struct command command = {0};
    command_set(&command, "LC_ALL", "C");
    command_add(&command, "sh", "-c", "readelf --wide \"$1\" \"$0\" | awk \"$2\"", path_of(file),
                option, awk_program);
    return command_run_ok(&command).out;
}

static void assert_every_line_matches(const char *file, const char *lines, const char *pattern)
{
    regex_t expression;
    assert_int_equal(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB), 0);
    assert_true(*lines);
    for (char *rest = test_keep(strdup(lines)), *line; (line = strtok_r(rest, "\n", &rest));) {
        if (regexec(&expression, line, 0, NULL, 0) != 0)
            test_fail("%s: \"%s\" does not match %s", file, line, pattern);
    }
    regfree(&expression);
}

/* The layer of an API that was left out is not. */
static bool is_built(const struct library *library)
{
    return library == libraries || file_exists(path_of(library->file));
}

#define DEFINED_NAMES "$5 != \"LOCAL\" && $7 ~ /^[0-9]+$/ { print $8 }"

static void the_exports_are_those_on_the_list(void **state)
{
    (void)state;
    struct outcome outcome =
        run_program("sh", "-c", "\"$0/exports.sh\" \"$1\" | diff \"$0/exports.txt\" -",
                    path_in_source("tests/abi"), path_of("libgpuzone.so"));
    assert_status(&outcome, 0);
}

static void no_library_exports_an_internal_name(void **state)
{
    (void)state;
    for (const struct library *library = libraries; library < libraries + COUNT_OF(libraries);
         library++) {
        if (!is_built(library))
            continue;
        assert_every_line_matches(
            library->file, read_elf(library->file, "--dyn-syms", DEFINED_NAMES), library->exports);
    }
    /* The rest are the compiler's own, of which a linker keeps one copy. */
    assert_every_line_matches("libgpuzone.a", read_elf("libgpuzone.a", "--syms", DEFINED_NAMES),
                              "^(gpuzone_|__x86\\.get_pc_thunk|DW\\.ref\\.)");
}

static void the_soname_stays_and_the_library_is_never_unloaded(void **state)
{
    (void)state;
    const char *dynamic = read_elf("libgpuzone.so", "--dynamic", "1");
    assert_contains(dynamic, "Library soname: [libgpuzone.so.0]");
    assert_contains(dynamic, "NODELETE");
}

static void the_libraries_need_only_libc(void **state)
{
    (void)state;
    for (const struct library *library = libraries; library < libraries + COUNT_OF(libraries);
         library++) {
        if (!is_built(library))
            continue;
        assert_every_line_matches(library->file,
                                  read_elf(library->file, "--dynamic", "/NEEDED/ { print $NF }"),
                                  "^\\[(libc\\.so\\.6|ld-linux.*|libgpuzone\\.so\\.0)]$");
    }
}

/* Either would change the protection of the whole process. */
static void no_library_needs_an_executable_stack_or_patched_code(void **state)
{
    (void)state;
    for (const struct library *library = libraries; library < libraries + COUNT_OF(libraries);
         library++) {
        if (!is_built(library))
            continue;
        assert_string_equal(read_elf(library->file, "--segments", "/GNU_STACK/ { print $7 }"),
                            "RW\n");
        assert_lacks(read_elf(library->file, "--dynamic", "1"), "TEXTREL");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exports_are_those_on_the_list),
        cmocka_unit_test(no_library_exports_an_internal_name),
        cmocka_unit_test(the_soname_stays_and_the_library_is_never_unloaded),
        cmocka_unit_test(the_libraries_need_only_libc),
        cmocka_unit_test(no_library_needs_an_executable_stack_or_patched_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
