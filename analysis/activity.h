/* What a thread does in a CPU zone, told by the names that the layers give to API calls. */
#ifndef GPUZONE_ANALYSIS_ACTIVITY_H
#define GPUZONE_ANALYSIS_ACTIVITY_H

enum activity {
    ACTIVITY_WORK, /* a zone of the program's */
    ACTIVITY_CALL, /* any other call of an API */
    ACTIVITY_SUBMIT,
    ACTIVITY_PRESENT,
    ACTIVITY_FENCE,
    ACTIVITY_READ_BACK,
    ACTIVITY_COMPILE,
    ACTIVITY_LOCK, /* these three are no CPU zones */
    ACTIVITY_GPU,
    ACTIVITY_SAMPLE,
    ACTIVITY_COUNT
};

enum activity activity_of(const char *zone_name);

#endif
