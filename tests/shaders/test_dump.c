/* gpuzone shaders --dump: the right bytes, in the folder and nowhere else. */
#include "tests/shaders/scene.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLUR "b1b1b1b1b1b1"
#define SKY "5c5c5c5c5c5c"
#define BLUR_FILE "blur_comp-" BLUR ".comp.spv"
#define SKY_FILE "night_sky-" SKY ".frag.glsl"

static const uint8_t spirv[] = {3, 2, 0x23, 7, 0, 0, 1, 0, '\r', '\n', 0xff, 0};

static const char *game(bool has_code)
{
    struct shader_scene scene = {0};
    scene_begin(&scene);
    const char *blur = SHADER(&scene, BLUR, .hint = "blur.comp");
    SHADER(&scene, SKY, "night sky", .stages = "fragment");
    if (has_code) {
        scene_add_code(&scene, BLUR, "compute", "spirv", spirv, sizeof spirv);
        scene_add_code(&scene, BLUR, "Compute Shader", "Assembly", "s_endpgm", 8);
        scene_add_code(&scene, SKY, "fragment", "glsl", "void main() {}", 14);
    }
    ZONE(&scene, PASS, "background", 0, 10, SKY, .shader_count = 1);
    ZONE(&scene, DISPATCH, blur, 10, 90, BLUR);
    scene_end_frame(&scene);
    return scene_end(&scene);
}

static const char *in(const char *folder, const char *name)
{
    return test_format("%s/%s", folder, name);
}

static void code_is_written_byte_for_byte_under_the_rows_names(void **state)
{
    (void)state;
    const char *folder = scratch_path("new/code");
    const struct outcome outcome = run_gpuzone("shaders", game(true), "--dump", folder);
    assert_status(&outcome, 0);
    assert_string_equal(names_in(folder),
                        "blur_comp-" BLUR ".Compute_Shader.Assembly.txt\n" BLUR_FILE "\n" SKY_FILE
                        "\n");
    size_t size;
    const char *bytes = file_read(in(folder, BLUR_FILE), &size);
    assert_int_equal(size, sizeof spirv);
    assert_memory_equal(bytes, spirv, size);
    assert_string_equal(file_read(in(folder, SKY_FILE), NULL), "void main() {}");
    assert_contains(outcome.out, test_format("  code            %s\n", in(folder, BLUR_FILE)));
}

static void a_zones_name_leads_to_its_code_alone(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    const struct outcome outcome =
        run_gpuzone("shaders", game(true), "--name=background", "--dump", folder, "--json");
    assert_string_equal(names_in(folder), SKY_FILE "\n");
    assert_string_equal(rows_in(outcome, "code", "id part format size file"),
                        test_format(SKY "|fragment|glsl|14|%s\n", in(folder, SKY_FILE)));
}

static void no_name_escapes_the_folder_or_takes_anothers_file(void **state)
{
    (void)state;
    const char *hostile[] = {"../../up", "/root",    "..",       ".",
                             "-rf",      "a\n\033b", "a\\..\\b", "影",
                             "Same",     "same",     "sa/me",    test_format("%0900d", 1)};
    struct shader_scene scene = {0};
    scene_begin(&scene);
    for (size_t i = 0; i < COUNT_OF(hostile); i++) {
        const char *text = hostile[i];
        SHADER(&scene, text, text);
        scene_add_code(&scene, text, text, text, text, strlen(text));
    }
    const char *parent = scratch_folder(), *folder = in(parent, "a/b");
    const struct outcome outcome = run_gpuzone("shaders", scene_end(&scene), "--dump", folder);
    assert_status(&outcome, 0);
    assert_string_equal(names_in(parent), "a\n");
    assert_string_equal(names_in(in(parent, "a")), "b\n");
    const char *names = names_in(folder);
    assert_int_equal(count_occurrences(names, "\n"), COUNT_OF(hostile));
    assert_contains(names, "\nup-up.up.up.txt\n");
    assert_contains(names, "\nrf-rf.rf.rf.txt\n");
    assert_contains(names, "\nshader--3.txt\n");
    assert_string_equal(file_read(in(folder, "Same-Same.Same.Same.txt"), NULL), "Same");
    assert_string_equal(file_read(in(folder, "same-same-2.same.same.txt"), NULL), "same");
}

static void nothing_is_written_if_a_file_would_be_replaced(void **state)
{
    (void)state;
    const char *trace = game(true), *folder = scratch_folder();
    file_write(in(folder, SKY_FILE), "mine", 4);
    assert_refused(run_gpuzone("shaders", trace, "--dump", folder), SKY_FILE " exists; -f");
    assert_string_equal(names_in(folder), SKY_FILE "\n");
    assert_string_equal(file_read(in(folder, SKY_FILE), NULL), "mine");
    assert_int_equal(run_gpuzone("shaders", trace, "--dump", folder, "-f").status, 0);
    assert_string_equal(file_read(in(folder, SKY_FILE), NULL), "void main() {}");

    /* An earlier dump is not in the way, unless it was edited. */
    assert_int_equal(run_gpuzone("shaders", trace, "--dump", folder).status, 0);
    file_write(in(folder, SKY_FILE), "void mine() {}", 14);
    assert_refused(run_gpuzone("shaders", trace, "--dump", folder), SKY_FILE " exists; -f");
}

static void links_and_pipes_in_the_folder_are_never_written_through(void **state)
{
    (void)state;
    const char *trace = game(true), *folder = scratch_folder(), *outside = scratch_folder();
    const char *assembly = in(folder, "blur_comp-" BLUR ".Compute_Shader.Assembly.txt");
    file_write(in(outside, "kept"), "mine", 4);
    assert_int_equal(symlink(in(outside, "missing"), in(folder, BLUR_FILE)), 0);
    assert_refused(run_gpuzone("shaders", trace, "--dump", folder), "exists; -f");
    assert_int_equal(symlink(in(outside, "kept"), in(folder, SKY_FILE)), 0);
    assert_int_equal(mkfifo(assembly, 0600), 0);
    assert_int_equal(run_gpuzone("shaders", trace, "--dump", folder, "-f").status, 0);
    assert_string_equal(names_in(outside), "kept\n");
    assert_string_equal(file_read(in(outside, "kept"), NULL), "mine");
    assert_string_equal(file_read(in(folder, SKY_FILE), NULL), "void main() {}");
    assert_string_equal(file_read(assembly, NULL), "s_endpgm");
}

static void what_cannot_be_dumped_is_refused_with_its_cause(void **state)
{
    (void)state;
    const char *trace = game(true), *folder = scratch_path("code"),
               *lines = scratch_path("a.jsonl");
    run_gpuzone("convert", trace, "-o", lines);
    assert_refused(run_gpuzone("shaders", game(false), "--dump", folder), "record with --shaders");
    assert_refused(run_gpuzone("shaders", lines, "--dump", folder), "needs the .gpuz trace");
    assert_refused(run_gpuzone("shaders", trace, "--dump", folder, "--name=x"), "--name 'x'");
    assert_refused(run_gpuzone("shaders", trace, "--dump", lines), "not a folder");
    assert_refused(run_gpuzone("shaders", trace, "--dump", "-"), "needs a folder");
    assert_false(file_exists(folder));

    const char *other = scratch_folder();
    assert_int_equal(link(trace, in(other, SKY_FILE)), 0);
    assert_refused(run_gpuzone("shaders", trace, "--dump", other, "-f"), "the trace itself");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_is_written_byte_for_byte_under_the_rows_names),
        cmocka_unit_test(a_zones_name_leads_to_its_code_alone),
        cmocka_unit_test(no_name_escapes_the_folder_or_takes_anothers_file),
        cmocka_unit_test(nothing_is_written_if_a_file_would_be_replaced),
        cmocka_unit_test(links_and_pipes_in_the_folder_are_never_written_through),
        cmocka_unit_test(what_cannot_be_dumped_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
