/* Text, placed by its anchor. */
#include "painter.h"

#include <string.h>

static void paint_text(tw_context *tw, const tw_text *text, Position at)
{
    const tw_space space = text->on_screen ? TW_ON_SCREEN : TW_IN_WORLD;
    char words[sizeof text->text + 1] = {0};
    size_t line_count = 1;

    memcpy(words, text->text, sizeof text->text);
    for (const char *letter = words; *letter; letter++)
        line_count += *letter == '\n';
    if (text->on_screen) {
        uint32_t width;
        uint32_t height;

        tw_frame(tw, &width, &height);
        at.x += text->anchor_x * (float)width;
        at.y += text->anchor_y * (float)height;
    }

    const float height = tw_measure_text(tw, space, text->size, words).height;
    tw_label label = {
        .y = at.y - text->anchor_y * height, .size = text->size, .colour = text->colour};
    for (char *rest = words; rest;) {
        const char *line = strsep(&rest, "\n");

        label.x = at.x - text->anchor_x * tw_measure_text(tw, space, text->size, line).width;
        if (*line)
            tw_draw_text(tw, space, &label, "%s", line);
        label.y += height / (float)line_count;
    }
}

void paint_texts(struct painter *painter, const tw_batch *batch)
{
    const tw_text *texts = tw_read(batch, tw_text);
    const Position *position = tw_read(batch, Position);
    const PreviousPosition *previous = tw_read(batch, PreviousPosition);

    for (size_t i = 0; i < batch->count; i++) {
        if (!painter_is_due(painter, texts[i].layer) || !texts[i].text[0])
            continue;
        painter_flush(painter);
        paint_text(painter->tw, &texts[i], painter_place(painter, position, previous, i));
    }
}
