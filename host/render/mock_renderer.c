/* The renderer of headless runs and of tests. */
#include "base/text.h"
#include "context/world.h"

#include <tickwell/renderer.h>

struct record {
    tw_drawing drawing; /* points to the two copies */
    void *items;
    char *text;
};

struct mock {
    ARRAY(struct record) records;
    ARRAY(tw_sound) sounds; /* their names are the world's */
};

static void forget_records(struct mock *mock)
{
    for (size_t i = 0; i < mock->records.count; i++) {
        memory_free(mock->records.items[i].items);
        memory_free(mock->records.items[i].text);
    }
    mock->records.count = 0;
}

static void free_mock(void *data)
{
    struct mock *mock = data;

    forget_records(mock);
    array_free(&mock->records);
    array_free(&mock->sounds);
    memory_free(mock);
}

static const struct attachment_kind mock_kind = {.size = sizeof(struct mock), .free = free_mock};

static bool begin_frame(tw_context *tw TW_UNUSED, void *data, uint32_t *width TW_UNUSED,
                        uint32_t *height TW_UNUSED)
{
    if (data)
        forget_records(data);
    return data != NULL;
}

static void record_drawing(tw_context *tw, void *data, const tw_drawing *drawing)
{
    static const size_t item_sizes[] = {
        [TW_DRAW_CLEAR] = sizeof(tw_colour),   [TW_DRAW_RECTANGLES] = sizeof(tw_rectangle),
        [TW_DRAW_CIRCLES] = sizeof(tw_circle), [TW_DRAW_LINES] = sizeof(tw_line),
        [TW_DRAW_SPRITES] = sizeof(tw_sprite), [TW_DRAW_TEXT] = sizeof(tw_label),
    };
    struct mock *mock = data;
    struct record record = {
        .drawing = *drawing,
        .items = memory_duplicate(drawing->items.bytes, drawing->count * item_sizes[drawing->kind]),
        .text = drawing->text ? text_copy(drawing->text) : NULL,
    };

    record.drawing.items.bytes = record.items;
    record.drawing.text = record.text;
    if (!record.items || (drawing->text && !record.text) || !array_push(&mock->records, record)) {
        memory_free(record.items);
        memory_free(record.text);
        calls_no_memory(context_calls(tw), "mock renderer");
    }
}

static void record_sound(tw_context *tw, void *data, const tw_sound *sound)
{
    struct mock *mock = data;

    if (!array_push(&mock->sounds, *sound))
        calls_no_memory(context_calls(tw), "mock renderer");
}

tw_status tw_provide_mock_renderer(tw_context *tw, bool record)
{
    if (!context_may_register(tw, __func__))
        return TW_MISUSE;

    struct mock *mock = record ? world_need(tw->world, &mock_kind) : NULL;
    if (record && !mock)
        return calls_no_memory(context_calls(tw), __func__);
    return tw_provide_renderer(tw, TW_DESC(tw_renderer_desc, .data = mock,
                                           .begin_frame = begin_frame, .draw = record_drawing,
                                           .play = record ? record_sound : NULL));
}

const tw_drawing *tw_mock_drawing(tw_context *tw, size_t index)
{
    const struct mock *mock = world_attachment(tw->world, &mock_kind);

    return mock && index < mock->records.count ? &mock->records.items[index].drawing : NULL;
}

const tw_sound *tw_mock_sound(tw_context *tw, size_t index)
{
    const struct mock *mock = world_attachment(tw->world, &mock_kind);

    return mock && index < mock->sounds.count ? &mock->sounds.items[index] : NULL;
}
