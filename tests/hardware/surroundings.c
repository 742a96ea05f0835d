/* Sets the loaders' and the tests' variables. A library that the bundle carries is offered only if
 * the machine has none of that name, so a driver never gets ours in place of its own. */
#include "tests/hardware/surroundings.h"

#include "tests/hardware/base.h"
#include "tests/hardware/results.h"

#include <dlfcn.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch;

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    nftw(scratch, remove_file, 16, FTW_DEPTH | FTW_PHYS);
}

/* Some OpenCL loaders, such as the one that comes with CUDA, may know no layers. */
static bool is_usable(const char *name)
{
    static const char layers[] = "OPENCL_LAYERS";
    void *library = dlopen(name, RTLD_LAZY);
    struct link_map *map;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return false;
    if (!starts_with(name, "libOpenCL."))
        return true;
    size_t size;
    const char *code = contents_of(map->l_name, &size);
    return memmem(code, size, layers, strlen(layers));
}

/* In a child, since loading a library runs its code. */
static bool machine_has(const char *name)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(!is_usable(name));
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static const char *link_missing_libraries(void)
{
    const char *names = "";
    glob_t carried;
    if (mkdir("missing", 0700) != 0 || glob("build/carried/lib/*", 0, NULL, &carried) != 0)
        return names;
    for (size_t i = 0; i < carried.gl_pathc; i++) {
        const char *path = carried.gl_pathv[i], *name = strrchr(path, '/') + 1;
        if (machine_has(name))
            continue;
        if (symlink(text_of("../%s", path), text_of("missing/%s", name)) != 0)
            die("cannot make a link in %s: %m", scratch);
        names = text_of("%s %s", names, name);
    }
    globfree(&carried);
    return names;
}

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

/* The Khronos loader also takes drivers from this variable, and the bundle's loader does not. */
static void keep_named_opencl_drivers(void)
{
    if (!*variable_or("OCL_ICD_FILENAMES", "") || getenv("OCL_ICD_VENDORS") ||
        mkdir("vendors", 0700) != 0)
        return;
    size_t count = 0;
    char *names = text_of("%s", getenv("OCL_ICD_FILENAMES"));
    for (const char *name; (name = strsep(&names, ":"));) {
        FILE *file = *name ? fopen(text_of("vendors/%zu.icd", count++), "we") : NULL;
        if (*name && (!file || fprintf(file, "%s\n", name) < 0 || fclose(file) != 0))
            die("cannot write in %s: %m", scratch);
    }
    glob_t installed = {0};
    glob("/etc/OpenCL/vendors/*.icd", 0, NULL, &installed);
    for (size_t i = 0; i < installed.gl_pathc; i++) {
        if (symlink(installed.gl_pathv[i], text_of("vendors/%zu.icd", count++)) != 0)
            die("cannot make a link in %s: %m", scratch);
    }
    globfree(&installed);
    setenv("OCL_ICD_VENDORS", text_of("%s/vendors", scratch), 1);
}

static void forget_gpuzone_variables(void)
{
    for (size_t i = 0; environ[i];) {
        if (starts_with(environ[i], "GPUZONE") && !starts_with(environ[i], "GPUZONE_TEST_") &&
            strchr(environ[i], '='))
            unsetenv(text_of("%.*s", (int)strcspn(environ[i], "="), environ[i]));
        else
            i++;
    }
}

const char *surroundings_enter(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        die("cannot find this program: is /proc mounted?");
    const char *build = dirname(dirname(dirname(self)));
    char *made = text_of("%s/gpuzone-XXXXXX", variable_or("TMPDIR", "/tmp"));
    if (!mkdtemp(made) || !(scratch = realpath(made, NULL)))
        die("cannot make %s: %m. TMPDIR chooses another place.", made);
    atexit(remove_scratch);
    /* The loaders' variables could not hold the build's own path if it had a space or a colon. */
    if (chdir(scratch) != 0 || symlink(build, "build") != 0)
        die("cannot use %s: %m", scratch);
    results_hide_folder(text_of("%s/build", scratch), "BUILD");
    results_hide_folder(scratch, "TMP");
    results_hide_folder(build, "BUILD");
    results_hide_folder(getenv("HOME"), "HOME");

    const char *missing = link_missing_libraries();
    const char *libraries = variable_or("LD_LIBRARY_PATH", "");
    setenv(
        "LD_LIBRARY_PATH",
        text_of("%s/build/lib:%s/missing%s%s", scratch, scratch, *libraries ? ":" : "", libraries),
        1);
    const char *data = variable_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share");
    if (strstr(missing, "libVkLayer_khronos_validation"))
        data = text_of("%s:%s/build/carried/share", data, scratch);
    setenv("XDG_DATA_DIRS", data, 1);
    if (strstr(missing, "libOpenCL."))
        keep_named_opencl_drivers();
    forget_gpuzone_variables();
    setenv("GPUZONE_TEST_BUILD", text_of("%s/build", scratch), 1);
    setenv("GPUZONE_TEST_SYSTEM_DRIVERS", "1", 1);
    setenv("TMPDIR", scratch, 1);
    return missing;
}
