/* Writes the generated reports that the tests of exports read, into the current folder. */
#include "tests/unit/scenes.h"
#include "tests/unit/story.h"

static void keep(const char *name, TempFile report)
{
    g_autofree char *bytes = NULL;
    size_t length;
    g_assert_true(g_file_get_contents(report, &bytes, &length, NULL));
    g_assert_true(g_file_set_contents(name, bytes, (gssize)length, NULL));
    temp_file_free(report);
}

int main(void)
{
    g_autoptr(Story) story = story_new(1, 5000, -1);
    keep("story.bpfrep", temp_file_new(story->file->data, story->file->len));
    keep("pipeline.bpfrep", save_pipeline());
    keep("hostile.bpfrep", save_hostile());
    return 0;
}
