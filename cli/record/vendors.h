/* The vendors that libglvnd could load in this environment. */
#ifndef GPUZONE_CLI_RECORD_VENDORS_H
#define GPUZONE_CLI_RECORD_VENDORS_H

#include "cli/common/base.h"
#include "cli/doctor/binary.h"

#define EGL_FILES_VARIABLE "__EGL_VENDOR_LIBRARY_FILENAMES"
#define EGL_FOLDERS_VARIABLE "__EGL_VENDOR_LIBRARY_DIRS"

struct vendor {
    char *name; /* what libglvnd passes to dlopen(): a file's name, or an absolute path */
    char *path; /* what that leads to, or NULL */
};

struct vendors {
    ARRAY(struct vendor) list;
};

/* One of the JSON files that tell libEGL of its vendors. */
struct egl_entry {
    char *file;
    char *version; /* these two are NULL if it cannot be understood */
    char *library; /* as a vendor's name */
};

struct egl_list {
    const char *variable;            /* the one that can replace the list */
    char *value;                     /* its own, or else libEGL's default */
    bool names_files;                /* and not folders */
    ARRAY(struct egl_entry) entries; /* in libEGL's order */
};

/* It has no entries if it is not known for sure. `program` may be NULL. */
struct egl_list egl_list_read(const char *program);
void egl_list_free(struct egl_list *list);

/* Those of GLX and EGL for programs of that kind, with all that the list names by a path. */
struct vendors vendors_find(struct binary kind, const struct egl_list *list);
void vendors_free(struct vendors *vendors);

/* With a zero after its end. To be freed; NULL if it is no regular file that can be read. */
char *file_contents(const char *path, size_t *size);

#endif
