/* One run of `doctor`: what it has found so far, and printing that. */
#ifndef GPUZONE_CLI_DOCTOR_EXAM_H
#define GPUZONE_CLI_DOCTOR_EXAM_H

#include "cli/common/table.h"
#include "cli/doctor/runner.h"

/* A note tells of a limit, or of something that is not there. Only a problem fails the command. */
enum severity { SEVERITY_OK, SEVERITY_NOTE, SEVERITY_PROBLEM };

struct finding {
    const char *topic;
    const char *status;
    const char *id;
    const char *device; /* this and the last two may be NULL */
    const char *text;
    const char *remedy;
    const char *command; /* for a shell */
};

struct examined_device {
    const char *api;
    const char *name;
    const char *driver; /* this and the next may be NULL */
    const char *calibration;
    uint64_t timestamp_bits;
    double period_ns;
    uint64_t gpu_zone_count;
    int64_t error_ns;
};

struct exam {
    struct runner runner;
    struct output output;
    bool is_json;
    const char *topic;  /* of the findings that follow */
    const char *device; /* the same; may be NULL */
    size_t problem_count;
    ARRAY(struct finding) findings;
    ARRAY(struct examined_device) devices;
    ARRAY(char *) texts;
};

/* These texts last as long as the exam. */
const char *exam_keep(struct exam *exam, char *text);
#define exam_text(exam, ...) exam_keep(exam, text_format(__VA_ARGS__))
/* As one word of a shell command. */
const char *exam_word(struct exam *exam, const char *text);

/* `topic` is for scripts, and `title` for people. */
void exam_begin_topic(struct exam *exam, const char *topic, const char *title);

/* As text, a finding is printed at once. Give it its text, and any remedy and command. */
void exam_add(struct exam *exam, enum severity severity, const char *id, struct finding finding);
#define FOUND(exam, severity, id, ...) \
    exam_add(exam, SEVERITY_##severity, id, (struct finding){.text = __VA_ARGS__})

/* Prints the rest, frees everything, and returns the exit status. */
int exam_end(struct exam *exam);

#endif
