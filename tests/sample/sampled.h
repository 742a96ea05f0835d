/* Running `record --sample`, and looking at the stacks that it wrote. */
#ifndef TESTS_SAMPLE_SAMPLED_H
#define TESTS_SAMPLE_SAMPLED_H

#include "tests/support/command.h"
#include "tests/support/timeline.h"

#define PROGRAM_NAME "sample_program_without_gpuzone"
#define PROGRAM path_in_build("tests/bin/" PROGRAM_NAME)
#define GAME path_in_build("tests/bin/sample_game")

/* For a script: `await TEXT` returns once the JSON Lines of the running recording have that. */
#define AWAIT_FUNCTION                                                                   \
    "await() { for ((i = 0; i < 600; i++)); do sleep 0.05; \"$0\" convert -f t.gpuz -o " \
    "live.jsonl 2>/dev/null && grep -q \"$1\" live.jsonl && return; done; kill $!; exit 1; };"

struct sampled {
    const char *path;
    const char *said;
    struct timeline timeline;
};

/* Runs a bash script in a new folder, with gpuzone as $0 and PROGRAM as $1. It must write t.gpuz.
 */
struct sampled run_sampled(const char *script);

/* The same, but skips the test where the kernel allows no sampling. */
struct sampled sample(const char *script);

/* The same, of `gpuzone record -o t.gpuz ARGUMENTS` by a user with no rights, beside a copy of the
 * program. The rings that such a user may lock hold only 32 stacks, so give a low rate. */
struct sampled sample_as_user(const char *program, const char *arguments);

const char *snapshot_path(const struct sampled *run, unsigned number);

/* The functions of a sample, innermost first, as "<hot<caller<main<". */
const char *stack_text(yajl_val event);

/* The samples of time whose stack_text() matches a pattern of fnmatch(3). */
size_t count_stacks(const struct timeline *timeline, const char *pattern);

/* The weight of the blocked samples that match such a pattern. */
int64_t blocked_ns(const struct timeline *timeline, const char *pattern);

/* There are at least so many of those, and no more than fit between the first and the last at their
 * rate. No fixed number bounds them: time that a virtual machine's host takes away is sampled too.
 */
void assert_stacks(const struct timeline *timeline, const char *pattern, size_t least);

#endif
