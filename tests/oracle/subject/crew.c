/* Workers, bystanders, and the thread that feeds the background queue. */
#include "tests/oracle/subject/crew.h"

#include "tests/oracle/subject/back_end.h"
#include "tests/oracle/subject/plant.h"

#include <gpuzone/locks.h>
#include <stdatomic.h>

static struct {
    pthread_t threads[MAX_WORKERS + 3];
    unsigned thread_count;
    atomic_bool stops;
    sem_t job_ready[MAX_WORKERS], job_done;
    unsigned frame;
    uint32_t background_rounds;
} crew;

static void *do_jobs(void *job_ready)
{
    /* The lock has one holder to ask, and PoCL builds one program at a time. */
    bool shares_plant = plan.cause == COMPILE && plan.api == VULKAN;
    for (take(job_ready); !crew.stops; take(job_ready)) {
        zone_begin("job");
        work_for(MS / 5);
        if (shares_plant || job_ready == &crew.job_ready[0])
            plant_act(WORKERS, crew.frame);
        zone_end();
        sem_post(&crew.job_done);
    }
    return NULL;
}

void crew_run_jobs(unsigned frame)
{
    if (!plan.workers)
        return;
    crew.frame = frame;
    for (unsigned i = 0; i < plan.workers; i++)
        sem_post(&crew.job_ready[i]);
    zone_begin("wait for jobs");
    for (unsigned i = 0; i < plan.workers; i++)
        take(&crew.job_done);
    zone_end();
}

static void hold_log(void)
{
    static gpuzone_mutex mutex = GPUZONE_MUTEX_INIT("log");
    gpuzone_mutex_lock(&mutex);
    sleep_for(17 * MS);
    gpuzone_mutex_unlock(&mutex);
    sleep_for(MS);
}

static void *stand_by(void *unused)
{
    while (!crew.stops) {
        zone_begin("background task");
        if (plan.bystander == BUSY_THREAD)
            work_for(7 * MS);
        else if (plan.bystander == SLEEPING_THREAD)
            sleep_for(70 * MS);
        else if (plan.bystander == RIVAL_THREADS)
            hold_log();
        else
            back_end->compile(NULL);
        zone_end();
    }
    return unused;
}

static void *feed_background_queue(void *unused)
{
    while (!crew.stops)
        back_end->background_job(crew.background_rounds);
    return unused;
}

static void add_thread(const char *name, void *(*run)(void *), void *argument)
{
    crew.threads[crew.thread_count++] = thread_start(name, run, argument);
}

void crew_start(uint32_t background_rounds)
{
    crew.background_rounds = background_rounds;
    sem_init(&crew.job_done, 0, 0);
    for (unsigned i = 0; i < plan.workers; i++) {
        sem_init(&crew.job_ready[i], 0, 0);
        add_thread("worker", do_jobs, &crew.job_ready[i]);
    }
    if (plan.bystander)
        add_thread("bystander", stand_by, NULL);
    if (plan.bystander == RIVAL_THREADS)
        add_thread("bystander", stand_by, NULL);
    if (plan.background_queue)
        add_thread("baker", feed_background_queue, NULL);
}

void crew_stop(void)
{
    crew.stops = true;
    for (unsigned i = 0; i < plan.workers; i++)
        sem_post(&crew.job_ready[i]);
    for (unsigned i = 0; i < crew.thread_count; i++)
        pthread_join(crew.threads[i], NULL);
}
