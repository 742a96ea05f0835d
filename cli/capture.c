/* gpuzone pause and gpuzone resume: capture when you choose. */
#include "cli/record/capture.h"
#include "cli/common/command.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"

enum { OPTION_FOR, OPTION_DETAIL };

static const struct command_option resume_options[] = {
    [OPTION_FOR] = {"for", 0, "TIME", "pause again after this long, as in 2s, and wait for that",
                    .accepts = is_duration, .expected = DURATION_FORMS},
    [OPTION_DETAIL] = {"detail", 0, "LEVEL",
                       "submit, pass or draw, until the next pause or resume; default: the "
                       "recording's own",
                       .accepts = is_detail, .expected = DETAIL_FORMS},
};

/* NULL if the operands are wrong. */
static struct capture *capture_of(const struct invocation *invocation, const char *command)
{
    uint64_t pid;
    if (invocation->operand_count == 1 && count_parse(invocation->operands[0], &pid) &&
        pid <= INT32_MAX)
        return capture_open((int)pid);
    say("%s needs one process id: gpuzone %s PID", command, command);
    return NULL;
}

static int pause_tree(const struct invocation *invocation)
{
    struct capture *capture = capture_of(invocation, "pause");
    const bool is_done = capture && capture_pause(capture);
    capture_close(capture);
    return is_done ? STATUS_DONE : STATUS_UNUSABLE;
}

static int resume_tree(const struct invocation *invocation)
{
    const char *time = invocation->values[OPTION_FOR], *level = invocation->values[OPTION_DETAIL];
    int64_t for_ns = 0;
    enum detail detail;
    if (time)
        duration_parse(time, &for_ns);
    const bool has_detail = level && detail_parse(level, &detail);
    struct capture *capture = capture_of(invocation, "resume");
    const bool is_done = capture && capture_resume(capture, for_ns, has_detail ? &detail : NULL) &&
                         (!for_ns || capture_await_end(capture));
    capture_close(capture);
    return is_done ? STATUS_DONE : STATUS_UNUSABLE;
}

const struct command pause_command = {
    .name = "pause",
    .summary = "Pause the recording of a running program",
    .description = "PID is the program, or any process that started it. Nothing is recorded until "
                   "'gpuzone resume', and the trace marks the gap. The command returns once what "
                   "was recorded is written.",
    .usage = "PID",
    .examples = "  gpuzone record -o game.gpuz -- ./game &\n"
                "  gpuzone pause $!\n",
    .run = pause_tree,
};

const struct command resume_command = {
    .name = "resume",
    .summary = "Resume a paused recording, or change its detail",
    .description = "PID is the program, or any process that started it. With --for, the recording "
                   "pauses by itself, even if this command is gone by then; the command returns "
                   "once the capture is complete. A later request replaces an earlier.",
    .usage = "[OPTION]... PID",
    .examples = "  gpuzone record --paused -o game.gpuz -- ./game &\n"
                "  gpuzone resume $! --for 2s --detail draw\n",
    .options = resume_options,
    .option_count = COUNT_OF(resume_options),
    .run = resume_tree,
};
