/* A job is what `doctor` does with a loader or a driver. It runs in a process of its own, and
 * answers in shared memory, so that what it found outlives a crash. This is what is asked and
 * answered, and the functions for use within that process. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_PROCESS_H
#define GPUZONE_CLI_DOCTOR_JOB_PROCESS_H

#include "cli/record/layers.h"
#include "os/common.h"

/* A job's kind is one of these, or an enum gpu_api. */
enum { JOB_LOAD_LIBRARY = LAYER_COUNT, JOB_TRY_SAMPLING };
enum { JOB_COUNT_DEVICES = -1, JOB_SUBMITS = 8 };

struct job_request {
    unsigned kind;
    int device;
    bool times_profiling; /* OpenCL: after the usual work */
    char library[OS_PATH_SIZE];
};

enum job_end {
    JOB_CRASHED, /* or was ended by a driver's exit() */
    JOB_HUNG,
    JOB_DONE,
    JOB_FAILED,
    JOB_NO_LOADER,
    JOB_NO_DEVICE,
};

struct job_answer {
    enum job_end end;
    char step[64];            /* the call that it last began */
    char error[512];          /* unless `end` is JOB_DONE */
    char layer[OS_PATH_SIZE]; /* gpuzone's, if that was loaded */
    uint32_t device_count;
    char device[256];
    char calibration[64]; /* what gives pairs of GPU and CPU times; may be empty */
    uint32_t timestamp_bits;
    uint32_t untimed_families; /* of queues */
    double period_ns;
    char platform[256]; /* these three are OpenCL's */
    int64_t plain_command_ns, profiled_command_ns;
};

struct job {
    struct job_request request;
    struct job_answer answer;
};

/* Each is in a file of its name, which is compiled only if that API is built. */
void job_vulkan(const struct job_request *request, struct job_answer *answer);
void job_opengl(const struct job_request *request, struct job_answer *answer);
void job_opencl(const struct job_request *request, struct job_answer *answer);

/* Attaches to the shared memory that the argument names, or ends the process. */
struct job *job_attach(const char *argument);

/* These end the job if the library or the function is missing. CALL() calls a function of the
 * loader. */
void job_open_loader(const char *name);
void *job_function(const char *name);
#define CALL(name, ...) ((__typeof__(&(name)))job_function(#name))(__VA_ARGS__)

/* Notes which call comes next, for the report of a crash or a hang. */
void job_step(const char *name);
/* Ends the job unless the last call's result is 0. */
void job_check(int result);
/* Answers with the path of the layer that has that file name, if it is loaded. */
void job_note_layer(const char *file_name);
__attribute__((format(printf, 2, 3))) _Noreturn void job_end(enum job_end end, const char *format,
                                                             ...);

#define SET_TEXT(array, text) snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

#endif
