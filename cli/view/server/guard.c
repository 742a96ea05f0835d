/* Checks a request's secret, and the headers by which a browser says where it comes from. */
#include "cli/view/server/guard.h"

#include "os/command/loopback.h"

#include <stdio.h>
#include <string.h>

static bool secret_make(char *text)
{
    uint8_t bytes[SECRET_DIGITS / 2];
    if (!os_secret_make(bytes, sizeof bytes))
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

bool secrets_make(struct secrets *secrets)
{
    return secret_make(secrets->token) && secret_make(secrets->launch_key);
}

/* NULL unless the text starts so. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* A page can point a name of its own at 127.0.0.1. Any port will do, since a tunnel changes it. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
        const char *port = after(host, names[i]);
        if (port && (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")])))
            return true;
    }
    return false;
}

static bool is(const char *header, const char *value)
{
    return header && strcmp(header, value) == 0;
}

/* Another site may link to the page, and nothing more. */
static bool is_from_own_page(const struct visit *visit, const char *name)
{
    if (visit->origin && !is(after(visit->origin, "http://"), visit->host))
        return false;
    return !visit->fetch_site || is(visit->fetch_site, "same-origin") ||
           is(visit->fetch_site, "none") || (!*name && is(visit->fetch_destination, "document"));
}

/* Takes the same time wherever they differ. */
static bool starts_with_secret(const char *text, const char *secret)
{
    unsigned difference = 0;
    for (size_t i = 0; i < SECRET_DIGITS; i++)
        difference |= (unsigned)(text[i] ^ secret[i]);
    return difference == 0;
}

enum admission guard_admit(const struct secrets *secrets, const struct visit *visit,
                           const char **name)
{
    const char *secret = after(visit->path, "/");
    if (!secret || strlen(secret) <= SECRET_DIGITS || secret[SECRET_DIGITS] != '/')
        return ADMISSION_REFUSED;
    *name = secret + SECRET_DIGITS + 1;
    if (!is_loopback(visit->host) || !is_from_own_page(visit, *name))
        return ADMISSION_REFUSED;
    if (starts_with_secret(secret, secrets->token))
        return ADMISSION_GIVEN;
    return starts_with_secret(secret, secrets->launch_key) && os_peer_is_own_user(visit->socket)
               ? ADMISSION_LAUNCH
               : ADMISSION_REFUSED;
}
