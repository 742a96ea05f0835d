/* A run with all that no software driver gives: statistics, the GPU's state and a display. */
#include "tests/report/shaded_game.h"

#include "tests/analysis/story.h"

#define SKY "'shader':'5c00000000bb'"

const char *shaded_game_write(const char *shader_name)
{
    const char *blur = "'shader':'b100000000aa'";
    story_begin();
    tell("queue", 0, 0, "'api':'vulkan','name':'graphics','device':'Radeon'");
    tell("shader", 0, 0,
         test_format("%s,'name':'%s','named':true,'stages':'compute'", blur, shader_name));
    tell("shader", 0, 0, SKY ",'name':'sky','stages':'vertex, fragment'");
    tell("shader_statistic", 0, 0, test_format("%s,'name':'Spilled VGPRs','value':12", blur));
    for (EACH_FRAME(number)) {
        const double start = story.frame_start, end = start + 10;
        wait_for(submit("graphics", NULL, start, start, end, ""), start, end);
        work("graphics", "label", "post", start, start, end, "");
        work("graphics", "dispatch", "vkCmdDispatch", start, start, start + 7,
             test_format(",'args':{%s}", blur));
        work("graphics", "pass", "pass 64x64 R8 (sky)", start, start + 7, end,
             ",'args':{" SKY ",'shader_count':1}");
        tell("display", start, end + 10,
             test_format("'name':'frame','outcome':'shown','displayed_ns':%lld,"
                         "'present_mode':'fifo','refresh_ns':5000000",
                         ns_of(end)));
        end_frame(end);
    }
    tell("gpu_state", 0, story.frame_start,
         "'name':'amdgpu','pci':'0000:03:00.0','clock_mhz':800,'max_clock_mhz':2000,"
         "'throttling':'thermal','temperature_celsius':96,'memory_bytes':1073741824,"
         "'total_memory_bytes':8589934592");
    return story_end(story.frame_start + 10);
}
