/* Reads shell text for expansions that have a default. It does not follow what a script runs. */
#include "cli/record/defaults.h"

#include "cli/doctor/checks.h"
#include "cli/record/environment.h"
#include "cli/record/vendors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_NOT_FOUND = 127, MAX_SCRIPT_SIZE = 256 * 1024 };

static struct variable {
    const char *name;
    bool was_unset;
    char obstacle[320];
} variables[] = {{.name = "LD_LIBRARY_PATH"}, {.name = EGL_FOLDERS_VARIABLE}};

static bool is_in_comment(const char *text, const char *place)
{
    while (place > text && place[-1] != '\n')
        place--;
    return place[strspn(place, " \t")] == '#';
}

static bool gives_default(const char *text, const char *name)
{
    for (const char *next = text; (next = strstr(next, "${"));) {
        next += 2;
        if (strncmp(next, name, strlen(name)) != 0)
            continue;
        next += strlen(name);
        next += *next == ':';
        if ((*next == '-' || *next == '=') && next[1 + strspn(next + 1, "\"'")] != '}' &&
            !is_in_comment(text, next))
            return true;
    }
    return false;
}

static void text_search(const char *text, const char *source)
{
    for (struct variable *each = variables; each < variables + COUNT_OF(variables); each++) {
        if (each->was_unset && gives_default(text, each->name))
            snprintf(each->obstacle, sizeof each->obstacle,
                     "%.160s gives %s a default, so record left it unset", source, each->name);
    }
}

/* The text ends at the first zero, which a binary file has early. Frees the path. */
static void file_search(char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    if (file) {
        char *text = allocated(malloc(MAX_SCRIPT_SIZE + 1));
        text[fread(text, 1, MAX_SCRIPT_SIZE, file)] = '\0';
        text_search(text, path);
        free(text);
        fclose(file);
    }
    free(path);
}

/* A shell runs a script from the working folder as well as from PATH. */
static void script_search(const char *name)
{
    char *local = text_format("./%s", name);
    file_search(program_find(name));
    if (!strchr(name, '/'))
        file_search(program_find(local));
    free(local);
}

void defaults_find(char *const *command)
{
    for (struct variable *each = variables; each < variables + COUNT_OF(variables); each++)
        each->was_unset = !environment_get(each->name, NULL);
    for (; command && *command; command++) {
        text_search(*command, "the command");
        script_search(*command);
        char *copy = text_format("%s", *command);
        for (char *rest = copy, *word; (word = strtok_r(rest, " \t\n;&|()\"'", &rest));) {
            if (strcmp(word, *command) != 0)
                script_search(word);
        }
        free(copy);
    }
}

const char *defaults_obstacle(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (variables[i].obstacle[0] && strcmp(variables[i].name, variable) == 0)
            return variables[i].obstacle;
    }
    return NULL;
}

void defaults_explain_status(int status)
{
    if (status == STATUS_NOT_FOUND && variables[0].was_unset &&
        environment_get(variables[0].name, NULL))
        say("if a library was not found: record set LD_LIBRARY_PATH, which a script may fill in "
            "only when it is unset; --api vulkan,opencl leaves it alone");
}
