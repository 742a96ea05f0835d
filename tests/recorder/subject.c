/* Finds the scenario, and what the scenarios share. */
#include "tests/recorder/subject.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

void work(long count)
{
    for (long i = 0; i < count; i++) {
        GPUZONE_SCOPE("work");
    }
}

void sleep_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

void run_threads(int count, void *(*run)(void *), void *argument)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_attr_t attributes;
    REQUIRE(threads && pthread_attr_init(&attributes) == 0);
    pthread_attr_setstacksize(&attributes, (size_t)2 << 20);
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], &attributes, run, argument) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
    free(threads);
}

int main(int argc, char **argv)
{
    const struct scenario *const lists[] = {session_scenarios, life_scenarios, flight_scenarios,
                                            interrupted_scenarios, capture_scenarios};
    for (size_t i = 0; argc > 1 && i < sizeof lists / sizeof lists[0]; i++) {
        for (const struct scenario *each = lists[i]; each->name; each++) {
            if (strcmp(each->name, argv[1]) == 0)
                return each->run(argc > 2 ? argv[2] : "");
        }
    }
    fputs("no such scenario\n", stderr);
    return 99;
}
