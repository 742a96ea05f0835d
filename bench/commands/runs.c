/* Starts programs, with their output out of sight unless they fail. */
#include "bench/commands/runs.h"

#include "bench/measure.h"
#include "bench/read_back.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MESSAGES "messages.txt"

static char folder[] = "../commands-XXXXXX"; /* as seen from inside */

static void remove_files(const char *pattern)
{
    glob_t files;
    if (glob(pattern, 0, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
}

static void remove_scratch_folder(void)
{
    remove_files("*");
    rmdir(folder);
}

void enter_scratch_folder(void)
{
    const char *name = mkdtemp(folder + strlen("../"));
    if (!name || chdir(name) != 0)
        bench_fail("cannot make a folder here: %m");
    atexit(remove_scratch_folder);
}

static _Noreturn void fail_with_messages(char *const *words)
{
    char text[4096] = "";
    const int file = open(MESSAGES, O_RDONLY | O_CLOEXEC);
    const bool has_text = read(file, text, sizeof text - 1) > 0;
    bench_fail("%s %s failed%s%s", words[0], words[1], has_text ? ":\n" : "", text);
}

static double ns_of(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static struct cost run(char *const *words)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, MESSAGES,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int status;
    struct rusage usage;
    const struct times start = times_now();
    if (posix_spawn(&child, words[0], &actions, NULL, words, environ) != 0 ||
        wait4(child, &status, 0, &usage) != child || status != 0)
        fail_with_messages(words);
    const struct cost cost = {times_since(start).wall_ns,
                              ns_of(usage.ru_utime) + ns_of(usage.ru_stime),
                              (double)usage.ru_maxrss / 1024};
    posix_spawn_file_actions_destroy(&actions);
    return cost;
}

struct cost run_gpuzone(const char *arguments)
{
    enum { MOST_WORDS = 16 };
    char text[512];
    char *words[MOST_WORDS + 1] = {COMMAND_PATH};
    snprintf(text, sizeof text, "%s", arguments);
    char *rest = text;
    for (size_t i = 1; rest && i < MOST_WORDS; i++)
        words[i] = strsep(&rest, " ");
    const struct cost cost = run(words);
    remove_files("out.*");
    return cost;
}

struct number {
    char text[24];
};

static struct number number_of(uint64_t value)
{
    struct number number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    return number;
}

struct cost record_plain(const char *path, const char *kind, uint64_t zones)
{
    struct number count = number_of(zones);
    setenv("GPUZONE", "1", true);
    setenv("GPUZONE_OUTPUT", path, true);
    const struct cost cost = run((char *[]){WORKLOAD_PATH, (char *)kind, count.text, NULL});
    unsetenv("GPUZONE");
    unsetenv("GPUZONE_OUTPUT");
    return cost;
}

struct cost record_compressed(const char *path, const char *kind, uint64_t zones)
{
    struct number count = number_of(zones);
    return run((char *[]){COMMAND_PATH, "record", "-o", (char *)path, "--", WORKLOAD_PATH,
                          (char *)kind, count.text, NULL});
}

uint64_t check_trace(const char *path, uint64_t zones)
{
    const struct trace_counts counts = read_back(path);
    expect_count("zones", counts.cpu_zones + counts.gpu_zones, zones);
    return counts.bytes;
}
