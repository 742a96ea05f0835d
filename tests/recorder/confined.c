/* A program that confines itself: `confined STEP...` takes the steps in order. */
#include "tests/recorder/subject.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534
#define WORKERS 40

static pthread_t workers[WORKERS];
static pthread_barrier_t gate;
static bool may_name_threads;

static void zones(long count)
{
    for (long i = 0; i < count; i++) {
        GPUZONE_SCOPE("work");
    }
}

/* Built this way, the program gives no sign beforehand that it may install a filter. */
#ifdef UNFORETOLD
#define prctl(...) syscall(SYS_prctl, __VA_ARGS__)
#endif

static void filter_install(const int *calls, size_t count, uint32_t if_listed, uint32_t otherwise)
{
    struct sock_filter rules[64] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short size = 1;
    for (size_t i = 0; i < count; i++) {
        rules[size++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)calls[i], 0, 1);
        rules[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, if_listed);
    }
    rules[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, otherwise);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                    &(struct sock_fprog){size, rules}) == 0);
}

static void filter(void)
{
    static const int allowed[] = {/* What the manual says that the recorder needs, */
                                  SYS_futex, SYS_clock_gettime, SYS_mmap, SYS_munmap,
                                  SYS_newfstatat, SYS_fstat, SYS_close, SYS_getpid, SYS_gettid,
                                  SYS_write, SYS_rt_sigprocmask,
                                  /* and what this program does. */
                                  SYS_exit, SYS_exit_group, SYS_madvise, SYS_clock_nanosleep,
                                  SYS_clone, SYS_set_robust_list, SYS_wait4};
    filter_install(allowed, sizeof allowed / sizeof *allowed, SECCOMP_RET_ALLOW,
                   SECCOMP_RET_KILL_PROCESS);
}

/* As a launcher's, which has to let the next program load. */
static void filter_for_exec(void)
{
    static const int forbidden[] = {SYS_getrusage, SYS_prctl,  SYS_flock,     SYS_fcntl,
                                    SYS_socket,    SYS_uname,  SYS_fallocate, SYS_getcwd,
                                    SYS_unlinkat,  SYS_mremap, SYS_pwrite64};
    setenv("CONFINED_AT_BIRTH", "1", true);
    filter_install(forbidden, sizeof forbidden / sizeof *forbidden, SECCOMP_RET_KILL_PROCESS,
                   SECCOMP_RET_ALLOW);
}

static void *worker_run(void *unused)
{
    if (may_name_threads)
        prctl(PR_SET_NAME, "worker");
    pthread_barrier_wait(&gate); /* hired */
    pthread_barrier_wait(&gate);
    zones(20000);
    pthread_barrier_wait(&gate);
    return unused;
}

static void workers_hire(void)
{
    pthread_barrier_init(&gate, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        REQUIRE(pthread_create(&workers[i], NULL, worker_run, NULL) == 0);
    pthread_barrier_wait(&gate);
}

static void workers_use(void)
{
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static void frames(void)
{
    for (int i = 0; i < 10; i++) {
        zones(30000);
        nanosleep(&(struct timespec){0, 2000000}, NULL);
        gpuzone_frame_mark();
    }
    REQUIRE(gpuzone_flush() != GPUZONE_ERROR_ARGUMENT);
}

static void namespaces_enter(void)
{
    REQUIRE(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
    REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWPID) == 0);
}

static void rights_drop(void)
{
    REQUIRE(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
}

static void root_change(void)
{
    REQUIRE(chroot(".") == 0 && chdir("/") == 0);
}

static void descriptors_close(void)
{
    closefrom(STDERR_FILENO + 1);
}

/* The child takes the remaining steps. */
static void child_continue(void)
{
    const pid_t child = fork();
    int status;
    if (child == 0)
        return;
    REQUIRE(waitpid(child, &status, 0) == child);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take)(void);
    } steps[] = {{"filter", filter},       {"filter_for_exec", filter_for_exec},
                 {"hire", workers_hire},   {"workers", workers_use},
                 {"frames", frames},       {"namespaces", namespaces_enter},
                 {"setuid", rights_drop},  {"chroot", root_change},
                 {"fork", child_continue}, {"close", descriptors_close}};
    may_name_threads = !getenv("CONFINED_AT_BIRTH");
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "exec") == 0)
            return execv(argv[i + 1], argv + i + 1);
        size_t step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0)
            REQUIRE(++step < sizeof steps / sizeof *steps);
        steps[step].take();
    }
    return 0;
}
