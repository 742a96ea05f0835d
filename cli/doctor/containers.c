/* Recognises Flatpak and Steam's container, and says how to get the layers into them. */
#include "cli/doctor/containers.h"

#include "cli/record/layers.h"
#include "os/command/files.h"
#include "os/command/self.h"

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

enum container container_of_program(const char *path)
{
    const char *real = doctor_keep(os_real_path(path));
    real = real ? real : path;
    if (ends_with(path, "/steam") || strstr(real, "/steamapps/"))
        return CONTAINER_STEAM;
    if (ends_with(path, "/flatpak") || strstr(real, "/flatpak/app/") ||
        strstr(real, "/flatpak/exports/bin/"))
        return CONTAINER_FLATPAK;
    return CONTAINER_NONE;
}

void container_explain(enum container container, enum severity severity, const char *text)
{
    const char *prefix = doctor_keep(layers_prefix());
    /* Inside, the host's /usr shows below /run/host, which no option can name. */
    const bool must_move = strncmp(doctor_text("%s/", prefix), "/usr/", strlen("/usr/")) == 0 ||
                           strncmp(prefix, "/run/host/", strlen("/run/host/")) == 0;
    const char *word = must_move ? "\"$HOME/gpuzone\"" : doctor_word(prefix);
    const char *first =
        must_move ? "Install gpuzone in ~/gpuzone, since /usr cannot be shared. " : "";
    struct doctor_finding finding = {.text = text};
    if (container == CONTAINER_FLATPAK) {
        finding.remedy = doctor_text(
            "%sShare the prefix and a folder for the trace, and set the variables with --env. "
            "OpenGL also needs LD_PRELOAD, and OpenCL OPENCL_LAYERS, to name its layer.",
            first);
        finding.command = doctor_text(
            "flatpak run --filesystem=%s:ro --filesystem=\"$PWD\" --env=GPUZONE=1 "
            "--env=GPUZONE_OUTPUT=\"$PWD/\" --env=XDG_DATA_DIRS=%s/share:/app/share:/usr/share %s",
            word, word, doctor_word(os_variable_or("FLATPAK_ID", "APP")));
        doctor_add(severity, "flatpak_hides_layer", finding);
    } else {
        finding.remedy = doctor_text(
            "%sPut record around the container, by the game's launch options in Steam:", first);
        finding.command =
            doctor_text("PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS=1 PRESSURE_VESSEL_FILESYSTEMS_RW=%s "
                        "%s/bin/gpuzone record -f -o \"$HOME/game.gpuz\" -- %%command%%",
                        word, word);
        doctor_add(severity, "steam_hides_layer", finding);
    }
}
