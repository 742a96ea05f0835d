/* A folder of pools, with its mailbox. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_FOLDER_H
#define GPUZONE_CLI_RECORD_DRAIN_FOLDER_H

#include "format/mailbox.h"

#include <stdbool.h>

struct pool_folder {
    char *path;
    char *mailbox_path;
    struct mailbox *mailbox;
    int lock; /* whoever has this descriptor keeps the folder from being taken for a stale one */
};

/* Makes one within `parent`, and removes those that a killed `record` left there. */
bool pool_folder_create(struct pool_folder *folder, const char *parent);

void pool_folder_remove(const struct pool_folder *folder);
void pool_folder_close(struct pool_folder *folder);

#endif
