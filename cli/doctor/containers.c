/* Recognises Flatpak and Steam's container, and says how to get the layers into them. */
#include "cli/doctor/containers.h"

#include "os/command/files.h"
#include "os/command/self.h"

#include <stdlib.h>

enum container container_around_us(void)
{
    /* Steam's container may be inside Flatpak's, and is then the one that decides. */
    const char *manager = os_variable_or("container", "");
    if (strcmp(manager, "pressure-vessel") == 0 || os_path_status("/run/pressure-vessel").kind)
        return CONTAINER_STEAM;
    if (strcmp(manager, "flatpak") == 0 || os_path_status("/.flatpak-info").kind)
        return CONTAINER_FLATPAK;
    return CONTAINER_NONE;
}

enum container container_of_program(struct doctor *doctor, const char *path)
{
    const char *real = doctor_keep(doctor, os_real_path(path));
    real = real ? real : path;
    if (ends_with(path, "/steam") || strstr(real, "/steamapps/"))
        return CONTAINER_STEAM;
    if (ends_with(path, "/flatpak") || strstr(real, "/flatpak/app/") ||
        strstr(real, "/flatpak/exports/bin/"))
        return CONTAINER_FLATPAK;
    return CONTAINER_NONE;
}

struct shared_prefix {
    const char *word;   /* for a shell */
    const char *advice; /* what has to be done first, as a sentence and a space; or empty */
};

static struct shared_prefix shared_prefix(struct doctor *doctor)
{
    const char *prefix = doctor_keep(doctor, layers_prefix());
    /* Inside, the host's /usr shows below /run/host, which no option can name. */
    if (strncmp(doctor_text(doctor, "%s/", prefix), "/usr/", strlen("/usr/")) == 0 ||
        strncmp(prefix, "/run/host/", strlen("/run/host/")) == 0)
        return (struct shared_prefix){
            "\"$HOME/gpuzone\"", "Install gpuzone in ~/gpuzone, since /usr cannot be shared. "};
    return (struct shared_prefix){doctor_word(doctor, prefix), ""};
}

static void explain_flatpak(struct doctor *doctor, enum severity severity, const char *text)
{
    const struct shared_prefix prefix = shared_prefix(doctor);
    const char *word = prefix.word;
    const struct doctor_finding finding = {
        .text = text,
        .remedy = doctor_text(
            doctor,
            "%sShare the prefix and a folder for the trace, and set the variables with --env. "
            "OpenGL also needs LD_PRELOAD, and OpenCL OPENCL_LAYERS, to name its layer.",
            prefix.advice),
        .command = doctor_text(
            doctor,
            "flatpak run --filesystem=%s:ro --filesystem=\"$PWD\" --env=GPUZONE=1 "
            "--env=GPUZONE_OUTPUT=\"$PWD/\" --env=XDG_DATA_DIRS=%s/share:/app/share:/usr/share %s",
            word, word, doctor_word(doctor, os_variable_or("FLATPAK_ID", "APP")))};
    doctor_add(doctor, severity, "flatpak_hides_layer", finding);
}

static void explain_steam(struct doctor *doctor, enum severity severity, const char *text)
{
    const struct shared_prefix prefix = shared_prefix(doctor);
    const char *word = prefix.word;
    const struct doctor_finding finding = {
        .text = text,
        .remedy = doctor_text(
            doctor, "%sPut record around the container, by the game's launch options in Steam:",
            prefix.advice),
        .command =
            doctor_text(doctor,
                        "PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS=1 PRESSURE_VESSEL_FILESYSTEMS_RW=%s "
                        "%s/bin/gpuzone record -f -o \"$HOME/game.gpuz\" -- %%command%%",
                        word, word)};
    doctor_add(doctor, severity, "steam_hides_layer", finding);
}

void container_explain(struct doctor *doctor, enum container container, enum severity severity,
                       const char *text)
{
    (container == CONTAINER_FLATPAK ? explain_flatpak : explain_steam)(doctor, severity, text);
}
