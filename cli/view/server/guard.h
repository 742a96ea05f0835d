/* Decides who gets an answer. docs/viewer.md says what each rule is for. */
#ifndef GPUZONE_CLI_VIEW_SERVER_GUARD_H
#define GPUZONE_CLI_VIEW_SERVER_GUARD_H

#include <stdbool.h>

enum { SECRET_DIGITS = 32 };

/* A browser is started with an address on its command line, which every user can read. So that one
 * has the launch key, which leads only our own user on to the token. */
struct secrets {
    char token[SECRET_DIGITS + 1];
    char launch_key[SECRET_DIGITS + 1];
};

/* False with errno set. */
bool secrets_make(struct secrets *secrets);

/* A header that was not sent is NULL. */
struct visit {
    const char *path;
    const char *host, *origin, *fetch_site, *fetch_destination;
    int socket;
};

enum admission { ADMISSION_REFUSED, ADMISSION_LAUNCH, ADMISSION_GIVEN };

/* If it is given, `*name` is the rest of the path. */
enum admission guard_admit(const struct secrets *secrets, const struct visit *visit,
                           const char **name);

#endif
