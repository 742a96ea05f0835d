/* Takes what is private out of each piece of text, and appends it. */
#include "tests/hardware/results.h"

#include "tests/hardware/base.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct secret {
    const char *text;
    const char *name;
};

static FILE *file;
static struct secret folders[8], words[4];
static size_t folder_count, word_count;

static void hide_word(const char *word, const char *name)
{
    if (word && *word)
        words[word_count++] = (struct secret){text_of("%s", word), name};
}

void results_open(const char *path)
{
    if (!(file = fopen(path, "we")))
        die("cannot write %s: %m", path);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    hide_word(host, "HOST");
    hide_word(strtok(host, "."), "HOST");
    const struct passwd *user = getpwuid(getuid());
    hide_word(user && user->pw_uid != 0 ? user->pw_name : NULL, "USER");
    hide_word(getenv("SUDO_USER"), "USER");
}

void results_hide_folder(const char *folder, const char *name)
{
    if (folder && strlen(folder) > 1 && folder_count < sizeof folders / sizeof *folders)
        folders[folder_count++] = (struct secret){folder, name};
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Each of these writes a stand-in and returns the length that it replaces, or else returns 0. */

static size_t replace_secret(FILE *out, const char *at, const struct secret *secrets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(secrets[i].text);
        if (starts_with(at, secrets[i].text) && !is_in_word(at[length])) {
            fputs(secrets[i].name, out);
            return length;
        }
    }
    return 0;
}

static size_t replace_unknown_folder(FILE *out, const char *at)
{
    static const char *const public[] = {"/usr/", "/lib", "/etc/", "/proc/", "/sys/", "/dev/"};
    if (*at != '/')
        return 0;
    for (size_t i = 0; i < sizeof public / sizeof *public; i++) {
        if (starts_with(at, public[i]))
            return 0;
    }
    const char *last_slash = memrchr(at, '/', strcspn(at, " \t\n:'\"`,;"));
    if (last_slash != at)
        fputs("...", out);
    return (size_t)(last_slash - at);
}

static char *without_secrets(const char *text)
{
    char *clean;
    size_t size;
    FILE *out = open_memstream(&clean, &size);
    for (const char *at = text; out && *at;) {
        size_t length = 0;
        if (at == text || !is_in_word(at[-1])) {
            length = replace_secret(out, at, folders, folder_count);
            length = length ? length : replace_unknown_folder(out, at);
            length = length ? length : replace_secret(out, at, words, word_count);
        }
        if (!length)
            fputc(*at, out);
        at += length ? length : 1;
    }
    if (!out || fclose(out) != 0)
        die("out of memory");
    return clean;
}

static void append(const char *clean)
{
    if (fputs(clean, file) < 0 || fflush(file) != 0)
        die("cannot write the results: %m");
    fdatasync(fileno(file));
    fputs(clean, stdout);
    fflush(stdout);
}

void results_add(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    append(without_secrets(text));
}

void results_quote(const char *text, size_t limit)
{
    /* Before the cut, which might leave half of a secret. */
    char *rest = without_secrets(text);
    if (strlen(rest) > limit)
        rest = text_of("%.*s [cut]", (int)limit, rest);
    const char *quoted = "";
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line)
            quoted = text_of("%s    %s\n", quoted, line);
    }
    append(quoted);
}
