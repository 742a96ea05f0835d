/* A Wayland program that knows nothing of gpuzone. Its arguments are words from `words` below, some
 * with =NUMBER. What Vulkan answers goes in lines that start with "got", which hold no times and
 * are the same in every run. "seen" lines are the compositor's: see window.h. */
#include "tests/display/subject/presenter.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define S(type) .sType = VK_STRUCTURE_TYPE_##type

enum { MOST_WINDOWS = 10, MOST_RESULTS = 64, STALL_US = 100000 };

/* clang-format off */
#define WORDS(X) \
    X(frames) X(windows) X(mailbox) X(vulkan_1_0) \
    X(id) X(wait) X(id2) X(wait2) X(timing) /* use that extension */ \
    X(no_ids)     /* the list of ids has no array */ \
    X(headless)   /* the surfaces are of VK_EXT_headless_surface */ \
    X(queue)      /* the size of the queue of timing results, which is then read only when full */ \
    X(change)     /* from that frame on, present in mailbox mode to the same swapchain */ \
    X(marks)      /* submits end the frames, through VK_EXT_frame_boundary */ \
    X(hidden)     /* the windows are never shown */ \
    X(stall)      /* sleep in that frame */ \
    X(burst)      /* after each so many frames, wait until the last has been seen */ \
    X(recreate)   /* replace the swapchains after each so many frames */ \
    X(late)       /* and then present an image of the old one */ \
    X(fork)       /* in that frame, a child exits at once */ \
    X(stuck)      /* a thread waits for an id that never comes */ \
    X(memory)     /* print the heap's use after each so many frames */ \
    X(hurry)      /* at the end, leave the last presents pending */ \
    X(reading)    /* at the end, tell libwayland that this thread will read, and never do so */ \
    X(disconnect) /* at the end, close the connection, and go on for a while */ \
    X(exit) X(kill) /* end so, with nothing destroyed */
/* clang-format on */

#define MEMBER(word) unsigned word;
static struct {
    WORDS(MEMBER)
} words = {.frames = 6, .windows = 1};

static struct presenter presenter;
static struct screen screens[MOST_WINDOWS];
static unsigned results_owed;
static unsigned present_count; /* to each window, also those that fail */

static void word_read(const char *argument)
{
    const size_t length = strcspn(argument, "=");
#define READ(word)                                                                              \
    if (length == strlen(#word) && strncmp(argument, #word, length) == 0) {                     \
        words.word = argument[length] ? (unsigned)strtoul(argument + length + 1, NULL, 10) : 1; \
        return;                                                                                 \
    }
    WORDS(READ)
    REQUIRE(!"a known word");
}

static bool is_due(unsigned frame, unsigned every)
{
    return every && frame % every == 0;
}

/* Sparse, so that none could pass for an id of gpuzone's. */
static uint64_t id_of(unsigned frame)
{
    return 1000 + 10 * (uint64_t)frame;
}

static VkResult present_wait(uint64_t id, uint64_t timeout_ns)
{
    const VkPresentWait2InfoKHR info = {S(PRESENT_WAIT_2_INFO_KHR), NULL, id, timeout_ns};
    return words.wait2 ? DEVICE_FUNCTION(&presenter, WaitForPresent2KHR)(
                             presenter.device, screens[0].swapchain, &info)
                       : DEVICE_FUNCTION(&presenter, WaitForPresentKHR)(
                             presenter.device, screens[0].swapchain, id, timeout_ns);
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        present_wait(id_of(UINT32_MAX), UINT64_MAX);
    return unused;
}

/* Prints the results that have come. Their place among the other lines varies, so they have a word
 * of their own. */
static void timings_fetch(void)
{
    VkPresentStageTimeEXT stages[MOST_RESULTS];
    VkPastPresentationTimingEXT results[MOST_RESULTS];
    for (size_t i = 0; i < MOST_RESULTS; i++)
        results[i] = (VkPastPresentationTimingEXT){
            S(PAST_PRESENTATION_TIMING_EXT), .presentStageCount = 1, .pPresentStages = &stages[i]};
    const VkPastPresentationTimingInfoEXT info = {S(PAST_PRESENTATION_TIMING_INFO_EXT),
                                                  .swapchain = screens[0].swapchain};
    VkPastPresentationTimingPropertiesEXT all = {S(PAST_PRESENTATION_TIMING_PROPERTIES_EXT),
                                                 .presentationTimingCount = MOST_RESULTS,
                                                 .pPresentationTimings = results};
    REQUIRE(DEVICE_FUNCTION(&presenter, GetPastPresentationTimingEXT)(presenter.device, &info,
                                                                      &all) == VK_SUCCESS);
    for (uint32_t i = 0; i < all.presentationTimingCount; i++) {
        printf("result id %" PRIu64 ", %" PRIu32 " of stage %" PRIu32 "\ntime %" PRIu64 "\n",
               results[i].presentId, results[i].presentStageCount, stages[i].stage, stages[i].time);
        REQUIRE(results_owed--);
    }
}

static void timings_await(void)
{
    for (timings_fetch(); results_owed; timings_fetch())
        usleep(1000);
}

static void swapchains_replace(void)
{
    present_count += words.late && screens[0].swapchain;
    for (unsigned i = 0; i < words.windows; i++) {
        const bool is_late = words.late && screens[i].swapchain;
        const uint32_t image = is_late ? image_prepare(&presenter, screens[i].swapchain, 0) : 0;
        VkSwapchainKHR old = swapchain_replace(&presenter, &screens[i],
                                               words.mailbox ? VK_PRESENT_MODE_MAILBOX_KHR
                                                             : VK_PRESENT_MODE_FIFO_KHR);
        const VkPresentInfoKHR info = {S(PRESENT_INFO_KHR), .swapchainCount = 1,
                                       .pSwapchains = &old, .pImageIndices = &image};
        if (is_late)
            printf("got %d from a retired swapchain\n", vkQueuePresentKHR(presenter.queue, &info));
        REQUIRE(vkQueueWaitIdle(presenter.queue) == VK_SUCCESS);
        vkDestroySwapchainKHR(presenter.device, old, NULL);
    }
    if (words.timing)
        printf(
            "got %d for the queue\n",
            DEVICE_FUNCTION(&presenter, SetSwapchainPresentTimingQueueSizeEXT)(
                presenter.device, screens[0].swapchain, words.queue ? words.queue : MOST_RESULTS));
}

static VkResult windows_present(unsigned frame)
{
    VkSwapchainKHR swapchains[MOST_WINDOWS];
    uint32_t images[MOST_WINDOWS];
    uint64_t ids[MOST_WINDOWS];
    present_count++;
    for (unsigned i = 0; i < words.windows; i++) {
        swapchains[i] = screens[i].swapchain;
        images[i] = image_prepare(&presenter, swapchains[i], id_of(frame));
        ids[i] = id_of(frame);
        if (!words.queue || results_owed < words.queue)
            feedback_request(screens[i].window, i + 1, present_count);
    }
    const VkPresentTimingInfoEXT request = {S(PRESENT_TIMING_INFO_EXT),
                                            .presentStageQueries =
                                                VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT};
    const VkPresentTimingsInfoEXT requests = {S(PRESENT_TIMINGS_INFO_EXT), NULL, 1, &request};
    const VkPresentId2KHR id_list = {
        words.id2 ? VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR : VK_STRUCTURE_TYPE_PRESENT_ID_KHR,
        words.timing ? &requests : NULL, words.windows, words.no_ids ? NULL : ids};
    const VkSwapchainPresentModeInfoKHR modes = {
        S(SWAPCHAIN_PRESENT_MODE_INFO_KHR), words.id || words.id2 ? &id_list : id_list.pNext, 1,
        &(VkPresentModeKHR){VK_PRESENT_MODE_MAILBOX_KHR}};
    const VkPresentInfoKHR info = {
        S(PRESENT_INFO_KHR), frame == words.change ? &modes : modes.pNext,
        .swapchainCount = words.windows, .pSwapchains = swapchains, .pImageIndices = images};
    return vkQueuePresentKHR(presenter.queue, &info);
}

static void child_exit(void)
{
    const pid_t child = fork();
    if (child == 0)
        exit(0);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    printf("got %d from the child\n", status);
}

static void frame_run(unsigned frame)
{
    if (frame == words.stall)
        usleep(STALL_US);
    const VkResult result = windows_present(frame);
    printf("got %d from present %u\n", result, frame);
    results_owed += words.timing && result == VK_SUCCESS;
    if (result == VK_ERROR_OUT_OF_DATE_KHR)
        swapchains_replace();
    else if (result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT)
        timings_await();
    else if (words.timing && !words.queue)
        timings_fetch();
    if ((words.wait || words.wait2) && !words.stuck) {
        /* The older wait claims success after a while, unless its timeout is shorter. */
        VkResult waited;
        while ((waited = present_wait(id_of(frame), 50000000)) == VK_TIMEOUT && !words.hidden)
            continue;
        printf("got %d from the wait\n", waited);
    }
    if (words.wait)
        printf("got %d for a later id\n", present_wait(id_of(frame) + 1, 0));
    if (frame == words.fork)
        child_exit();
    if (is_due(frame, words.burst))
        feedback_await(0);
    if (is_due(frame, words.memory))
        printf("heap %zu\n", mallinfo2().uordblks + mallinfo2().hblkhd);
    events_read();
}

/* Only the socket is closed, and its number reused. To free the connection too would crash a wait
 * that is under way just then. */
static void connection_close(void)
{
    enum { MOST_POLLS_OF_A_WAIT = 4 };
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(dup2(ends[0], wl_display_get_fd(presenter.display)) >= 0);
    const unsigned before = others_poll_count();
    usleep(STALL_US);
    printf("got %s after closing\n",
           others_poll_count() - before > MOST_POLLS_OF_A_WAIT ? "polls" : "peace");
}

/* Some programs take a function's presence for the extension's. */
static void functions_list(void)
{
    const char *const names[] = {"vkWaitForPresentKHR",
                                 "vkWaitForPresent2KHR",
                                 "vkGetPastPresentationTimingEXT",
                                 "vkSetSwapchainPresentTimingQueueSizeEXT",
                                 "vkGetSwapchainTimingPropertiesEXT",
                                 "vkGetSwapchainTimeDomainPropertiesEXT"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        printf("got %s %s\n", vkGetDeviceProcAddr(presenter.device, names[i]) ? "a" : "no",
               names[i]);
}

int main(int argc, char **argv)
{
    /* The script that starts this program has set the loader's variable. */
    const char *manifest = getenv("GPUZONE_TEST_MANIFEST");
    REQUIRE(!manifest || setenv("VK_DRIVER_FILES", manifest, true) == 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++)
        word_read(argv[i]);
    words.id |= words.wait;
    words.id2 |= words.wait2;
    REQUIRE(words.windows <= (words.timing || words.change ? 1 : MOST_WINDOWS));
    presenter = presenter_create((struct uses){words.id, words.wait, words.id2, words.wait2,
                                               words.timing, words.change, words.marks,
                                               words.vulkan_1_0, words.headless});
    functions_list();
    for (unsigned i = 0; i < words.windows; i++)
        screens[i] = screen_create(&presenter, !words.hidden);
    swapchains_replace();
    pthread_t thread;
    REQUIRE(!words.stuck || pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);

    for (unsigned frame = 1; frame <= words.frames; frame++) {
        frame_run(frame);
        if (frame < words.frames && is_due(frame, words.recreate))
            swapchains_replace();
    }
    if (!words.hurry && !words.hidden && !words.headless) {
        feedback_await(0);
        /* The driver's own answer may come just after ours. */
        REQUIRE(wl_display_roundtrip(presenter.display) >= 0);
        if (words.timing)
            timings_await();
    }
    if (!words.stuck)
        printf("got %u polls that could hold up events_read()\n", others_blocking_poll_count());
    if (words.reading) {
        while (wl_display_prepare_read(presenter.display) != 0)
            wl_display_dispatch_pending(presenter.display);
        usleep(STALL_US);
    }
    if (words.disconnect)
        connection_close();
    if (words.kill)
        raise(SIGKILL);
    if (words.exit)
        return 0;
    for (unsigned i = 0; i < words.windows; i++)
        screen_destroy(&presenter, &screens[i]);
    presenter_destroy(&presenter);
    return 0;
}
