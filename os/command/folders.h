/* Folders, for the command. A function that fails sets errno. Each path that is returned is to be
 * freed. */
#ifndef GPUZONE_OS_COMMAND_FOLDERS_H
#define GPUZONE_OS_COMMAND_FOLDERS_H

#include "base/text.h"

/* Adds the path of each entry whose name matches the pattern, in the order of strcmp(). */
bool os_folder_list(const char *folder, const char *pattern, struct text_list *paths);

/* NULL if the working folder is gone. */
char *os_working_folder(void);

/* Makes a folder in `parent` that only this user can enter, named `stem` and six more letters.
 * Returns its real path, or NULL. */
char *os_private_folder_create(const char *parent, const char *stem);

/* Whether it is such a folder of this user's; if it is a link to one, that must be the user's too.
 */
bool os_folder_is_private(const char *path);
bool os_link_create(const char *target, const char *path);
/* Only if it is this user's, and leads to nothing. */
void os_link_remove_if_dangling(const char *path);

/* Where large temporary files can go, best first: the one at `index`, or NULL after the last. */
const char *os_large_temporary_folder(size_t index);
/* Whether that is one of them whatever the user's variables say. */
bool os_is_usual_temporary_folder(const char *folder);

/* Makes those of the folders above `path` that are missing. */
void os_parent_folders_create(const char *path, bool are_private);

/* Only if it is empty. */
bool os_folder_remove(const char *folder);
void os_folder_remove_with_contents(const char *folder);

#endif
