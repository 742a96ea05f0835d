/* One run of `doctor`: what it has found so far, and printing that. */
#ifndef GPUZONE_CLI_DOCTOR_DOCTOR_H
#define GPUZONE_CLI_DOCTOR_DOCTOR_H

#include "cli/common/table.h"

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

/* False, with a message, if nothing can be printed. */
bool doctor_begin(bool is_json);

/* These three give texts that last as long as the command. The first takes one from the
 * heap, or NULL. */
const char *doctor_keep(char *text);
#define doctor_text(...) doctor_keep(text_format(__VA_ARGS__))
/* The text as one word of a shell command. */
const char *doctor_word(const char *text);

/* `topic` is for scripts, and `title` for people. */
void doctor_begin_topic(const char *topic, const char *title);
bool doctor_topic_has_findings(void);
/* The topic's further findings are about this device. */
void doctor_begin_device(const char *name);
/* Lists that device. The caller fills in all but the API and the name. */
void doctor_add_device(struct doctor_device device);

/* The caller fills in the text, and any remedy and command. Unless the output is JSON, the finding
 * is printed at once. */
void doctor_add(enum severity severity, const char *id, struct doctor_finding finding);
#define FOUND(severity, id, ...) \
    doctor_add(SEVERITY_##severity, id, (struct doctor_finding){.text = __VA_ARGS__})

/* Prints the rest, and returns the exit status. */
int doctor_end(void);

#endif
