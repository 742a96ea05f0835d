/* Layers that are out of the search path, missing, broken or of another architecture. */
#include "tests/doctor/visit.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#define MANIFESTS "vulkan/implicit_layer.d"

/* The start of a 32-bit program or library. */
static const char *elf_32(uint16_t machine)
{
    const struct {
        Elf32_Ehdr header;
        Elf32_Phdr interpreter;
    } file = {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = machine,
               .e_version = EV_CURRENT,
               .e_phoff = sizeof file.header,
               .e_ehsize = sizeof file.header,
               .e_phentsize = sizeof file.interpreter,
               .e_phnum = 1},
              {.p_type = PT_INTERP}};
    const char *path = scratch_path("game");
    file_write(path, &file, sizeof file);
    return path;
}

static void manifest_out_of_the_search_path_has_a_remedy_that_works(void **state)
{
    (void)state;
    finding(visit(DOCTOR "--api vulkan", 0), "manifest_not_searched", "note");

    struct command command = visit_command(IN_COPY "GPUZONE=1 " COPIED_DOCTOR "--api vulkan");
    yajl_val document = visit_by(&command, 1);
    assert_problem(document, "manifest_not_searched", "here/share/" MANIFESTS, "~/.local");
    const char *remedy =
        event_string(finding(document, "manifest_not_searched", "problem"), "command");
    command.arguments[2] = test_format("%s; GPUZONE=1 it*/" COPIED_DOCTOR "--api vulkan", remedy);
    document = visit_by(&command, 0);
    assert_contains(event_string(finding(document, "manifest_searched", "ok"), "text"),
                    "here/lib/");
}

static void installation_in_the_home_folder_is_found(void **state)
{
    (void)state;
    yajl_val document = visit(IN_COPY "mv \"$PWD\" ~/.local; " DOCTOR "--api vulkan", 0);
    assert_contains(event_string(finding(document, "manifest_searched", "ok"), "text"),
                    "/.local/lib/");
}

static void layer_of_another_installation_is_named(void **state)
{
    (void)state;
    yajl_val document = visit("cp \"${0%/bin/*}\"/lib/libgpuzone{-opengl-vendor.so,.so.0} . && "
                              "ASAN_OPTIONS=verify_asan_link_order=0 "
                              "LD_PRELOAD=./libgpuzone-opengl-vendor.so " DOCTOR "--api opengl",
                              0);
    assert_contains(event_string(finding(document, "other_installation", "note"), "remedy"),
                    "Remove the other");
}

static void stale_manifest_that_hides_ours_is_named(void **state)
{
    (void)state;
    yajl_val document =
        visit("mkdir -p ~/.config/" MANIFESTS " && cp \"${0%/bin/*}\"/share/" MANIFESTS
              "/gpuzone.json $_/07.json && " DOCTOR "--api vulkan",
              1);
    assert_problem(document, "layer_missing", "libVkLayer_gpuzone.so: No such file",
                   "/.config/" MANIFESTS "/07.json");
}

static void layer_that_the_loader_filters_out_is_a_problem(void **state)
{
    (void)state;
    yajl_val document = visit("VK_LOADER_LAYERS_DISABLE='~implicit~' " DOCTOR "--api vulkan", 1);
    assert_problem(document, "layer_filtered", "'~implicit~'", "unset VK_LOADER_LAYERS_DISABLE");
}

static void layer_of_the_wrong_architecture_is_a_problem(void **state)
{
    (void)state;
    yajl_val document = visit(
        test_format(
            IN_COPY
            "for layer in lib/lib{VkLayer_*,gpuzone-*}.so; do cp %s $layer; done; " COPIED_DOCTOR,
            elf_32(EM_386)),
        3);
    assert_problem(document, "wrong_architecture", "libVkLayer_gpuzone.so is built for 32-bit x86",
                   "Install gpuzone again");
    assert_int_equal(event_integer(device(document, 0), "gpu_zone_count"), 0);
    assert_true(YAJL_IS_NULL(event_field(device(document, 0), "error_ns")));
}

static void missing_or_broken_layer_is_a_problem(void **state)
{
    (void)state;
    yajl_val document = visit(IN_COPY "rm lib/libgpuzone-opencl.so lib/libgpuzone.so*; echo junk > "
                                      "lib/libgpuzone.so.0; " COPIED_DOCTOR "--api opengl,opencl",
                              2);
    assert_problem(document, "layer_unloadable", "libgpuzone.so.0", "Install gpuzone again");
    assert_problem(document, "layer_missing", "The OpenCL layer library is missing",
                   "Install gpuzone again");

    document = visit(
        IN_COPY "echo '{' > share/" MANIFESTS "/gpuzone.json; " COPIED_DOCTOR "--api vulkan", 1);
    assert_problem(document, "layer_missing", "No manifest in", "Install gpuzone again");
}

static void program_needs_layers_of_its_architecture(void **state)
{
    (void)state;
    const char *game = elf_32(EM_386);
    yajl_val document = visit(test_format(NO_APIS DOCTOR "%s", game), 1);
#ifdef __x86_64__
    assert_problem(document, "wrong_architecture",
                   "32-bit x86, and for that there is no layer of Vulkan, OpenGL, OpenCL",
                   "cmake --preset i686");
#endif
    document = visit(test_format(NO_APIS DOCTOR "%s", elf_32(EM_ARM)), 1);
    assert_problem(document, "wrong_architecture", "32-bit Arm", "Build gpuzone for 32-bit Arm");

    document = visit(
        test_format(NO_APIS IN_COPY
                    "mkdir lib/gpuzone/i686 lib32 && cp %s lib32/libVkLayer_gpuzone.so && "
                    "tee < %s > /dev/null lib/gpuzone/i686/libgpuzone-open{gl-vendor,cl}.so && "
                    "sed 's/_trace/&_32/; s,/lib/,/lib32/,' share/" MANIFESTS
                    "/gpuzone.json > share/" MANIFESTS "/gpuzone_32.json && " COPIED_DOCTOR "%s",
                    game, game, game),
        0);
    assert_contains(event_string(finding(document, "program_traceable", "ok"), "text"),
                    "32-bit x86");
}

static void program_is_looked_at_and_not_run(void **state)
{
    (void)state;
    finding(visit(NO_APIS DOCTOR "false", 0), "program_traceable", "ok");
    finding(visit(NO_APIS "echo 'touch $TMPDIR/gpuzone' > script; chmod +x script; " DOCTOR
                          "./script",
                  0),
            "unknown_program", "note");
    /* Like a static program, the dynamic linker names no interpreter. */
    finding(visit(NO_APIS DOCTOR "$(grep -om1 '/.*/ld-[^/]*$' /proc/self/maps)", 0),
            "static_program", "note");
    /* Nor does a plug-in, but that needs libraries. */
    finding(visit(NO_APIS DOCTOR "\"$(dirname \"$0\")/../lib/libgpuzone.so\"", 0),
            "program_traceable", "ok");
    assert_refused(run_gpuzone("doctor", "absent-program"), "there is no program absent-program");
    assert_refused(run_gpuzone("doctor", "sh", "script"), "one program");
}

static void privileged_program_is_a_problem(void **state)
{
    (void)state;
    /* Root's own setuid programs change nothing for root. */
    const char *script =
        getuid() == 0 ? "cp /bin/true game; chown 1 game; chmod u+s game" : "ln -s /bin/su game";
    if (run_script(scratch_folder(), test_format("%s; test -u game -a ! -O game", script)).status !=
        0)
        test_skip("no setuid program of another user can be had here");
    assert_problem(visit(test_format(NO_APIS "%s; " DOCTOR "./game", script), 1),
                   "privileged_program", "setuid", "copy");
}

int test_installation(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(manifest_out_of_the_search_path_has_a_remedy_that_works),
        cmocka_unit_test(installation_in_the_home_folder_is_found),
        cmocka_unit_test(layer_of_another_installation_is_named),
        cmocka_unit_test(stale_manifest_that_hides_ours_is_named),
        cmocka_unit_test(layer_that_the_loader_filters_out_is_a_problem),
        cmocka_unit_test(layer_of_the_wrong_architecture_is_a_problem),
        cmocka_unit_test(missing_or_broken_layer_is_a_problem),
        cmocka_unit_test(program_needs_layers_of_its_architecture),
        cmocka_unit_test(program_is_looked_at_and_not_run),
        cmocka_unit_test(privileged_program_is_a_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
