/* A job: the part of `doctor` that touches a loader or a driver. It runs in a process of its own,
 * which is this executable under another name, and answers in shared memory, so that what it found
 * outlives a crash. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_H
#define GPUZONE_CLI_DOCTOR_JOB_H

#include "cli/record/layers.h"

#include <limits.h>
#include <stdint.h>

#define JOB_NAME "gpuzone-doctor-job"

/* The kinds below these are enum gpu_api. */
enum { JOB_LOAD_LIBRARY = LAYER_COUNT, JOB_TRY_SAMPLING };
enum { JOB_COUNT_DEVICES = -1, JOB_SUBMITS = 8 };

struct job_request {
    unsigned kind;
    int device;
    bool times_profiling; /* OpenCL: after the usual work */
    char library[PATH_MAX];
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
    char step[64];        /* the call that it last began */
    char error[512];      /* unless it is done */
    char layer[PATH_MAX]; /* gpuzone's, if that was loaded */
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

/* `descriptor` is the number, as text, of a file that holds a struct job. */
_Noreturn void job_main(const char *descriptor);

/* For the jobs themselves. */
void job_vulkan(struct job_answer *answer, int device);
void job_opengl(struct job_answer *answer, int device);
void job_opencl(struct job_answer *answer, int device);

const struct job_request *job_request(void);

/* These end the job if the library or the function is missing. */
void job_open_loader(const char *name);
void *job_function(const char *name);
#define CALL(name, ...) ((__typeof__(&(name)))job_function(#name))(__VA_ARGS__)

void job_step(const char *name);
/* Ends the job unless the last call's result is 0. */
void job_check(int result);
void job_note_layer(const char *file_name);
__attribute__((format(printf, 2, 3))) _Noreturn void job_end(enum job_end end, const char *format,
                                                             ...);

#define SET_TEXT(array, text) snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

#endif
