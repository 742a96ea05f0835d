/* HTTP/1.0 over the loopback, a connection for each question. */
#include "bench/view/client.h"

#include "bench/measure.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ADDRESS_START "http://127.0.0.1:"

static pid_t running_pid;

/* A failed benchmark must not leave its server behind. */
__attribute__((destructor)) static void end_running_viewer(void)
{
    if (running_pid)
        kill(running_pid, SIGTERM);
}

struct viewer viewer_start(const char *trace)
{
    struct viewer viewer = {0};
    char *const words[] = {COMMAND_PATH, "view", "--no-browser", (char *)trace, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        bench_fail("cannot make a pipe: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(&viewer.pid, words[0], &actions, NULL, words, environ) != 0)
        bench_fail("cannot start %s", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    running_pid = viewer.pid;
    close(ends[1]);
    char line[sizeof ADDRESS_START + sizeof viewer.token] = "", *rest;
    if (read(ends[0], line, sizeof line - 1) <= (ssize_t)sizeof ADDRESS_START)
        bench_fail("the viewer gave no address");
    close(ends[0]);
    viewer.port = (uint16_t)strtoul(line + strlen(ADDRESS_START), &rest, 10);
    snprintf(viewer.token, sizeof viewer.token, "%.*s", (int)strcspn(rest + 1, "/"), rest + 1);
    return viewer;
}

double viewer_stop(const struct viewer *viewer)
{
    struct rusage usage;
    running_pid = 0;
    kill(viewer->pid, SIGTERM);
    if (wait4(viewer->pid, NULL, 0, &usage) != viewer->pid)
        bench_fail("cannot wait for the viewer: %m");
    return (double)usage.ru_maxrss / 1024;
}

const char *viewer_ask(const struct viewer *viewer, const char *format, ...)
{
    static char answer[16 << 20];
    char question[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(question, sizeof question, format, arguments);
    va_end(arguments);
    const struct sockaddr_in address = {AF_INET, htons(viewer->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 ||
        connect(connection, (const struct sockaddr *)&address, sizeof address) != 0)
        bench_fail("cannot reach the viewer: %m");
    dprintf(connection, "GET /%s/%s HTTP/1.0\r\nHost: 127.0.0.1:%u\r\n\r\n", viewer->token,
            question, viewer->port);
    size_t size = 0;
    for (ssize_t got; (got = read(connection, answer + size, sizeof answer - 1 - size)) > 0;)
        size += (size_t)got;
    close(connection);
    answer[size] = 0;
    if (size < strlen("HTTP/1.0 200") || strncmp(answer + strlen("HTTP/1.0 "), "200", 3) != 0)
        bench_fail("%s gave:\n%.1000s", question, answer);
    return answer;
}

int64_t answer_number(const char *answer, const char *key)
{
    char quoted[64];
    const int length = snprintf(quoted, sizeof quoted, "\"%s\":", key);
    const char *found = strstr(answer, quoted);
    if (!found)
        bench_fail("an answer lacks %s", key);
    return strtoll(found + length, NULL, 10);
}
