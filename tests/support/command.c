/* Starts programs and waits for them. Output goes to files, so nothing blocks on a full pipe. */
#include "tests/support/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_S = 180, POLLS_PER_S = 500 };

void command_add_list(struct command *command, const char *const *arguments)
{
    for (; *arguments; arguments++) {
        assert_true(command->argument_count < COMMAND_MAX_ARGUMENTS);
        command->arguments[command->argument_count++] = test_format("%s", *arguments);
    }
}

static size_t variable_index(const struct command *command, const char *name)
{
    size_t i = 0;
    while (i < command->variable_count && strcmp(command->variables[i].name, name) != 0)
        i++;
    return i;
}

void command_set(struct command *command, const char *name, const char *value)
{
    size_t i = variable_index(command, name);
    assert_true(i < COMMAND_MAX_VARIABLES);
    if (i == command->variable_count)
        command->variable_count++;
    command->variables[i].name = test_format("%s", name);
    command->variables[i].value = value ? test_format("%s", value) : NULL;
}

static bool is_inherited(const struct command *command, const char *name)
{
    bool steers_gpuzone = strstr(name, "GPUZONE") == name && strstr(name, "GPUZONE_TEST_") != name;
    return !steers_gpuzone && variable_index(command, name) == command->variable_count;
}

const char *command_get(const struct command *command, const char *name)
{
    if (is_inherited(command, name))
        return getenv(name);
    size_t i = variable_index(command, name);
    return i < command->variable_count ? command->variables[i].value : NULL;
}

void command_prepend(struct command *command, const char *name, const char *item)
{
    const char *rest = command_get(command, name);
    command_set(command, name, rest && *rest ? test_format("%s:%s", item, rest) : item);
}

void command_host_foreign_program(struct command *command)
{
    if (!*TEST_ASAN_RUNTIME)
        return;
    command_prepend(command, "LD_PRELOAD", TEST_ASAN_RUNTIME);
    /* Else excusing the program's leaks would excuse ours, which have it further up the stack. */
    command_prepend(command, "ASAN_OPTIONS", "malloc_context_size=2");
}

void command_excuse_leaks(struct command *command, const char *list)
{
    command_prepend(
        command, "LSAN_OPTIONS",
        test_format("symbolize=0:print_suppressions=0:suppressions='%s'", path_in_source(list)));
}

static char **build_environment(const struct command *command)
{
    size_t inherited = 0;
    while (environ[inherited])
        inherited++;
    const char **list = test_keep(calloc(inherited + command->variable_count + 1, sizeof *list));
    size_t count = 0;
    for (size_t i = 0; i < inherited; i++) {
        if (is_inherited(command, test_format("%.*s", (int)strcspn(environ[i], "="), environ[i])))
            list[count++] = environ[i];
    }
    for (size_t i = 0; i < command->variable_count; i++) {
        const struct command_variable *variable = &command->variables[i];
        if (variable->value)
            list[count++] = test_format("%s=%s", variable->name, variable->value);
    }
    return (char **)list;
}

static unsigned default_timeout_s(void)
{
    const char *chosen = getenv("GPUZONE_TEST_TIMEOUT_S");
    return chosen ? (unsigned)strtoul(chosen, NULL, 10) : DEFAULT_TIMEOUT_S;
}

struct process command_start(const struct command *command)
{
    if (!command->arguments[0])
        test_fail("the command names no program");
    const char *folder = scratch_folder();
    struct process process = {
        .name = command->arguments[0],
        .may_hang = command->may_hang,
        .out_path = test_format("%s/out", folder),
        .err_path = test_format("%s/err", folder),
        .timeout_s = command->timeout_s ? command->timeout_s : default_timeout_s(),
    };
    /* Made here, since under qemu posix_spawn() returns before the child has opened them. */
    file_write(process.out_path, "", 0);
    file_write(process.err_path, "", 0);
    const int flags = O_WRONLY | O_APPEND;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, process.out_path, flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, process.err_path, flags, 0600);
    if (command->folder)
        posix_spawn_file_actions_addchdir_np(&actions, command->folder);

    /* A shell ignores SIGINT in background jobs, which must not change what a test sees. */
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    int error = posix_spawnp(&process.pid, process.name, &actions, &attributes,
                             (char *const *)command->arguments, build_environment(command));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        test_fail("cannot run %s: %s", process.name, strerror(error));
    return process;
}

struct outcome process_wait(const struct process *process)
{
    int status;
    struct rusage usage;
    pid_t ended;
    for (unsigned polls = 0; !(ended = wait4(process->pid, &status, WNOHANG, &usage)); polls++) {
        if (polls == process->timeout_s * POLLS_PER_S) {
            kill(-process->pid, SIGKILL);
            if (process->may_hang)
                continue;
            waitpid(process->pid, NULL, 0);
            test_fail("%s ran for over %u s\n%s%s", process->name, process->timeout_s,
                      file_read(process->out_path, NULL), file_read(process->err_path, NULL));
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / POLLS_PER_S}, NULL);
    }
    if (ended < 0)
        test_fail("cannot wait for %s: %s", process->name, strerror(errno));

    struct outcome outcome = {.pid = process->pid, .peak_memory_kib = usage.ru_maxrss};
    outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome.status = outcome.signal ? 128 + outcome.signal : WEXITSTATUS(status);
    outcome.out = file_read(process->out_path, &outcome.out_size);
    outcome.err = file_read(process->err_path, NULL);
    /* A sanitizer's status is 1, which a test of a failure might take for the expected one. */
    if (strstr(outcome.err, "Sanitizer: ") || strstr(outcome.err, ": runtime error: "))
        test_fail("a sanitizer stopped %s\n%s", process->name, outcome.err);
    return outcome;
}

struct outcome command_run(const struct command *command)
{
    struct process process = command_start(command);
    return process_wait(&process);
}

void assert_status(const struct outcome *outcome, int status)
{
    if (outcome->status != status)
        test_fail("status %d, not %d\n%s%s", outcome->status, status, outcome->out, outcome->err);
}

struct outcome command_run_ok(const struct command *command)
{
    struct outcome outcome = command_run(command);
    assert_status(&outcome, 0);
    return outcome;
}

struct outcome run_program_list(const char *const *arguments)
{
    struct command command = {0};
    command_add_list(&command, arguments);
    return command_run(&command);
}
