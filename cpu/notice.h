/* The recorder's only output to the user: one line on stderr. */
#ifndef GPUZONE_CPU_NOTICE_H
#define GPUZONE_CPU_NOTICE_H

/* Adds "gpuzone: " and the newline. Control characters become question marks. */
__attribute__((format(printf, 1, 2))) void notice(const char *format, ...);

#endif
