/* The vendors that libglvnd could load in this environment. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GLVND_VENDORS_H
#define GPUZONE_OS_LINUX_COMMAND_GLVND_VENDORS_H

#include "base/allocate.h"
#include "os/command/binary.h"

struct vendor {
    char *name; /* what libglvnd passes to dlopen(): a file's name, or an absolute path */
    char *path; /* what that leads to, or NULL */
};

typedef ARRAY(struct vendor) vendor_list;

/* One of the JSON files that tell libEGL of its vendors. */
struct egl_entry {
    char *file;
    char *version; /* these two are NULL if it cannot be understood */
    char *library; /* as a vendor's name */
};

struct egl_list {
    const char *variable;            /* the one that can replace the list */
    bool names_files;                /* and not folders */
    char *value;                     /* the variable's, or else libEGL's default */
    ARRAY(struct egl_entry) entries; /* in libEGL's order */
};

/* Fills in a list of which the first two members are set. It gets no entries if they are not known
 * for sure. `program` may be NULL. */
void egl_list_read(struct egl_list *list, const char *program);
void egl_list_free(struct egl_list *list);

/* Those of GLX and EGL for programs of that kind, with all that the list names by a path. */
vendor_list vendors_find(struct os_binary kind, const struct egl_list *list);
void vendors_free(vendor_list *vendors);

#endif
