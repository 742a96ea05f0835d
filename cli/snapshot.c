/* gpuzone snapshot: asks a running program's recorder, through its pool, to save its trace. */
#include "cli/common/command.h"
#include "cli/record/recorders.h"
#include "format/settings.h"
#include "os/files.h"
#include "os/wait.h"

#include <errno.h>

enum { PATIENCE_S = 60 };

/* Under `record --sample`, a snapshot is a draft until its samples have been added. */
static bool await_file(const char *path)
{
    enum { POLLS_PER_S = 200 };
    char *draft = text_format("%s" SNAPSHOT_DRAFT_SUFFIX, path);
    /* A program in a container has paths that mean nothing here. */
    const bool was_draft = os_exists(draft);
    for (int i = 0; i < PATIENCE_S * POLLS_PER_S && os_exists(draft) && !os_exists(path); i++)
        os_sleep_ns(NS_PER_S / POLLS_PER_S);
    const bool is_late = os_exists(draft) && !os_exists(path);
    const bool has_failed = was_draft && !is_late && !os_exists(path);
    if (is_late)
        say("`record` has not added the samples: it is stopped or has ended; the rest is in %s",
            draft);
    if (has_failed)
        say("`record` could not add the samples to %s, and has said why", path);
    free(draft);
    return !is_late && !has_failed;
}

static bool save(struct recorder *recorder)
{
    struct pool_header *header = recorder->header;
    recorder_ask(recorder, &header->snapshot_requested);
    if (recorder_await(recorder, &header->snapshot_served, PATIENCE_S) != REPLY_GIVEN) {
        say("process %d does not answer: it is stopped or has ended; its trace can still be copied",
            recorder->pid);
        return false;
    }
    if (header->snapshot_error) {
        say("process %d could not save a snapshot: %s", recorder->pid,
            strerror((int)header->snapshot_error));
        return false;
    }
    char path[sizeof header->snapshot_path];
    snprintf(path, sizeof path, "%.*s", (int)sizeof path - 1, header->snapshot_path);
    if (!await_file(path))
        return false;
    if (puts(path) >= 0 && fflush(stdout) == 0)
        return true;
    say("cannot write to standard output: %s", strerror(errno));
    return false;
}

static int snapshot(const struct invocation *invocation)
{
    uint64_t pid;
    if (invocation->operand_count != 1 || !count_parse(invocation->operands[0], &pid) ||
        pid > INT32_MAX) {
        say("snapshot needs one process id: gpuzone snapshot PID");
        return STATUS_UNUSABLE;
    }
    struct recorders recorders = {0};
    const int error = recorders_find(&recorders, (int)pid);
    const size_t asked = recorders.all.count + recorders.unreachable;
    size_t saved = 0;
    for (size_t i = 0; i < recorders.all.count; i++)
        saved += save(&recorders.all.items[i]);
    recorders_free(&recorders);
    if (asked == 0)
        recorders_explain_none((int)pid, error);
    return asked > 0 && saved == asked ? STATUS_DONE : STATUS_UNUSABLE;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Save what a running program has recorded, and print the file's name",
    .description = "PID is the program, or any process that started it. This is how a flight "
                   "recorder (record --keep) is asked for its recent past.",
    .usage = "PID",
    .examples = "  gpuzone record --keep 10s -o game.gpuz -- ./game &\n"
                "  gpuzone snapshot $!    # writes game-snapshot-1.gpuz\n",
    .run = snapshot,
};
