/* Calls and lookups end where they would without the preloaded layer, however libraries are loaded.
 * The child links no OpenGL, and takes its steps from its arguments. */
#include "tests/opengl/drivers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ONE path_in_build("tests/lib/gl_one/libtest_gl_one.so")
#define TWO path_in_build("tests/lib/gl_two/libtest_gl_two.so")
#define WRAPPER path_in_build("tests/lib/libtest_gl_wrapper.so")
#define PLUG_IN path_in_build("tests/lib/libtest_gl_plug_in.so")
#define BARE_PLUG_IN path_in_build("tests/lib/libtest_gl_bare_plug_in.so")
#define LAYERED_PLUG_IN path_in_build("tests/lib/libtest_gl_layered_plug_in.so")

static void *opened(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        abort();
    return library;
}

static void *scope_of(const char *name)
{
    if (strcmp(name, "default") == 0)
        return RTLD_DEFAULT;
    if (strcmp(name, "next") == 0)
        return RTLD_NEXT;
    return opened(strcmp(name, "program") == 0 ? NULL : name);
}

static void step(const char *verb, const char *object)
{
    void *scope = scope_of(object);
    if (strncmp(verb, "plug_in_", strlen("plug_in_")) == 0) {
        ((void (*)(void))dlsym(scope, verb))();
    } else if (strcmp(verb, "clear") == 0) {
        ((void (*)(unsigned))dlsym(scope, "glClear"))(2);
    } else if (strcmp(verb, "open") != 0) {
        Dl_info owner;
        const void *found = dlsym(scope, verb);
        if (!found == !dlerror())
            abort();
        puts(found && dladdr(found, &owner) ? strrchr(owner.dli_fname, '/') + 1 : "none");
    }
}

/* What is preloaded below the layer is, to the dynamic loader, as good as linked. */
static struct outcome run(const char *above, const char *below, const char *const *words)
{
    struct command command = {0};
    command_add_list(&command, words);
    command_set(&command, "LD_PRELOAD",
                test_format("%s:%s:%s", above, path_in_build("lib/libgpuzone-opengl.so"), below));
    command_host_foreign_program(&command);
    /* The two stand-ins define one variable. */
    command_prepend(&command, "ASAN_OPTIONS", "detect_odr_violation=0");
    return command_run_ok(&command);
}

#define RUN(above, below, ...) \
    run(above, below, (const char *[]){path_of_self(), __VA_ARGS__, NULL})

static void plug_in_reaches_the_library_that_it_links(void **state)
{
    (void)state;
    assert_string_equal(RUN("", "", "plug_in_draw", PLUG_IN).out, "one 1\n");
    assert_string_equal(RUN("", "", "open", TWO, "plug_in_draw", PLUG_IN).out, "one 1\n");
}

static void function_is_found_in_any_library_but_a_wrapper_above(void **state)
{
    (void)state;
    assert_string_equal(RUN("", "", "open", TWO, "plug_in_draw", BARE_PLUG_IN).out, "two 1\n");
    assert_string_equal(RUN(WRAPPER, "", "plug_in_draw", PLUG_IN).out, "wrapper\none 1\n");
}

static void function_that_no_library_has_is_reported_once(void **state)
{
    (void)state;
    struct outcome outcome = RUN("", "", "plug_in_draw", BARE_PLUG_IN, "plug_in_draw", BARE_PLUG_IN,
                                 "open", ONE, "plug_in_draw", BARE_PLUG_IN);
    assert_int_equal(count_occurrences(outcome.err, "no loaded library has glClear"), 1);
    assert_string_equal(outcome.out, "one 1\n");
}

static void wrapper_above_is_called_once(void **state)
{
    (void)state;
    const char *const scopes[] = {"default", "next", "program", WRAPPER};
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        assert_string_equal(RUN(WRAPPER, ONE, "clear", scopes[i], "plug_in_draw", PLUG_IN).out,
                            "wrapper\none 2\nwrapper\none 1\n");
}

static void second_implementation_keeps_its_own_calls(void **state)
{
    (void)state;
    const char *const links[] = {ONE, ""};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_string_equal(RUN("", links[i], "plug_in_draw", PLUG_IN, "clear", TWO).out,
                            "one 1\ntwo 2\n");
    assert_string_equal(RUN("", ONE, "clear", TWO, "plug_in_draw", PLUG_IN).out, "two 2\none 1\n");
}

static void first_implementation_is_hooked(void **state)
{
    (void)state;
    const char *const expected = "libgpuzone-opengl.so\nlibtest_gl_two.so\n";
    assert_string_equal(RUN("", "", "glClear", ONE, "glClear", TWO).out, expected);
    assert_string_equal(RUN("", WRAPPER, "glClear", ONE, "glClear", TWO).out, expected);
    assert_string_equal(RUN("", ONE, "glClear", ONE, "glClear", TWO).out, expected);
}

/* The implementation is then ahead of the layer, and yet no wrapper. */
static void layer_may_come_late_with_a_plug_in(void **state)
{
    (void)state;
    struct outcome outcome =
        run_program(path_of_self(), "open", ONE, "plug_in_finish", LAYERED_PLUG_IN);
    assert_status(&outcome, 0);
    assert_string_equal(outcome.out, "one finishes\n");
}

static void variable_is_not_taken_for_a_function(void **state)
{
    (void)state;
    assert_string_equal(RUN("", "", "glFlush", ONE).out, "libtest_gl_one.so\n");
}

static void lookups_do_not_see_what_is_out_of_their_scope(void **state)
{
    (void)state;
    const char *const scopes[] = {"default", "next", "program"};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        assert_string_equal(
            RUN("", "", "glClear", scopes[i], "open", "libGLESv2.so.2", "glClear", scopes[i]).out,
            "none\nnone\n");
        assert_string_equal(RUN("", ONE, "glClear", scopes[i]).out, "libgpuzone-opengl.so\n");
    }
    assert_string_equal(RUN("", "", "plug_in_look", BARE_PLUG_IN, "plug_in_look", PLUG_IN).out,
                        "plug-in sees 0\nplug-in sees 1\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plug_in_reaches_the_library_that_it_links),
        cmocka_unit_test(function_is_found_in_any_library_but_a_wrapper_above),
        cmocka_unit_test(function_that_no_library_has_is_reported_once),
        cmocka_unit_test(wrapper_above_is_called_once),
        cmocka_unit_test(second_implementation_keeps_its_own_calls),
        cmocka_unit_test(first_implementation_is_hooked),
        cmocka_unit_test(layer_may_come_late_with_a_plug_in),
        cmocka_unit_test(variable_is_not_taken_for_a_function),
        cmocka_unit_test(lookups_do_not_see_what_is_out_of_their_scope),
    };
    for (int i = 1; i + 1 < argc; i += 2)
        step(argv[i], argv[i + 1]);
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
