/* The protocols xdg-shell and presentation-time. */
#include "tests/display/subject/window.h"

#include <inttypes.h>
#include <poll.h>
#include <presentation-time.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <xdg-shell.h>

static struct wl_display *display;
static struct wl_compositor *compositor;
static struct xdg_wm_base *shell;
static struct wp_presentation *presentation;
static clockid_t compositor_clock;
static unsigned pending_count;

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    REQUIRE(clock_gettime(clock, &now) == 0);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* By the narrowest of several brackets, since the thread may be preempted within one. */
static int64_t compositor_clock_offset_ns(void)
{
    int64_t offset_ns = 0, narrowest_ns = INT64_MAX;
    for (int i = 0; i < 8; i++) {
        const int64_t before_ns = monotonic_ns();
        const int64_t other_ns = clock_ns(compositor_clock);
        const int64_t width_ns = monotonic_ns() - before_ns;
        if (width_ns < narrowest_ns) {
            narrowest_ns = width_ns;
            offset_ns = before_ns + width_ns / 2 - other_ns;
        }
    }
    return offset_ns;
}

static void on_clock(void *data, struct wp_presentation *source, uint32_t clock)
{
    (void)data, (void)source;
    compositor_clock = (clockid_t)clock;
}

static void on_ping(void *data, struct xdg_wm_base *source, uint32_t serial)
{
    (void)data;
    xdg_wm_base_pong(source, serial);
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name, const char *kind,
                      uint32_t version)
{
    static const struct wp_presentation_listener presentation_listener = {on_clock};
    static const struct xdg_wm_base_listener shell_listener = {on_ping};
    (void)data, (void)version;
    if (strcmp(kind, wl_compositor_interface.name) == 0) {
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
    } else if (strcmp(kind, xdg_wm_base_interface.name) == 0) {
        shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
        xdg_wm_base_add_listener(shell, &shell_listener, NULL);
    } else if (strcmp(kind, wp_presentation_interface.name) == 0) {
        presentation = wl_registry_bind(registry, name, &wp_presentation_interface, 1);
        wp_presentation_add_listener(presentation, &presentation_listener, NULL);
    }
}

static void on_global_gone(void *data, struct wl_registry *registry, uint32_t name)
{
    (void)data, (void)registry, (void)name;
}

struct wl_display *compositor_connect(void)
{
    static const struct wl_registry_listener listener = {on_global, on_global_gone};
    REQUIRE((display = wl_display_connect(NULL)));
    wl_registry_add_listener(wl_display_get_registry(display), &listener, NULL);
    REQUIRE(wl_display_roundtrip(display) >= 0 && compositor && shell && presentation);
    REQUIRE(wl_display_roundtrip(display) >= 0); /* brings the clock */
    return display;
}

static void on_configure(void *data, struct xdg_surface *surface, uint32_t serial)
{
    (void)data;
    xdg_surface_ack_configure(surface, serial);
}

struct wl_surface *window_create(bool is_shown)
{
    static const struct xdg_surface_listener listener = {on_configure};
    struct wl_surface *surface = wl_compositor_create_surface(compositor);
    if (is_shown) {
        struct xdg_surface *role = xdg_wm_base_get_xdg_surface(shell, surface);
        xdg_surface_add_listener(role, &listener, NULL);
        xdg_surface_get_toplevel(role);
        wl_surface_commit(surface);
        /* The compositor configures it once it is idle, which may be after the first answer. */
        REQUIRE(wl_display_roundtrip(display) >= 0);
        REQUIRE(wl_display_roundtrip(display) >= 0);
    }
    return surface;
}

struct request {
    unsigned window, frame;
};

static void answer_print(struct request *request, struct wp_presentation_feedback *feedback,
                         int64_t seen_ns)
{
    printf("seen %u %u %" PRId64 "\n", request->window, request->frame, seen_ns);
    wp_presentation_feedback_destroy(feedback);
    free(request);
    pending_count--;
}

static void on_output(void *data, struct wp_presentation_feedback *feedback,
                      struct wl_output *output)
{
    (void)data, (void)feedback, (void)output;
}

static void on_presented(void *data, struct wp_presentation_feedback *feedback, uint32_t high_s,
                         uint32_t low_s, uint32_t ns, uint32_t refresh_ns, uint32_t high_count,
                         uint32_t low_count, uint32_t flags)
{
    (void)high_count, (void)low_count, (void)flags;
    const int64_t seconds = (int64_t)((uint64_t)high_s << 32 | low_s);
    printf("refresh %" PRIu32 "\n", refresh_ns);
    answer_print(data, feedback, seconds * 1000000000 + ns + compositor_clock_offset_ns());
}

static void on_discarded(void *data, struct wp_presentation_feedback *feedback)
{
    answer_print(data, feedback, 0);
}

void feedback_request(struct wl_surface *surface, unsigned window, unsigned frame)
{
    static const struct wp_presentation_feedback_listener listener = {on_output, on_presented,
                                                                      on_discarded};
    struct request *request = malloc(sizeof *request);
    REQUIRE(request);
    *request = (struct request){window, frame};
    wp_presentation_feedback_add_listener(wp_presentation_feedback(presentation, surface),
                                          &listener, request);
    pending_count++;
}

void feedback_await(unsigned most_pending)
{
    while (pending_count > most_pending)
        REQUIRE(wl_display_dispatch(display) >= 0);
}

void events_read(void)
{
    while (wl_display_prepare_read(display) != 0)
        REQUIRE(wl_display_dispatch_pending(display) >= 0);
    REQUIRE(wl_display_read_events(display) == 0 && wl_display_dispatch_pending(display) >= 0);
}

static atomic_uint poll_count, blocking_poll_count;

/* Takes the place of the C library's, which libwayland calls. The kernel changes the timeout. */
__attribute__((visibility("default"))) int ppoll(struct pollfd *fds, nfds_t nfds,
                                                 const struct timespec *timeout, const sigset_t *ss)
{
    struct timespec left = timeout ? *timeout : (struct timespec){1, 0};
    poll_count += gettid() != getpid();
    blocking_poll_count += gettid() != getpid() && (left.tv_sec || left.tv_nsec);
    return (int)syscall(SYS_ppoll, fds, nfds, timeout ? &left : NULL, ss, (size_t)_NSIG / 8);
}

unsigned others_poll_count(void)
{
    return poll_count;
}

unsigned others_blocking_poll_count(void)
{
    return blocking_poll_count;
}
