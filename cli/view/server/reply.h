/* Works out the body that answers a request. It knows nothing of HTTP. */
#ifndef GPUZONE_CLI_VIEW_SERVER_REPLY_H
#define GPUZONE_CLI_VIEW_SERVER_REPLY_H

#include "cli/view/server/routes.h"

/* Its texts are to be freed, and its file closed. */
struct reply_body {
    FILE *file; /* temporary, so that a large download takes no memory; NULL on failure */
    char *download_name;
    char *error; /* on failure */
};

/* Sets the question's recording for the time of the answer. `socket` is that of whoever asks. */
struct reply_body reply_make(struct answer_lanes *lanes, const struct route *route,
                             struct question *question, int socket);

#endif
