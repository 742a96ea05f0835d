/* Finds recorders by the pools among their processes' mappings, and waits for their replies. */
#include "cli/record/recorders.h"

#include "cli/record/sample/common.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLLS_PER_S = 500 };

bool process_status_read(long pid, struct process_status *status)
{
    char text[1024];
    kernel_text(text, sizeof text, "/proc/%ld/stat", pid);

    /* "PID (NAME) STATE PARENT ...", where NAME may hold anything. */
    const char *before = strchr(text, '(');
    const char *after = strrchr(text, ')');
    if (!before || !after || strlen(after) < sizeof ") S ")
        return false;
    snprintf(status->name, sizeof status->name, "%.*s", (int)(after - before - 1), before + 1);
    status->state = after[2];
    uint64_t fields[34]; /* as proc(5) numbers them */
    char *next = strrchr(text, ')') + strlen(") S");
    for (size_t i = 4; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(next, &next, 10);
    status->parent = (long)fields[4];
    status->flags = fields[9];
    status->children_faults = fields[11];
    status->threads = fields[20];
    status->start_ticks = fields[22];
    status->stack_address = fields[28];
    status->ignored_signals = fields[33];
    const bool has_kill_pending = fields[31] >> (SIGKILL - 1) & 1;
    status->is_dying = status->state != 'Z' &&
                       (has_kill_pending || status->flags & (FLAG_EXITING | FLAG_SIGNALED));
    return true;
}

static void add_pool(struct recorders *recorders, pid_t pid, const char *path)
{
    /* Under `record`, a pool is mapped by its recorder and by its writer. */
    for (size_t i = 0; i < recorders->all.count; i++) {
        if (strcmp(recorders->all.items[i].pool_path, path) == 0)
            return;
    }
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0) {
        if (errno != ENOENT) { /* else its recording has just ended */
            say("cannot open %s: %s", path, strerror(errno));
            recorders->unreachable++;
        }
        return;
    }
    struct stat status;
    struct pool_header *header = MAP_FAILED;
    if (fstat(descriptor, &status) == 0 && status.st_size >= (off_t)CHUNK_SIZE)
        header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (header == MAP_FAILED)
        return;
    /* A forked child may hold a pool before it has anything to record. */
    const bool is_pool =
        memcmp(header->magic, POOL_MAGIC, sizeof header->magic) == 0 &&
        (!header->remote.extents_reserved || header->remote.state == REMOTE_RECORDING);
    if (is_pool && header->version == FORMAT_VERSION) {
        const struct recorder found = {pid, text_format("%s", path), header, 0};
        ARRAY_APPEND(recorders->all, found);
        return;
    }
    if (is_pool) {
        say("process %d records with another version of gpuzone", pid);
        recorders->unreachable++;
    }
    munmap(header, sizeof *header);
}

static int add_process(struct recorders *recorders, pid_t pid)
{
    char *line = text_format("/proc/%d/maps", pid);
    FILE *maps = fopen(line, "re");
    int error = maps ? 0 : errno;
    size_t capacity = strlen(line);
    while (maps && getline(&line, &capacity, maps) > 0) {
        line[strcspn(line, "\n")] = 0;
        const char *path = strchr(line, '/');
        if (path && ends_with(path, POOL_SUFFIX) && strstr(line, " rw-s 00000000 "))
            add_pool(recorders, pid, path);
    }
    if (maps)
        fclose(maps);
    free(line);
    return error;
}

int recorders_find(struct recorders *recorders, pid_t pid)
{
    int error = add_process(recorders, pid);
    char *word = text_format("/proc/%d/task/*/children", pid);
    size_t capacity = strlen(word);
    glob_t lists = {0};
    glob(word, 0, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *children = fopen(lists.gl_pathv[i], "re");
        while (children && getdelim(&word, &capacity, ' ', children) > 0)
            recorders_find(recorders, (pid_t)strtol(word, NULL, 10));
        if (children)
            fclose(children);
    }
    globfree(&lists);
    free(word);
    return error;
}

void recorders_free(struct recorders *recorders)
{
    for (size_t i = 0; i < recorders->all.count; i++) {
        munmap(recorders->all.items[i].header, sizeof(struct pool_header));
        free(recorders->all.items[i].pool_path);
    }
    free(recorders->all.items);
}

void recorder_ask(struct recorder *recorder, uint32_t *requested)
{
    /* Pairs with the acquire in the recorder's writer. */
    recorder->ticket = __atomic_add_fetch(requested, 1, __ATOMIC_RELEASE);
}

static bool is_recording(const struct recorder *recorder)
{
    int descriptor = open(recorder->pool_path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const struct pool_remote *remote = &recorder->header->remote;
    const bool is_served =
        remote->extents_reserved ? !remote->has_ended : flock(descriptor, LOCK_SH | LOCK_NB) != 0;
    close(descriptor);
    return is_served;
}

/* The state is the first thread's, which may have ended ('Z') while the others run on. */
static bool is_halted(pid_t pid)
{
    struct process_status status;
    return !process_status_read(pid, &status) || status.state == 'T' || status.state == 't';
}

enum reply recorder_await(const struct recorder *recorder, const uint32_t *served,
                          unsigned patience_s)
{
    for (unsigned polls = 0;; polls++) {
        /* Looked at in this order, a process that ends meanwhile is seen to have ended. */
        const bool is_hopeless = is_halted(recorder->pid) || polls >= patience_s * POLLS_PER_S;
        const bool has_ended = !is_recording(recorder);
        /* Pairs with the recorder's release: what it has done for the request is visible. */
        if ((int32_t)(__atomic_load_n(served, __ATOMIC_ACQUIRE) - recorder->ticket) >= 0)
            return REPLY_GIVEN;
        if (has_ended || is_hopeless)
            return has_ended ? REPLY_RECORDING_ENDED : REPLY_NONE;
        usleep(1000000 / POLLS_PER_S);
    }
}
