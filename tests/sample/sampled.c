/* Running `record --sample`, and looking at the stacks that it wrote. */
#include "tests/sample/sampled.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct sampled run_sampled(const char *script)
{
    struct command command = {.folder = scratch_folder()};
    command_add(&command, "bash", "-c", script, path_of_gpuzone(), PROGRAM);
    command_host_foreign_program(&command);
    struct sampled sampled = {.path = test_format("%s/t.gpuz", command.folder),
                              .said = command_run_ok(&command).err};
    sampled.timeline = timeline_load(sampled.path);
    return sampled;
}

struct sampled sample(const char *script)
{
    struct sampled sampled = run_sampled(script);
    if (strstr(sampled.said, "no call stacks") &&
        (strstr(sampled.said, "must be 2 or less") || strstr(sampled.said, "forbids") ||
         strstr(sampled.said, "CONFIG_PERF_EVENTS"))) {
        timeline_free(&sampled.timeline);
        test_skip("this machine allows no sampling: %s", sampled.said);
    }
    return sampled;
}

struct sampled sample_as_user(const char *program, const char *arguments)
{
    const char *become = geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
    return sample(test_format(
        "here=$PWD; open=$(mktemp -d /tmp/gpuzone-user-XXXXXX); trap 'rm -r $open' EXIT; cd $open;"
        "cp \"$0\" '%s' .; chmod -R 777 .; ulimit -l 2048;"
        "%s ./gpuzone record -o t.gpuz %s && LD_PRELOAD= cp t*.gpuz \"$here\"",
        program, become, arguments));
}

const char *snapshot_path(const struct sampled *run, unsigned number)
{
    return test_format("%.*s-snapshot-%u.gpuz", (int)(strlen(run->path) - strlen(".gpuz")),
                       run->path, number);
}

const char *stack_text(yajl_val event)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    yajl_val stack = event_field(event, "stack");
    fputc('<', out);
    for (size_t i = 0; i < stack->u.array.len; i++)
        fprintf(out, "%s<", event_string(stack->u.array.values[i], "function"));
    fclose(out);
    return test_keep(text);
}

size_t count_stacks(const struct timeline *timeline, const char *pattern)
{
    size_t count = 0;
    timeline_each (event, timeline, .type = "sample", .name = "cpu")
        count += fnmatch(pattern, stack_text(event), 0) == 0;
    return count;
}

int64_t blocked_ns(const struct timeline *timeline, const char *pattern)
{
    int64_t ns = 0;
    timeline_each (event, timeline, .type = "sample", .name = "blocked")
        ns += fnmatch(pattern, stack_text(event), 0) == 0 ? event_integer(event, "weight") : 0;
    return ns;
}

void assert_stacks(const struct timeline *timeline, const char *pattern, size_t least)
{
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = 0;
    int64_t period_ns = 1;
    size_t count = 0;
    timeline_each (event, timeline, .type = "sample", .name = "cpu") {
        if (fnmatch(pattern, stack_text(event), 0) != 0)
            continue;
        const int64_t ns = event_integer(event, "time_ns");
        first_ns = ns < first_ns ? ns : first_ns;
        last_ns = ns > last_ns ? ns : last_ns;
        period_ns = event_integer(event, "weight");
        count++;
    }
    if (count < least)
        test_fail("%zu stacks are like %s, and not %zu or more", count, pattern, least);
    /* Each core has a timer of its own, which runs late at times. */
    const int64_t periods = (last_ns - first_ns) / period_ns;
    assert_in_range(count, least, periods + periods / 4 + 2 * sysconf(_SC_NPROCESSORS_ONLN) + 2);
}
