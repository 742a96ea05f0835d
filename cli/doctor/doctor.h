/* One run of `doctor`: what it has found so far, and printing that. */
#ifndef GPUZONE_CLI_DOCTOR_DOCTOR_H
#define GPUZONE_CLI_DOCTOR_DOCTOR_H

#include "cli/common/table.h"
#include "cli/doctor/runner.h"

/* A note tells of a limit, or of something that is not there. Only a problem fails the command. */
enum severity { SEVERITY_OK, SEVERITY_NOTE, SEVERITY_PROBLEM };

struct doctor_finding {
    const char *topic;
    const char *status;
    const char *id;
    const char *device; /* this and the last two may be NULL */
    const char *text;
    const char *remedy;
    const char *command; /* for a shell */
};

struct doctor_device {
    const char *api;
    const char *name;
    const char *driver; /* this and the next may be NULL */
    const char *calibration;
    uint64_t timestamp_bits;
    double period_ns;
    uint64_t gpu_zone_count;
    int64_t error_ns;
};

struct doctor {
    int64_t timeout_ns; /* for each job */
    struct output output;
    bool is_json;
    const char *topic;  /* of the findings that follow */
    const char *device; /* that they are about; may be NULL */
    size_t problem_count;
    ARRAY(struct doctor_finding) findings;
    ARRAY(struct doctor_device) devices;
    struct text_list texts;
};

/* These three give texts that last until doctor_end(). The first takes one from the heap, or NULL.
 */
const char *doctor_keep(struct doctor *doctor, char *text);
#define doctor_text(doctor, ...) doctor_keep(doctor, text_format(__VA_ARGS__))
/* The text as one word of a shell command. */
const char *doctor_word(struct doctor *doctor, const char *text);

/* `topic` is for scripts, and `title` for people. */
void doctor_begin_topic(struct doctor *doctor, const char *topic, const char *title);

/* The caller fills in the text, and any remedy and command. Unless the output is JSON, the finding
 * is printed at once. */
void doctor_add(struct doctor *doctor, enum severity severity, const char *id,
                struct doctor_finding finding);
#define FOUND(doctor, severity, id, ...) \
    doctor_add(doctor, SEVERITY_##severity, id, (struct doctor_finding){.text = __VA_ARGS__})

/* Prints the rest, frees everything, and returns the exit status. */
int doctor_end(struct doctor *doctor);

#endif
