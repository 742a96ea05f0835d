/* The start and the end of a job's process, and calling a loader that is not linked. */
#include "cli/doctor/job.h"

#include "cli/common/command.h"
#include "cli/record/sample/probes.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SAMPLE_HZ = 1000 };

static struct job *job;
static void *loader;

/* LeakSanitizer asks this, where it is built in. A job leaves its memory to the kernel. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return job != NULL;
}

const struct job_request *job_request(void)
{
    return &job->request;
}

void job_step(const char *name)
{
    SET_TEXT(job->answer.step, name);
}

void job_end(enum job_end end, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->answer.error, sizeof job->answer.error, format, arguments);
    va_end(arguments);
    job->answer.end = end;
    job_step("exit");
    exit(STATUS_DONE);
}

void job_check(int result)
{
    if (result != 0)
        job_end(JOB_FAILED, "%s returned %d", job->answer.step, result);
}

void job_open_loader(const char *name)
{
    job_step("dlopen");
    loader = dlopen(name, RTLD_NOW);
    if (!loader)
        job_end(JOB_NO_LOADER, "%s", dlerror());
}

void *job_function(const char *name)
{
    job_step(name);
    void *function = dlsym(loader, name);
    if (!function)
        job_end(JOB_FAILED, "the loader has no %s", name);
    return function;
}

static int note_if_named(struct dl_phdr_info *library, size_t size, void *file_name)
{
    (void)size;
    const bool is_named = strcmp(basename(library->dlpi_name), file_name) == 0;
    if (is_named && !realpath(library->dlpi_name, job->answer.layer))
        SET_TEXT(job->answer.layer, library->dlpi_name);
    return is_named;
}

void job_note_layer(const char *file_name)
{
    dl_iterate_phdr(note_if_named, (void *)file_name);
}

void job_main(const char *descriptor_text)
{
    const int descriptor = (int)strtol(descriptor_text, NULL, 10);
    job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (job == MAP_FAILED)
        exit(STATUS_UNUSABLE);
    close(descriptor);

    const unsigned kind = job->request.kind;
    if (kind == JOB_LOAD_LIBRARY) {
        job_open_loader(job->request.library);
    } else if (kind == JOB_TRY_SAMPLING) {
        struct probes probes;
        job_step("perf_event_open");
        probes_choose(&probes, SAMPLE_HZ);
        if (!probes.requests[PROBE_STACKS].size)
            job_end(JOB_FAILED, "no call stacks");
    } else {
        static void (*const jobs[LAYER_COUNT])(struct job_answer *, int) = {CLI_API_JOBS};
        jobs[kind](&job->answer, job->request.device);
    }
    job_end(JOB_DONE, "done");
}
