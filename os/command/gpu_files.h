/* Notices when any process on the machine opens the files that lead to a GPU, or gpuzone's library.
 * It cannot tell which process did. */
#ifndef GPUZONE_OS_COMMAND_GPU_FILES_H
#define GPUZONE_OS_COMMAND_GPU_FILES_H

#include <stdbool.h>
#include <stdint.h>

struct os_gpu_file_watch {
    bool may_have_opened_gpu; /* also set if there is no telling */
    bool has_opened_recorder;

    int events, recorder, last, stop; /* the system's own */
};

/* False if os_gpu_file_watch_stop() would not work. It stays open until the command ends. */
bool os_gpu_file_watch_open(struct os_gpu_file_watch *watch, const char *recorder_path);

/* Updates the two flags. True if anything was opened since the last call. */
bool os_gpu_file_watch_read(struct os_gpu_file_watch *watch);

/* Updates them for the last time. The earlier this comes, the sooner the command can exit. */
void os_gpu_file_watch_end(struct os_gpu_file_watch *watch);

/* Sleeps for that long at most. False, at once, after another thread has called the stop. */
bool os_gpu_file_watch_wait(const struct os_gpu_file_watch *watch, int64_t ns, bool until_opening);
void os_gpu_file_watch_stop(const struct os_gpu_file_watch *watch);

#endif
