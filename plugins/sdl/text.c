#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Larger text is a magnified picture of the largest font, so that a zoom cannot fill the memory. A
 * longer line than about WIDEST_PIECE pixels is cut into pieces, each of which fits a texture. */
enum { LARGEST_FONT = 256, WIDEST_PIECE = 6000 };

/* A line, or a part of one, at one size. */
struct piece {
    struct piece *next;
    SDL_Texture *texture; /* white; null until it is seen */
    int size, width, height, line_height;
    bool is_used;
    size_t length;
    char words[];
};

static void drop_unused(struct text *text)
{
    for (size_t i = 0; i < TEXT_LISTS; i++) {
        for (struct piece **link = &text->pieces[i], *piece; (piece = *link);) {
            if (piece->is_used) {
                piece->is_used = false;
                link = &piece->next;
                continue;
            }
            *link = piece->next;
            if (piece->texture)
                SDL_DestroyTexture(piece->texture);
            free(piece);
        }
    }
}

void text_begin_frame(struct text *text)
{
    if (text->font)
        drop_unused(text);
}

void text_free(struct text *text)
{
    /* The first pass leaves all unused. */
    drop_unused(text);
    drop_unused(text);
    font_close(text->font);
    *text = (struct text){0};
}

static TTF_Font *font_at(struct text *text, int size)
{
    if (text->font_size != size && TTF_SetFontSize(text->font, size) == 0)
        text->font_size = size;
    return text->font;
}

/* Null without memory. */
static struct piece *find_piece(struct text *text, int size, const char *words, size_t length)
{
    struct piece **list = &text->pieces[SDL_crc32((Uint32)size, words, length) % TEXT_LISTS];
    struct piece *piece = *list;

    while (piece && (piece->size != size || piece->length != length ||
                     memcmp(piece->words, words, length) != 0))
        piece = piece->next;
    if (!piece && (piece = calloc(1, sizeof *piece + length + 1))) {
        piece->next = *list;
        piece->size = size;
        piece->length = length;
        memcpy(piece->words, words, length);
        TTF_SizeUTF8(font_at(text, size), piece->words, &piece->width, &piece->height);
        piece->line_height = TTF_FontLineSkip(text->font);
        *list = piece;
    }
    if (piece)
        piece->is_used = true;
    return piece;
}

/* The bytes of the piece that starts `words`: to the end of the line, or else to a space. */
static size_t piece_length(const char *words, int size)
{
    size_t length = strnlen(words, WIDEST_PIECE / (size_t)size);
    const char *line_end = memchr(words, '\n', length);

    if (line_end || !words[length])
        return line_end ? (size_t)(line_end - words) : length;

    const char *space = memrchr(words, ' ', length);
    if (space)
        return (size_t)(space - words) + 1;
    while (length > 1 && ((unsigned char)words[length] & 0xC0) == 0x80)
        length--;
    return length;
}

/* Where text goes, in pixels. Without a mesh it is only measured. */
struct target {
    struct mesh *mesh;
    SDL_FPoint corner;
    tw_colour colour;
};

static void add_piece(struct text *text, tw_context *tw, const struct target *target,
                      struct piece *piece, SDL_FRect place)
{
    if (place.w <= 0 || place.x > target->mesh->width || place.x + place.w < 0 ||
        place.y > target->mesh->height || place.y + place.h < 0)
        return;
    if (!piece->texture) {
        SDL_Surface *picture = TTF_RenderUTF8_Blended(font_at(text, piece->size), piece->words,
                                                      (SDL_Color){255, 255, 255, 255});
        piece->texture = mesh_texture(text->renderer, picture, true);
    }
    if (piece->texture) {
        mesh_add_picture(target->mesh, piece->texture, place, target->colour);
    } else if (!text->has_warned) {
        tw_log(tw, TW_WARNING, "some text is left out: %s", SDL_GetError());
        text->has_warned = true;
    }
}

static bool has_font(struct text *text, tw_context *tw)
{
    if (!text->has_looked_for_font)
        text->font = font_open(tw, text->choice);
    text->has_looked_for_font = true;
    return text->font != NULL;
}

static tw_extent lay_out(struct text *text, tw_context *tw, float pixels, const char *words,
                         const struct target *target)
{
    const float wanted = roundf(pixels);
    tw_extent extent = {0};
    SDL_FPoint pen = {0};

    if (!(wanted >= 1) || !has_font(text, tw))
        return extent;

    const int size = (int)fminf(wanted, LARGEST_FONT);
    const float zoom = wanted / (float)size;
    for (bool is_last = false; !is_last;) {
        struct piece *piece = find_piece(text, size, words, piece_length(words, size));

        if (!piece) {
            tw_fail(tw, "out of memory for text");
            break;
        }

        const SDL_FRect place = {target->corner.x + pen.x, target->corner.y + pen.y,
                                 (float)piece->width * zoom, (float)piece->height * zoom};
        if (target->mesh)
            add_piece(text, tw, target, piece, place);
        pen.x += place.w;
        extent = (tw_extent){fmaxf(extent.width, pen.x), pen.y + (float)piece->line_height * zoom};
        words += piece->length;
        is_last = !*words;
        if (*words == '\n') {
            pen = (SDL_FPoint){0, extent.height};
            words++;
        }
    }
    return extent;
}

void text_add(struct text *text, tw_context *tw, struct mesh *mesh, const tw_drawing *drawing)
{
    const tw_label *label = drawing->items.label;
    const SDL_FPoint corner = {roundf(label->x * drawing->scale + drawing->offset_x),
                               roundf(label->y * drawing->scale + drawing->offset_y)};

    lay_out(text, tw, label->size * drawing->scale, drawing->text,
            &(struct target){mesh, corner, label->colour});
}

tw_extent text_measure(struct text *text, tw_context *tw, float size, const char *words)
{
    return lay_out(text, tw, size, words, &(struct target){0});
}
