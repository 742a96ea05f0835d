/* Under `record` a program gets the vendors and devices that it gets without, and is traced. Each
 * case is a script, which is run with $RECORD empty and then with `record` there. */
#include "tests/opengl/drivers.h"
#include "tests/programs/x_server.h"

#include <stdlib.h>
#include <string.h>

/* Mesa has one software device. Every vendor that a program is shown gives two frames. */
static const struct vendor_case {
    const char *name;
    const char *script;
    const char *shown;
    size_t frames;
} cases[] = {
    /* clang-format off */
    {"GLX: the server's choice", "$RECORD $PROBE glx", " Mesa/0 Mesa/0", 4},
    {"GLX: the user's vendor",
     "__GLX_VENDOR_LIBRARY_NAME=one $RECORD $PROBE glx", " one/1 one/2", 4},
    {"GLX: prime-run beneath record",
     "$RECORD env __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=one $PROBE glx",
     " one/1 one/2", 4},
    {"GLX: the program's own choice",
     "$RECORD $PROBE __GLX_VENDOR_LIBRARY_NAME=two glx", " two/1 two/2", 4},
    {"GLX: a vendor for each screen",
     "__GLX_FORCE_VENDOR_LIBRARY_0=one $RECORD env __GLX_FORCE_VENDOR_LIBRARY_1=two $PROBE glx",
     " one/1 two/1", 4},
    {"GLX: one screen left to the server",
     "__GLX_FORCE_VENDOR_LIBRARY_1=one $RECORD $PROBE glx", " Mesa/0 one/1", 4},
    {"GLX: a vendor that does not exist",
     "__GLX_VENDOR_LIBRARY_NAME=none $RECORD $PROBE glx", " Mesa/0 Mesa/0", 4},
    {"GLX: a script adds another build of the server's vendor",
     "cp $VENDORS/libGLX_two.so.0 libGLX_mesa.so.0; "
     "$RECORD sh -c 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD $PROBE glx'", " two/1 two/2", 4},
    {"GLX: a script replaces the library path",
     "__GLX_VENDOR_LIBRARY_NAME=one $RECORD env LD_LIBRARY_PATH=$VENDORS $PROBE glx",
     " one/1 one/2", 0},
    {"GLX: unloaded, and loaded with another vendor",
     "$RECORD $PROBE glx unload __GLX_VENDOR_LIBRARY_NAME=one glx unload glx",
     " Mesa/0 Mesa/0 one/1 one/2 one/1 one/2", 12},
    {"GLX: a program opens the vendor by name",
     "$RECORD $PROBE libGLX_one.so.0 __GLX_VENDOR_LIBRARY_NAME=one glx",
     " symbol one one/1 one/2", 4},
    {"GLX: a program links the vendor", "$RECORD $LINKED", " linked two", 0},
    {"GLX: the symbols are those of the build that a script adds",
     "cp $VENDORS/libGLX_two.so.0 libGLX_mesa.so.0.0.0; ln -s *.0.0.0 libGLX_mesa.so.0; "
     "$RECORD sh -c 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD $PROBE libGLX_mesa.so.0 glx'",
     " symbol two two/1 two/2", 4},
    {"GLX: the vendor that record saw is gone",
     "mkdir old; cp -a $VENDORS/libGLX_two* old; export LD_LIBRARY_PATH=$PWD/old; "
     "$RECORD sh -c 'rm old/*; cp $VENDORS/libGLX_one.so.0 old/libGLX_two.so.0; "
     "$PROBE __GLX_VENDOR_LIBRARY_NAME=two glx unload glx'", " one/1 one/2 one/1 one/2", 8},
    {"GLX: the vendor that record saw has one name, and is gone",
     "build old two; build new one; export LD_LIBRARY_PATH=$PWD/old:$PWD/new; "
     "$RECORD sh -c 'rm old/*; $PROBE __GLX_VENDOR_LIBRARY_NAME=two glx'", " one/1 one/2", 4},
    {"GLX: a program links a vendor that has one name",
     "build lib one; LD_LIBRARY_PATH=lib $RECORD $LINKED", " linked one", 0},
    {"GLX: the loader's cache is another, as in a container",
     "build old two; build new two; export LD_LIBRARY_PATH=$PWD/old; $RECORD unshare -rm sh -c "
     "\"rm old/*; $CACHE $PWD/new; $PROBE __GLX_VENDOR_LIBRARY_NAME=two glx\"", " two/1 two/2", 4},
    {"GLX: a folder of the system in the library path comes before the cache",
     "build cached two; build lib one; "
     "export LD_LIBRARY_PATH=$(ldd $PROBE | sed -n 's,.* \\(/.*\\)/libc.so.6 .*,\\1,p'):$PWD/lib; "
     "unshare -rm sh -c \"$CACHE $PWD/cached; $RECORD $PROBE __GLX_VENDOR_LIBRARY_NAME=two glx\"",
     " one/1 one/2", 4},
    {"GLX: unloaded many times, while the program holds the vendor",
     "$RECORD $PROBE libGLX_one.so.0 __GLX_VENDOR_LIBRARY_NAME=one "
     "$(yes glx unload | head -9) | grep -c one/18", "1\n", 36},
    {"GLX: a vendor wraps another",
     "__GLX_VENDOR_LIBRARY_NAME=wrapper $RECORD $PROBE glx", " one/1 one/2", 4},
    {"GLX: a vendor with no relay wraps one that has",
     "$RECORD sh -c 'cp $VENDORS/libGLX_wrapper.so.0 libGLX_new.so.0; "
     "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD $PROBE __GLX_VENDOR_LIBRARY_NAME=new glx'",
     " one/1 one/2", 4},

    {"EGL: the default", "$RECORD $PROBE egl", " Mesa/0 devices Mesa/0", 4},
    {"EGL: files in the user's order",
     "export $FILES=two.json:$MESA:one.json; $RECORD $PROBE egl",
     " two/1 devices two/2 Mesa/0 one/1", 8},
    {"EGL: the first vendor refuses",
     "export REFUSE_one=1 $FILES=one.json:two.json; $RECORD $PROBE egl",
     " two/1 devices one/1 two/2", 6},
    {"EGL: folders, with files that libEGL passes over",
     "echo '{' >a.json; vendor b libEGL_none.so.0; sed s/1.0.0/2.0.0/ two.json >c.json; "
     "export $FOLDERS=$PWD:${MESA%/*}; $RECORD $PROBE egl",
     " one/1 devices one/2 two/1 Mesa/0", 8},
    {"EGL: vendors named by paths",
     "cp $VENDORS/libEGL_one.so.0 one.so; cp $VENDORS/libEGL_two.so.0 two.so; "
     "vendor one $PWD/one.so; vendor two ./two.so; export $FOLDERS=$PWD; $RECORD $PROBE egl",
     " one/1 devices one/2 two/1", 6},
    {"EGL: one vendor under two names",
     "vendor again $VENDORS/libEGL_one.so.0; export $FOLDERS=$PWD; $RECORD $PROBE egl",
     " one/1 devices one/2 two/1", 2},
    {"EGL: files set beneath record",
     "$RECORD env $FILES=two.json $PROBE egl", " two/1 devices two/2", 4},
    {"EGL: folders set by the program",
     "$RECORD $PROBE $FOLDERS=$PWD egl", " one/1 devices one/2 two/1", 6},
    {"EGL: no vendor at all", "export $FILES=; $RECORD $PROBE egl", " no display", 0},
    {"EGL: a script replaces the library path",
     "export $FILES=one.json:$MESA; $RECORD env LD_LIBRARY_PATH=$VENDORS $PROBE egl",
     " one/1 devices one/2 Mesa/0", 6},
    {"EGL: the program has loaded a vendor itself",
     "export $FILES=one.json:two.json; "
     "$RECORD env LD_LIBRARY_PATH=$VENDORS $PROBE libEGL_one.so.0 egl",
     " symbol one one/1 devices one/2 two/1", 6},
    {"EGL: the program has loaded another build of a vendor",
     "export $FILES=one.json:two.json; cp $VENDORS/libEGL_one.so.0 .; "
     "$RECORD env LD_LIBRARY_PATH=$PWD:$VENDORS $PROBE libEGL_one.so.0 egl",
     " symbol one one/1 devices one/2 two/1", 2},
    {"EGL: a program opens the vendor by name",
     "export $FILES=two.json; $RECORD $PROBE libEGL_two.so.0 egl",
     " symbol two two/1 devices two/2", 4},
    {"EGL: a vendor wraps another",
     "vendor w libEGL_wrapper.so.0; export $FILES=w.json; $RECORD $PROBE egl",
     " one/1 devices one/2", 4},
    {"EGL: the relays cannot be seen, as in a container",
     "export $FILES=two.json:one.json; $RECORD sh -c "
     "'eval \"$(export -p | sed s/relays-/hidden-/g)\"; $PROBE egl'",
     " two/1 devices two/2 one/1", 0},

    {"Vulkan: NVIDIA's driver, behind Debian's links, is elsewhere in a container",
     "mkdir host links its; N=libGLX_nvidia.so; cp $VENDORS/libGLX_one.so.0 host/$N.535.1; "
     "ln -s $N.535.1 host/$N.0; ln -s $PWD/host/$N.0 links; export LD_LIBRARY_PATH=$PWD/links; "
     "$RECORD sh -c 'mv host/* its; LD_LIBRARY_PATH=$LD_LIBRARY_PATH:its $PROBE libGLX_nvidia.so.0'",
     " symbol one", 0},

    {"a launcher has a default library path",
     "unset LD_LIBRARY_PATH; echo 'export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-$VENDORS}; "
     "$LINKED && $PROBE egl' >go; $RECORD env sh go", " linked two Mesa/0 devices Mesa/0", 4},
    {"a launcher has a default list of vendors",
     "echo ': ${__EGL_VENDOR_LIBRARY_DIRS=$PWD}; export $FOLDERS; $PROBE egl' >go; chmod +x go; "
     "$RECORD sh -c 'true;./go'", " one/1 devices one/2 two/1", 6},
    {"a launcher's default is empty, or in a comment",
     "unset LD_LIBRARY_PATH; $RECORD sh -c ': ${LD_LIBRARY_PATH:-} ${LD_LIBRARY_PATH-\"\"} "
     "${LD_LIBRARY_PATH:+a} ${LD_LIBRARY_PATH_2:-a}\n # ${LD_LIBRARY_PATH:-a}\n$PROBE glx'",
     " Mesa/0 Mesa/0", 4},
    {"a launcher's default is not needed",
     "$RECORD sh -c ': ${LD_LIBRARY_PATH:=a}; $PROBE glx'", " Mesa/0 Mesa/0", 4},

    {"both at once", "$RECORD $PROBE egl glx", " Mesa/0 devices Mesa/0 Mesa/0 Mesa/0", 8},
    {"the layer is preloaded too",
     "$RECORD env LD_PRELOAD=$LD_PRELOAD:$BUILD/lib/libgpuzone-opengl.so $PROBE egl glx",
     " Mesa/0 devices Mesa/0 Mesa/0 Mesa/0", 8},
    {"a preloaded layer outlasts the library path",
     "$RECORD env LD_LIBRARY_PATH= LD_PRELOAD=$LD_PRELOAD:$BUILD/lib/libgpuzone-opengl.so $PROBE glx",
     " Mesa/0 Mesa/0", 4},
    {"two copies, of which one has a space and is preloaded too",
     "copy 'a b'; ln -s 'a b' link; export $FILES=one.json:$MESA; "
     "${RECORD:+\"a b/bin/gpuzone\" record -o outer.gpuz} $RECORD "
     "env LD_PRELOAD=$LD_PRELOAD:$PWD/link/lib/libgpuzone-opengl.so $PROBE egl glx",
     " one/1 devices one/2 Mesa/0 Mesa/0 Mesa/0", 10},
    {"a prefix with a space",
     "copy 'a b'; ${RECORD:+\"a b/bin/gpuzone\" record -o trace.gpuz} $PROBE egl glx",
     " Mesa/0 devices Mesa/0 Mesa/0 Mesa/0", 8},
    {"a layer that is broken",
     "copy a; echo >a/lib/libgpuzone-opengl-vendor.so; export __GLX_VENDOR_LIBRARY_NAME=one; "
     "${RECORD:+a/bin/gpuzone record -o trace.gpuz} $PROBE glx", " one/1 one/2", 0},
    {"a process with no OpenGL has nothing of ours",
     "$RECORD sh -c 'grep -c -e gpuzone -e relays- /proc/self/maps; "
     "test \"$0\" = \"$LD_PRELOAD $ASAN_OPTIONS\"' \"$LD_PRELOAD $ASAN_OPTIONS\"", "0\n", 0},
    /* clang-format on */
};

#define PRELUDE                                                                          \
    "vendor() { echo '{\"file_format_version\": \"1.0.0\", \"ICD\": {\"library_path\": " \
    "\"'$2'\"}}' "                                                                       \
    ">$1.json; }; vendor one libEGL_one.so.0; vendor two libEGL_two.so.0; "              \
    "build() { mkdir -p $1; cp $VENDORS/libGLX_$2.so.0 $1/libGLX_two.so.0; }; "          \
    "copy() { mkdir -p \"$1/bin\" \"$1/lib\"; cp $BUILD/bin/gpuzone \"$1/bin\"; "        \
    "cp -a $BUILD/lib/*gpuzone*.so* \"$1/lib\"; }; "

static struct outcome run(const struct vendor_case *each, const char *folder, bool records)
{
    struct command command = {.folder = folder};
    command_add(&command, "sh", "-c", test_format("%s%s", PRELUDE, each->script));
    command_set(&command, "LIBGL_ALWAYS_SOFTWARE", "1");
    command_host_foreign_program(&command);
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0:verify_asan_link_order=0");
    command_set(&command, "RECORD",
                records ? test_format("%s record -o trace.gpuz", path_of_gpuzone()) : "");
    command_set(&command, "GPUZONE_API", "opengl");
    command_set(&command, "BUILD", path_in_build("."));
    command_set(&command, "PROBE", path_in_build("tests/bin/gl_vendor_probe"));
    command_set(&command, "LINKED", path_in_build("tests/bin/gl_vendor_linked"));
    command_set(&command, "VENDORS", path_in_build("tests/lib/gl_vendors"));
    command_set(&command, "LD_LIBRARY_PATH", command_get(&command, "VENDORS"));
    command_set(&command, "MESA", "/usr/share/glvnd/egl_vendor.d/50_mesa.json");
    command_set(&command, "FILES", "__EGL_VENDOR_LIBRARY_FILENAMES");
    command_set(&command, "FOLDERS", "__EGL_VENDOR_LIBRARY_DIRS");
    /* In a mount namespace, has the dynamic loader's cache list the folder that follows. */
    command_set(&command, "CACHE",
                "cache() { mount -t tmpfs none /var/cache; /sbin/ldconfig -X -C cache $1; "
                "mount --bind cache /etc/ld.so.cache; }; cache");
    return command_run_ok(&command);
}

static void case_run(void **state)
{
    const struct vendor_case *each = *state;
    if (strstr(each->script, "unshare") && run_program("unshare", "-rm", "true").status != 0)
        test_skip("another cache needs a mount namespace");
    const char *folder = scratch_folder();
    const struct outcome untraced = run(each, scratch_folder(), false);
    const struct outcome traced = run(each, folder, true);
    assert_string_equal(untraced.out, each->shown);
    assert_string_equal(traced.out, untraced.out);

    struct timeline timeline = timeline_load(test_format("%s/trace.gpuz", folder));
    assert_int_equal(timeline_count(&timeline, .type = "frame"), each->frames);
    timeline_free(&timeline);
}

/* Patched entry points would lead past the layer. */
static void patching_is_declined(void **state)
{
    (void)state;
    const struct vendor_case both = {
        .script = "export $FILES=two.json __GLX_VENDOR_LIBRARY_NAME=one; $RECORD $PROBE glx egl"};
    assert_contains(run(&both, scratch_folder(), false).err, "asked to patch");
    assert_lacks(run(&both, scratch_folder(), true).err, "asked to patch");
}

/* As a conda environment's, whose folders come first in its default. */
static void another_libegl_keeps_its_default(void **state)
{
    (void)state;
    const struct vendor_case near = {
        .script = "mkdir bin lib; printf '\\0/its/glvnd/egl_vendor.d' >lib/libEGL.so.1; "
                  "cp /usr/bin/printenv bin/show; $RECORD bin/show $FOLDERS; "
                  "PATH=$PATH:$PWD/bin $RECORD -f printenv $FOLDERS; echo ,; $RECORD -f printenv "
                  "$FOLDERS"};
    const char *shown = run(&near, scratch_folder(), true).out;
    assert_int_equal(strncmp(shown, ",\n/", 3), 0);
}

/* libGLX has no second try, so a relay must load in a container whose glibc is older than ours. */
static void a_relay_needs_no_recent_glibc(void **state)
{
    (void)state;
    const char *shown =
        run_program("readelf", "-W", "--dyn-syms", path_in_build("lib/gpuzone-opengl-relay.so"))
            .out;
    assert_contains(shown, "dlopen");
    assert_lacks(shown, "@GLIBC_2.34");
}

int main(int argc, char **argv)
{
    struct CMUnitTest tests[3 + COUNT_OF(cases)] = {
        cmocka_unit_test(patching_is_declined), cmocka_unit_test(another_libegl_keeps_its_default),
        cmocka_unit_test(a_relay_needs_no_recent_glibc)};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[3 + i] =
            (struct CMUnitTest){cases[i].name, case_run, .initial_state = (void *)&cases[i]};
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, x_server_start, x_server_stop);
}
