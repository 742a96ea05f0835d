/* Sizes the plant, and works, sleeps, waits for a lock or compiles for that long. */
#include "tests/oracle/subject/plant.h"

#include "tests/oracle/subject/back_end.h"

#include <gpuzone/locks.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define HITCH_NS (140 * MS)
#define LIMIT_NS (24 * MS)

static unsigned plant_strength;

int64_t plant_ns(unsigned frame)
{
    if (plan.is_hitch)
        return frame == plan.hitch_frame ? HITCH_NS * plant_strength : 0;
    return LIMIT_NS * plant_strength;
}

static int64_t weight(unsigned part)
{
    if (part == plan.dearest)
        return 60;
    if (plan.growth != NEAR_EQUAL_PARTS)
        return 0;
    if (part == plan.runner_up)
        return 48;
    return plan.is_hitch ? 0 : 38 + part;
}

int64_t plant_part_ns(unsigned frame, unsigned part)
{
    int64_t all = weight(plan.dearest);
    for (unsigned i = 0; i < plan.passes; i++)
        all += i == plan.dearest ? 0 : weight(i);
    return plant_ns(frame) * weight(part) / all;
}

int64_t usual_pass_ns(unsigned pass)
{
    int64_t all_ns = MS;
    if (plan.heavy_gpu)
        all_ns = LIMIT_NS * plant_strength / 3;
    else if (plan.cause == STALL && !plan.turns)
        all_ns = 8 * MS * plant_strength; /* so that the frames in flight add up to a hitch */
    /* The pass that is usually dearest is not the one that grows. */
    return all_ns * (pass == plan.runner_up ? 2 : 1) / (plan.passes + 1);
}

void plant_take_turn(unsigned frame, int64_t ns)
{
    int64_t start_ns = now_ns(), start_cpu_ns = cpu_time_ns();
    zone_begin("prepare");
    while (now_ns() < start_ns + ns)
        work_for(MS / 10);
    zone_end();
    ledger_note(PLANTED | HELD, frame, NULL, start_ns);
    ledger_note_work(cpu_time_ns() - start_cpu_ns, now_ns() - start_ns);
}

static void work(unsigned frame)
{
    zone_begin("simulate");
    for (unsigned part = 0; part < plan.passes; part++) {
        int64_t start_ns = now_ns(), ns = plant_part_ns(frame, part) + MS / 20;
        zone_begin(work_names[part]);
        work_for(ns);
        zone_end();
        ledger_note(PLANTED, frame, work_names[part], start_ns);
        ledger_note_work(ns, now_ns() - start_ns);
    }
    zone_end();
}

/* A read that the kernel answers late, as from a slow disk. */
static void read_slowly(int64_t ns)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec delay = {.it_value = {ns / (1000 * MS), (long)(ns % (1000 * MS))}};
    uint64_t expirations;
    NEED(timerfd_settime(timer, 0, &delay, NULL) == 0);
    NEED(read(timer, &expirations, sizeof expirations) > 0);
    close(timer);
}

static void be_asleep(unsigned frame)
{
    static const char *const names[] = {"back off", "load file", "frame cap"};
    static int64_t last_wake_ns; /* only the renderer has a cap */
    int64_t start_ns = now_ns();
    zone_begin(names[plan.sleep]);
    if (plan.sleep == FRAME_CAP) {
        sleep_until(last_wake_ns + plant_ns(frame));
        last_wake_ns = now_ns();
    } else if (plan.sleep == BLOCKED_READ) {
        read_slowly(plant_ns(frame));
    } else {
        sleep_for(plant_ns(frame));
    }
    zone_end();
    ledger_note(PLANTED, frame, names[plan.sleep], start_ns);
}

#define LOCK_NAME "asset cache"

static struct {
    gpuzone_mutex mutex;
    pthread_t thread;
    sem_t asked, holding;
    int64_t hold_ns; /* 0: the thread is to stop */
} holder = {.mutex = GPUZONE_MUTEX_INIT(LOCK_NAME)};

static void *hold_lock(void *unused)
{
    for (take(&holder.asked); holder.hold_ns; take(&holder.asked)) {
        int64_t ns = holder.hold_ns;
        zone_begin("stream assets");
        gpuzone_mutex_lock(&holder.mutex);
        sem_post(&holder.holding);
        (plan.holder_works ? work_for : sleep_for)(ns);
        gpuzone_mutex_unlock(&holder.mutex);
        zone_end();
    }
    return unused;
}

static void wait_for_lock(unsigned frame)
{
    holder.hold_ns = plant_ns(frame);
    sem_post(&holder.asked);
    take(&holder.holding);
    zone_begin("find assets");
    int64_t start_ns = now_ns();
    gpuzone_mutex_lock(&holder.mutex);
    ledger_note(PLANTED, frame, LOCK_NAME, start_ns);
    gpuzone_mutex_unlock(&holder.mutex);
    zone_end();
}

static void compile(unsigned frame)
{
    zone_begin("load materials");
    for (int64_t end_ns = now_ns() + plant_ns(frame); now_ns() < end_ns;)
        back_end->compile(&frame);
    zone_end();
}

void plant_act(enum actor actor, unsigned frame)
{
    if (actor != plan.actor)
        return;
    if (plan.cause == CPU)
        work(frame);
    else if (!plant_ns(frame))
        return;
    else if (plan.cause == SLEEP)
        be_asleep(frame);
    else if (plan.cause == LOCK)
        wait_for_lock(frame);
    else if (plan.cause == COMPILE)
        compile(frame);
}

void plant_open(unsigned strength)
{
    plant_strength = strength;
    if (plan.cause != LOCK)
        return;
    sem_init(&holder.asked, 0, 0);
    sem_init(&holder.holding, 0, 0);
    holder.thread = thread_start("streamer", hold_lock, NULL);
}

void plant_close(void)
{
    if (plan.cause != LOCK)
        return;
    holder.hold_ns = 0;
    sem_post(&holder.asked);
    pthread_join(holder.thread, NULL);
}
