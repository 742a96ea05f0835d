/* Finds libmicrohttpd's functions. */
#include "cli/view/server/http_library.h"

#include "cli/common/messages.h"
#include "os/libraries.h"

#define LIBRARY "libmicrohttpd.so.12"

struct http_library http;

bool http_library_load(void)
{
    bool has_all = true;
#define FIND(name)                                                                 \
    http.name = (__typeof__(http.name))os_library_function(LIBRARY, "MHD_" #name); \
    has_all &= http.name != NULL;
    HTTP_FUNCTIONS(FIND)
    if (!has_all)
        say("the viewer needs " LIBRARY ", which cannot be loaded; install libmicrohttpd");
    return has_all;
}
