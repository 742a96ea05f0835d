/* What `record` learns of a program's threads from outside: their names and context switches. */
#include "format/mailbox.h"
#include "os/command/processes.h"
#include "tests/support/command.h"
#include "tests/support/timeline.h"

#include <gpuzone/gpuzone.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each calls twice, so together they go round the mailbox. */
enum { THREADS = MAILBOX_CALLS * 3 / 4 };

static void *record_and_rename(void *name)
{
    GPUZONE_SCOPE("work");
    pthread_setname_np(pthread_self(), name);
    return NULL;
}

/* It also takes tickets and leaves them unused, as callers do that are killed. */
static int be_program(void)
{
    const char *paths = getenv(MAILBOX_VARIABLE);
    const int file =
        paths ? open(test_format("%.*s", (int)strcspn(paths, ":"), paths), O_RDWR) : -1;
    struct mailbox *mailbox =
        mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mailbox == MAP_FAILED)
        return 1;
    for (unsigned i = 0; i < THREADS; i++) {
        const uint32_t unused = i == 1 ? 1 : i == THREADS - 2 ? 3 * MAILBOX_CALLS : 0;
        __atomic_add_fetch(&mailbox->last_ticket, unused, __ATOMIC_RELAXED);
        pthread_t thread;
        if (pthread_create(&thread, NULL, record_and_rename, (char *)test_format("worker %u", i)))
            return 1;
        pthread_join(thread, NULL);
    }
    return 0;
}

static void every_thread_has_its_last_name_in_spite_of_unused_tickets(void **state)
{
    (void)state;
    const char *trace = scratch_path("threads.gpuz");
    const struct outcome outcome =
        run_gpuzone("record", "-o", trace, "--", path_of_self(), "program");
    assert_status(&outcome, 0);
    struct timeline timeline = timeline_load(trace);
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone"), THREADS);
    for (unsigned i = 0; i < THREADS; i++)
        timeline_only(&timeline, .type = "thread", .name = test_format("worker %u", i));
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

static void an_open_file_follows_the_switches_of_its_thread(void **state)
{
    (void)state;
    FILE *switches = os_thread_switches_open(os_own_pid(), os_own_pid());
    assert_non_null(switches);
    for (int i = 0; i < 3; i++) {
        struct rusage before, after;
        struct os_thread_state thread;
        usleep(100);
        getrusage(RUSAGE_THREAD, &before);
        assert_true(os_thread_switches_read(switches, &thread));
        getrusage(RUSAGE_THREAD, &after);
        assert_in_range(thread.sleeps, before.ru_nvcsw, after.ru_nvcsw);
        assert_in_range(thread.preemptions, before.ru_nivcsw, after.ru_nivcsw);
    }
    fclose(switches);
}

static void an_open_file_tells_when_its_thread_is_gone(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    FILE *switches = os_thread_switches_open(child, child);
    assert_non_null(switches);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_false(os_thread_switches_read(switches, &(struct os_thread_state){0}));
    fclose(switches);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        return be_program();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_has_its_last_name_in_spite_of_unused_tickets),
        cmocka_unit_test(an_open_file_follows_the_switches_of_its_thread),
        cmocka_unit_test(an_open_file_tells_when_its_thread_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
