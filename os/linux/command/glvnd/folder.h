/* The folders that hold relays. Each user has one place for them, shared by all recordings. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GLVND_FOLDER_H
#define GPUZONE_OS_LINUX_COMMAND_GLVND_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

/* Finds or makes this user's place. To be freed, or NULL. */
char *relay_home_make(void);
/* Removes the folders in it that have not been used for a month. */
void relay_home_tidy(const char *home);

/* Anyone may read it, since a program may drop its privileges, and only we may write. */
bool relay_folder_make(const char *path);

/* Puts a file there in one step, since other recordings may be using the folder. With a size of 0
 * it is a link, to `contents`. Sets errno if it fails. */
bool relay_folder_put(const char *path, const char *contents, size_t size);

#endif
