/* The program that the tests of `record` run. Its arguments are steps, taken in order. */
#include <gpuzone/gpuzone.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_WAIT_S = 170 }; /* so that a failed test leaves nothing behind for long */

static void record_zones(long count)
{
    for (long i = 0; i < count; i++) {
        GPUZONE_SCOPE("work");
    }
}

static void say_ready_and_wait(const char *path)
{
    GPUZONE_SCOPE("waiting");
    FILE *ready = fopen(path, "w");
    if (!ready || fprintf(ready, "%d\n", getpid()) < 0 || fclose(ready) != 0)
        exit(EXIT_FAILURE);
    sleep(LONGEST_WAIT_S);
}

static void print_senders(const char *path)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigaddset(&wanted, SIGUSR2);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    FILE *ready = fopen(path, "w");
    if (!ready || fprintf(ready, "%d\n", getpid()) < 0 || fclose(ready) != 0)
        exit(EXIT_FAILURE);
    for (siginfo_t info; sigwaitinfo(&wanted, &info) == SIGUSR1; fflush(stdout))
        puts(info.si_pid == getppid() ? "passed on" : "direct");
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        long number = strtol(argv[i + 1], NULL, 10);
        if (strcmp(argv[i], "zones") == 0)
            record_zones(number);
        else if (strcmp(argv[i], "wait") == 0)
            say_ready_and_wait(argv[i + 1]);
        else if (strcmp(argv[i], "senders") == 0)
            print_senders(argv[i + 1]);
        else if (strcmp(argv[i], "raise") == 0)
            raise((int)number);
        else if (strcmp(argv[i], "exit") == 0)
            return (int)number;
    }
    return 0;
}
