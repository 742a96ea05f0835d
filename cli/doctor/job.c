/* Runs the job that doctor has asked for. */
#include "cli/doctor/job.h"

#include "cli/doctor/job_opencl.h"
#include "cli/doctor/job_opengl.h"
#include "cli/doctor/job_vulkan.h"
#include "cli/record/sample/sampler.h"

enum { SAMPLE_HZ = 1000 };

void job_main(const char *argument)
{
    /* NULL for an API that is not built. */
    static __typeof__(&job_vulkan) const by_api[LAYER_COUNT] = {CLI_API_JOBS};
    struct job *job = job_attach(argument);
    if (job->request.kind == JOB_LOAD_LIBRARY) {
        job_open_loader(job->request.library);
    } else if (job->request.kind == JOB_TRY_SAMPLING) {
        job_step("perf_event_open");
        if (!sampler_try(SAMPLE_HZ))
            job_end(JOB_FAILED, "no call stacks");
    } else {
        by_api[job->request.kind](&job->request, &job->answer);
    }
    job_end(JOB_DONE, "done");
}
