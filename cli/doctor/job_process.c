/* The start and the end of a job's process, and calling a loader that is not linked. */
#include "cli/doctor/job_process.h"

#include "cli/common/command.h"
#include "os/command/job.h"

static struct job *job;
static void *loader;

/* LeakSanitizer asks this, where it is built in. A job leaves its memory to the kernel. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return job != NULL;
}

struct job *job_attach(const char *argument)
{
    job = os_job_attach(argument, sizeof *job);
    if (!job)
        exit(STATUS_UNUSABLE);
    return job;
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
    const char *why;
    loader = os_library_load(name, &why);
    if (!loader)
        job_end(JOB_NO_LOADER, "%s", why);
}

void *job_function(const char *name)
{
    job_step(name);
    void *function = os_library_symbol(loader, name);
    if (!function)
        job_end(JOB_FAILED, "the loader has no %s", name);
    return function;
}

void job_note_layer(const char *file_name)
{
    char *path = os_loaded_library_path(file_name);
    if (path)
        SET_TEXT(job->answer.layer, path);
    free(path);
}
