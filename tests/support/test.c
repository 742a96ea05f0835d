/* Failing and skipping, strings that last, paths and scratch files. */
#include "tests/support/test.h"

#include "tests/support/build_folder.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kept {
    struct kept *next;
    void *allocation;
};

static struct kept *_Atomic kept_allocations;
static const char *scratch_root;
static pid_t scratch_owner;

/* cmocka's own printing cuts a message at 1 KiB, which is too short for a program's output. */
static void print_line(const char *prefix, const char *format, va_list arguments)
{
    fflush(stdout);
    fputs(prefix, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void test_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("failed: ", format, arguments);
    va_end(arguments);
    fail();
    abort();
}

void test_skip(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("skipped: ", format, arguments);
    va_end(arguments);
    skip();
    abort();
}

static bool variable_is_on(const char *name)
{
    const char *value = getenv(name);
    return value && strcmp(value, "1") == 0;
}

bool test_long(void)
{
    return variable_is_on("GPUZONE_TEST_LONG");
}

void *test_keep(void *allocation)
{
    struct kept *kept = allocation ? malloc(sizeof *kept) : NULL;
    if (!kept)
        test_fail("no result to keep: %s", strerror(errno));
    kept->allocation = allocation;
    kept->next = kept_allocations;
    kept_allocations = kept;
    return allocation;
}

const char *test_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return test_keep(length < 0 ? NULL : text);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        test_fail("\"%s\" is not in:\n%s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        test_fail("\"%s\" is in:\n%s", part, text);
}

size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + strlen(part), part))
        count++;
    return count;
}

const char *path_of_self(void)
{
    return test_keep(realpath("/proc/self/exe", NULL));
}

const char *path_of_gpuzone(void)
{
    return test_format("%s/bin/gpuzone", host_build_folder());
}

const char *path_in_build(const char *relative)
{
    return test_format("%s/%s", build_folder(), relative);
}

const char *path_in_source(const char *relative)
{
    return test_format("%s/%s", TEST_SOURCE_DIR, relative);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_scratch_root(void)
{
    if (getpid() != scratch_owner)
        return;
    if (variable_is_on("GPUZONE_TEST_KEEP"))
        fprintf(stderr, "kept %s\n", scratch_root);
    else
        nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *make_folder(const char *parent, const char *prefix)
{
    char *path = (char *)test_format("%s/%sXXXXXX", parent, prefix);
    if (!mkdtemp(path))
        test_fail("cannot make %s: %s", path, strerror(errno));
    return path;
}

const char *scratch_folder(void)
{
    if (!scratch_root) {
        const char *parent = getenv("TMPDIR");
        scratch_root = make_folder(parent ? parent : "/tmp", "gpuzone-test-");
        scratch_owner = getpid();
        atexit(remove_scratch_root);
    }
    return make_folder(scratch_root, "");
}

const char *scratch_path(const char *name)
{
    return test_format("%s/%s", scratch_folder(), name);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *file_read(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        test_fail("cannot read %s: %s", path, strerror(errno));
    char *bytes;
    size_t length;
    FILE *copy = open_memstream(&bytes, &length);
    assert_non_null(copy);
    char block[65536];
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        assert_int_equal(fwrite(block, 1, got, copy), got);
    assert_false(ferror(file));
    fclose(file);
    assert_int_equal(fclose(copy), 0);
    if (size)
        *size = length;
    return test_keep(bytes);
}

void file_write(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        test_fail("cannot write %s: %s", path, strerror(errno));
}
