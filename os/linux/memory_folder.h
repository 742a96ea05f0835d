/* Where Linux keeps files in memory. The recorder and the command both put pools there. */
#ifndef GPUZONE_OS_LINUX_MEMORY_FOLDER_H
#define GPUZONE_OS_LINUX_MEMORY_FOLDER_H

#define MEMORY_FOLDER "/dev/shm"

#endif
