/* Running a program with its own environment, a time limit and captured output.
 *
 *     struct command command = {0};
 *     command_add(&command, path_of_self(), "scenario");
 *     command_set(&command, "GPUZONE", "1");
 *     struct outcome outcome = command_run_ok(&command);
 *
 * A program inherits the test's environment, less the variables that steer gpuzone. */
#ifndef TESTS_SUPPORT_COMMAND_H
#define TESTS_SUPPORT_COMMAND_H

#include "tests/support/test.h"

#include <sys/types.h>

enum { COMMAND_MAX_ARGUMENTS = 64, COMMAND_MAX_VARIABLES = 48 };

/* Starts zeroed, owns nothing and may be copied. */
struct command {
    const char *arguments[COMMAND_MAX_ARGUMENTS + 1];
    size_t argument_count;
    struct command_variable {
        const char *name;
        const char *value;
    } variables[COMMAND_MAX_VARIABLES];
    size_t variable_count;
    const char *folder; /* NULL: the test's working folder */
    /* Past it, the process group is killed and the test fails. 0: GPUZONE_TEST_TIMEOUT_S, or 180.
     */
    unsigned timeout_s;
    bool may_hang; /* it is then killed, and the test goes on */
};

struct outcome {
    int status; /* as a shell gives it: 128 + N for signal N */
    int signal; /* 0 if it exited */
    pid_t pid;
    const char *out;
    const char *err;
    size_t out_size;
    long peak_memory_kib;
};

struct process {
    pid_t pid; /* also its process group */
    const char *name;
    const char *out_path;
    const char *err_path;
    unsigned timeout_s;
    bool may_hang; /* it is then killed, and the test goes on */
};

#define command_add(command, ...) command_add_list(command, (const char *[]){__VA_ARGS__, NULL})
void command_add_list(struct command *command, const char *const *arguments);

/* A NULL value removes the variable. */
void command_set(struct command *command, const char *name, const char *value);
/* What the program would see, or NULL. */
const char *command_get(const struct command *command, const char *name);
/* Puts item first in a variable that is a list with colons. */
void command_prepend(struct command *command, const char *name, const char *item);

/* For a program that was not built here, such as vkcube. In a sanitizer build it preloads the
 * runtime, without which the program could not load our libraries. */
void command_host_foreign_program(struct command *command);

/* list is a source file that names libraries, not functions: naming the functions of excused leaks
 * would take a third of a short run. LSAN_OPTIONS=symbolize=1 brings them back, in all reports. */
void command_excuse_leaks(struct command *command, const char *list);

struct process command_start(const struct command *command);
struct outcome process_wait(const struct process *process);

struct outcome command_run(const struct command *command);
/* Fails the test, showing the output, unless the status is 0. */
struct outcome command_run_ok(const struct command *command);
void assert_status(const struct outcome *outcome, int status);

/* For a command that needs nothing but its arguments. */
#define run_program(...) run_program_list((const char *[]){__VA_ARGS__, NULL})
#define run_gpuzone(...) run_program(path_of_gpuzone(), __VA_ARGS__)
struct outcome run_program_list(const char *const *arguments);

#endif
