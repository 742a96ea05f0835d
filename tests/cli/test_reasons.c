/* What gpuzone record says of a process or an API that is not in the trace. */
#include "tests/cli/files.h"
#include "tests/support/vulkan_stack.h"

#include <elf.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define RECORD "\"$0\" record -o out.gpuz "
#define IGNORED ", so the loaders and gpuzone ignore their variables in it"
/* Every line that these tests expect is about this program, or its static build. */
#define NAME "gpu_user"

/* The script's stderr, with each pid as N. $USES is gpu_user, and $BUILD the build folder. */
static const char *said_in(const char *folder, const char *script)
{
    struct command command = script_in(
        folder,
        test_format("set -o pipefail; { %s; } 2>&1 | sed -E 's/\\(pid [0-9]+/(pid N/'", script));
    command_use_driver(&command, "lavapipe");
    command_hide_layer(&command);
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0");
    command_set(&command, "USES", GPU_USER);
    command_set(&command, "STATIC", STATIC_GPU_USER);
    command_set(&command, "BUILD", test_keep(realpath(path_in_build(""), NULL)));
    return command_run_ok(&command).out;
}

static const char *said(const char *script)
{
    return said_in(scratch_folder(), script);
}

/* The only line about any process, less its start. */
static void assert_missing(const char *summary, const char *reason)
{
    assert_contains(summary, test_format("gpuzone: warning: " NAME " (pid N) %s", reason));
    assert_int_equal(count_occurrences(summary, "(pid N"), 1);
    assert_lacks(summary, "no GPU work");
    assert_lacks(summary, "nothing was lost");
}

static void assert_api_missing(const char *summary, const char *api, const char *cause)
{
    assert_missing(summary, test_format("loaded %s, which was not recorded: %s", api, cause));
}

static void need_root(void)
{
    if (geteuid() != 0)
        test_skip("only root can become another user");
}

static void program_with_no_gpu_api_is_told_just_that(void **state)
{
    (void)state;
    static const char *const scripts[] = {RECORD "$USES", RECORD "env -i $USES"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const char *summary = said(scripts[i]);
        assert_contains(summary, "no GPU work: the program used no GPU API");
        assert_lacks(summary, "(pid");
    }
    assert_contains(said(RECORD "$USES libvulkan.so.1"),
                    "no GPU work: " NAME " (pid N) has a GPU API's loader but loaded no driver");
}

static void changed_variable_of_ours_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-i ASAN_OPTIONS=detect_leaks=0", "its environment was cleared"},
        {"-u GPUZONE", "GPUZONE was removed from its environment"},
        {"GPUZONE=0", "GPUZONE was set to '0' in its environment"},
        {"GPUZONE_DISABLE=", "GPUZONE_DISABLE is set in its environment"},
        {"GPUZONE_OUTPUT=mine.gpuz", "GPUZONE_OUTPUT was set to 'mine.gpuz' in its environment"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_missing(said(test_format(RECORD "env %s $USES vulkan", cases[i][0])),
                       test_format("was not recorded: %s", cases[i][1]));
    assert_missing(said(RECORD "env -u GPUZONE $USES $BUILD/lib/libgpuzone.so"),
                   "was not recorded: GPUZONE was removed");
}

static void changed_variable_of_a_loader_is_named(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"VK_LOADER_LAYERS_DISABLE='~implicit~'", "vulkan", "Vulkan",
         "VK_LOADER_LAYERS_DISABLE was set to '~implicit~'"},
        {"VK_LOADER_LAYERS_DISABLE='*other*' XDG_DATA_DIRS=/usr/share VK_ADD_IMPLICIT_LAYER_PATH=",
         "vulkan", "Vulkan", "XDG_DATA_DIRS was set to '/usr/share'"},
        {"-u OPENCL_LAYERS", "opencl", "OpenCL", "OPENCL_LAYERS was removed"},
        {"-u LD_LIBRARY_PATH -u __EGL_VENDOR_LIBRARY_DIRS", "egl", "OpenGL",
         "LD_LIBRARY_PATH was removed from its environment, and __EGL_VENDOR_LIBRARY_DIRS was "
         "removed"},
        {"LD_LIBRARY_PATH=/mine", "libGLX.so.0 libGLX_mesa.so.0", "OpenGL",
         "LD_LIBRARY_PATH was set to '/mine'"},
        {"GPUZONE_API=opengl", "opencl", "OpenCL", "GPUZONE_API was set to 'opengl'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_api_missing(said(test_format(RECORD "env %s $USES %s", cases[i][0], cases[i][1])),
                           cases[i][2], cases[i][3]);
}

static void egl_list_that_was_replaced_is_named(void **state)
{
    (void)state;
    assert_api_missing(said("echo > libEGL_own.so; " RECORD "env __EGL_VENDOR_LIBRARY_DIRS=/mine "
                            "$USES libEGL.so.1 map=libEGL_own.so"),
                       "OpenGL", "__EGL_VENDOR_LIBRARY_DIRS was set to '/mine'");
}

#define LAUNCHER "unset LD_LIBRARY_PATH; echo ': ${LD_LIBRARY_PATH:=/mine}; \"$@\"' > go; "

static void default_of_a_launcher_is_named(void **state)
{
    (void)state;
    assert_api_missing(said(LAUNCHER RECORD "sh go $USES libGLX.so.0 libGLX_mesa.so.0"), "OpenGL",
                       "./go gives LD_LIBRARY_PATH a default, so record left it unset");

    static const char hint[] = "record set LD_LIBRARY_PATH";
    assert_contains(said(LAUNCHER RECORD "sh -c 'exit 127'; true"), hint);
    assert_lacks(said(LAUNCHER RECORD "sh -c 'exit 1'; true"), hint);
    assert_lacks(said(LAUNCHER RECORD "sh go exit 127; true"), hint);
    assert_lacks(said(LAUNCHER RECORD "--api vulkan,opencl sh -c 'exit 127'; true"), hint);
    assert_lacks(said("LD_LIBRARY_PATH=/mine " RECORD "sh -c 'exit 127'; true"), hint);
}

/* Whoever opens that folder might be on the way to a GPU. */
static void only_a_program_with_children_can_have_hidden_one(void **state)
{
    (void)state;
    assert_contains(said(RECORD "ls /etc/OpenCL/vendors"), "used no GPU API\n");
    assert_contains(said(RECORD "sh -c 'ls /etc/OpenCL/vendors; true'"), "too brief to be seen");
}

static void cause_that_cannot_be_seen_is_not_guessed(void **state)
{
    (void)state;
    assert_missing(
        said(RECORD "$USES clearenv vulkan"),
        "loaded a driver for Vulkan but not gpuzone's layer, though it was started with");
}

static void missing_process_is_named_beside_a_recorded_one(void **state)
{
    (void)state;
    const char *summary = said(RECORD "sh -c '$USES fill; GPUZONE=0 $USES vulkan'");
    assert_contains(summary, "1 GPU zone ");
    assert_missing(summary, "was not recorded: GPUZONE was set to '0'");

    assert_contains(said(RECORD "sh -c 'for i in 1 2 3; do GPUZONE=0 $USES vulkan; done'"),
                    NAME " (pid N, and 2 more) was not recorded");
}

#define AS_PID_1 "unshare --map-root-user --pid --fork "

static void namesake_in_another_sandbox_hides_no_missing_process(void **state)
{
    (void)state;
    static const char *const missing[] = {
        AS_PID_1 "env -u OPENCL_LAYERS $USES fill",
        AS_PID_1 "env -u OPENCL_LAYERS $USES $BUILD/lib/libgpuzone.so fill",
    };
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        assert_api_missing(
            said(test_format(RECORD "sh -c '" AS_PID_1 "$USES fill; %s'", missing[i])), "OpenCL",
            "OPENCL_LAYERS was removed");
    assert_missing(
        said("mkdir parts; TMPDIR=$PWD/parts; export TMPDIR; mkdir work; cd work; " RECORD
             "sh -c '" AS_PID_1 "--mount sh -c \"mount -t tmpfs none $TMPDIR; "
             "mount -t tmpfs none /dev/shm; exec $USES fill\"; " AS_PID_1 "$USES fill'"),
        "was not recorded: it is in a sandbox that hides /");
}

static void missing_api_is_named_beside_a_recorded_one(void **state)
{
    (void)state;
    const char *summary = said(RECORD "--api opencl $USES fill vulkan");
    assert_contains(summary, "1 GPU zone ");
    assert_api_missing(summary, "Vulkan", "only opencl was traced; see --api");
}

static void whole_recording_needs_no_reason(void **state)
{
    (void)state;
    static const char *const scripts[] = {
        RECORD "$USES fill vulkan fork",
        RECORD "sh -c 'for i in 1 2 3; do " AS_PID_1 "$USES fill; done'",
        RECORD "sh -c '$STATIC; $USES fill'",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const char *summary = said(scripts[i]);
        assert_contains(summary, "nothing was lost");
        assert_lacks(summary, "(pid");
    }
}

static void api_that_did_no_work_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"vulkan", "loaded Vulkan, but submitted nothing"},
        {"egl", "loaded OpenGL, but drew nothing"},
        {"opencl", "loaded OpenCL, but enqueued nothing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *summary = said(test_format(RECORD "$USES %s", cases[i][0]));
        assert_contains(summary, test_format("no GPU work: " NAME " (pid N) %s", cases[i][1]));
        assert_int_equal(count_occurrences(summary, "(pid N"), 1);
    }
}

static void range_that_was_never_reached_is_named(void **state)
{
    (void)state;
    assert_missing(said(RECORD "--frames 5-9 $USES fill"),
                   "ended after 0 frames, and --frames begins at 5");
}

static void way_around_the_loader_is_named(void **state)
{
    (void)state;
    assert_api_missing(said(RECORD "$USES $(cat /etc/OpenCL/vendors/pocl.icd)"), "OpenCL",
                       "it calls the driver /");

    const char *folder = test_keep(realpath(scratch_folder(), NULL));
    run_script(folder, "for f in OpenCL.so.1 pocl.so OSMesa.so.8 GLESv2.so GL.so.1 GLX_own.so; do "
                       "echo > lib$f; done");
    assert_api_missing(said_in(folder, RECORD "-f $USES map=libOpenCL.so.1 map=libpocl.so"),
                       "OpenCL",
                       test_format("its loader, %s/libOpenCL.so.1, has no layers", folder));
    assert_api_missing(said_in(folder, RECORD "-f $USES libGLX.so.0 map=libGLX_own.so"), "OpenGL",
                       test_format("it loaded the vendor %s/libGLX_own.so directly", folder));
    static const char *const libraries[] = {"libOSMesa.so.8", "libGLESv2.so", "libGL.so.1"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        assert_api_missing(said_in(folder, test_format(RECORD "-f $USES map=%s", libraries[i])),
                           "OpenGL",
                           test_format("its OpenGL is %s/%s, which does not go through libglvnd",
                                       folder, libraries[i]));
}

static void other_api_is_named(void **state)
{
    (void)state;
    assert_contains(said("echo > libcuda.so.1; " RECORD "$USES map=libcuda.so.1"),
                    NAME " (pid N) loaded libcuda.so.1, whose API gpuzone does not trace");
}

/* NVIDIA's Vulkan driver is its GLX vendor. */
static void one_driver_of_two_apis_raises_no_alarm(void **state)
{
    (void)state;
    const char *summary =
        said("echo > libGLX_nvidia.so.0; " RECORD "$USES vulkan map=libGLX_nvidia.so.0");
    assert_contains(summary, "nothing was lost");
    assert_lacks(summary, "OpenGL");
}

static void other_architecture_is_named(void **state)
{
    (void)state;
    const Elf32_Ehdr header = {
        .e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_386,
        .e_version = EV_CURRENT};
    const char *folder = scratch_folder();
    file_write(test_format("%s/libvulkan_narrow.so", folder), &header, sizeof header);
    assert_api_missing(said_in(folder, RECORD "$USES libvulkan.so.1 map=libvulkan_narrow.so"),
                       "Vulkan",
                       "it is built for 32-bit x86, and gpuzone's layer is not installed for that");
}

static void static_program_is_named(void **state)
{
    (void)state;
    static const char *const scripts[] = {RECORD "$STATIC", RECORD "sh -c '$STATIC; true'"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_contains(said(scripts[i]), "no GPU work: static_" NAME
                                          " (pid N) is not traced: it is linked statically");
}

static void privileges_are_named(void **state)
{
    (void)state;
    need_root();
    const char *folder = scratch_folder();
    said_in(folder, "chmod 755 .; echo > libvulkan_any.so; install -o 65534 -m 4755 $STATIC " NAME);
    assert_missing(said_in(folder, RECORD "./" NAME " map=libvulkan_any.so"),
                   "was not recorded: it is set-uid" IGNORED);
    /* Without capabilities, record cannot look into it, as an ordinary user's cannot. */
    assert_missing(said_in(folder, "setpriv --bounding-set=-all " RECORD "-f ./" NAME),
                   "was not recorded: it is set-uid" IGNORED);

    said_in(folder, "install -m 755 $STATIC " NAME);
    const struct vfs_cap_data capability = {VFS_CAP_REVISION_2, {{.permitted = 1 << CAP_LEASE}}};
    assert_int_equal(setxattr(test_format("%s/" NAME, folder), "security.capability", &capability,
                              sizeof capability, 0),
                     0);
    assert_missing(
        said_in(folder, RECORD "-f setpriv --reuid=65534 ./" NAME " map=libvulkan_any.so"),
        "was not recorded: it has file capabilities" IGNORED);
}

static void layer_that_another_user_cannot_read_is_named(void **state)
{
    (void)state;
    need_root();
    const char *summary =
        said("mkdir -m 700 own; mkdir own/{bin,lib}; cp \"$0\" own/bin; cp -a $BUILD/lib/lib*.so* "
             "own/lib;"
             "cp -a $BUILD/share own; own/bin/gpuzone record -o out.gpuz $USES nobody vulkan");
    assert_api_missing(summary, "Vulkan", "it runs as user 65534, who may not enter /");
}

#define SANDBOX(setup) "unshare --map-root-user --mount sh -c '" setup "; exec \"$@\"' - "

static void sandbox_that_hides_something_is_named(void **state)
{
    (void)state;
    assert_api_missing(said(RECORD SANDBOX("mount -t tmpfs none $BUILD/share") "$USES vulkan"),
                       "Vulkan", "it is in a container or mount namespace that lacks /");

    const char *summary = said(
        test_format("TMPDIR=%s " RECORD SANDBOX(
                        "mount -t tmpfs none $TMPDIR; mount -t tmpfs none /dev/shm") "$USES vulkan",
                    scratch_folder()));
    assert_missing(summary, "was not recorded: it is in a sandbox that hides /");
    assert_contains(summary, "give record a TMPDIR that the sandbox shares");

    summary = said(test_format(
        "TMPDIR=%s " RECORD SANDBOX(
            "mount --bind -o ro $TMPDIR $TMPDIR; mount -t tmpfs none /dev/shm") "$USES vulkan",
        scratch_folder()));
    assert_missing(summary, "was not recorded: it is in a sandbox where /");
    assert_contains(summary, "is read-only; give record a TMPDIR that the sandbox may write");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(program_with_no_gpu_api_is_told_just_that),
        cmocka_unit_test(changed_variable_of_ours_is_named),
        cmocka_unit_test(changed_variable_of_a_loader_is_named),
        cmocka_unit_test(egl_list_that_was_replaced_is_named),
        cmocka_unit_test(default_of_a_launcher_is_named),
        cmocka_unit_test(only_a_program_with_children_can_have_hidden_one),
        cmocka_unit_test(cause_that_cannot_be_seen_is_not_guessed),
        cmocka_unit_test(missing_process_is_named_beside_a_recorded_one),
        cmocka_unit_test(namesake_in_another_sandbox_hides_no_missing_process),
        cmocka_unit_test(missing_api_is_named_beside_a_recorded_one),
        cmocka_unit_test(whole_recording_needs_no_reason),
        cmocka_unit_test(api_that_did_no_work_is_named),
        cmocka_unit_test(range_that_was_never_reached_is_named),
        cmocka_unit_test(way_around_the_loader_is_named),
        cmocka_unit_test(other_api_is_named),
        cmocka_unit_test(one_driver_of_two_apis_raises_no_alarm),
        cmocka_unit_test(other_architecture_is_named),
        cmocka_unit_test(static_program_is_named),
        cmocka_unit_test(privileges_are_named),
        cmocka_unit_test(layer_that_another_user_cannot_read_is_named),
        cmocka_unit_test(sandbox_that_hides_something_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
