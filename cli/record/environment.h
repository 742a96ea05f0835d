/* The variables that turn gpuzone on in a program and in all that it starts. */
#ifndef GPUZONE_CLI_RECORD_ENVIRONMENT_H
#define GPUZONE_CLI_RECORD_ENVIRONMENT_H

/* Makes every recorder write into `parts_folder`, and by default name its snapshots after the
 * absolute path `snapshots`. */
void environment_enable_recording(const char *parts_folder, const char *snapshots);

#endif
