/* Sprites: their images, the part of each that shows, and animation. */
#include "painter.h"

#include <math.h>
#include <string.h>

void animate(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_animation *animations = tw_write(batch, tw_animation);

    for (size_t i = 0; i < batch->count; i++) {
        tw_animation *animation = &animations[i];
        const double frames = animation->frames;
        const double progress = animation->progress + (double)animation->rate * batch->dt;

        if (!isfinite(progress) || animation->frames == 0)
            animation->progress = 0;
        else if (animation->once)
            animation->progress = fmin(fmax(progress, 0), frames);
        else
            animation->progress = progress - floor(progress / frames) * frames;
    }
}

static uint32_t frame_of(const tw_animation *animation)
{
    return animation->frames ? (uint32_t)fmin(fmax(animation->progress, 0), animation->frames - 1)
                             : 0;
}

/* `name` ends at a zero or after `size` bytes. */
static void choose_image(struct painter *painter, const char *name, size_t size)
{
    const size_t length = strnlen(name, size);

    if (!painter->image[length] && memcmp(painter->image, name, length) == 0)
        return;
    painter_flush(painter);
    memset(painter->image, 0, sizeof painter->image);
    memcpy(painter->image, name, length);
    painter->image_is_measured = false;
}

static void cut_out(struct painter *painter, tw_sprite *sprite, const tw_atlas *atlas,
                    uint32_t frames_on)
{
    if (!painter->image_is_measured)
        painter->image_size = tw_measure_image(painter->tw, painter->image);
    painter->image_is_measured = true;

    const tw_extent image = painter->image_size;
    const tw_extent rest = {image.width - (float)atlas->x, image.height - (float)atlas->y};
    if (!(rest.width >= 1 && rest.height >= 1))
        return;

    const float width = atlas->width ? fminf(atlas->width, rest.width) : rest.width;
    const float height = atlas->height ? fminf(atlas->height, rest.height) : rest.height;
    const uint64_t frame = (uint64_t)atlas->frame + frames_on;
    const uint64_t columns = (uint64_t)(rest.width / width);
    const uint64_t row = frame / columns % (uint64_t)(rest.height / height);
    const float left = (float)atlas->x + (float)(frame % columns) * width;
    const float top = (float)atlas->y + (float)row * height;

    sprite->left = left / image.width;
    sprite->top = top / image.height;
    sprite->right = (left + width) / image.width;
    sprite->bottom = (top + height) / image.height;
}

static void swap(float *a, float *b)
{
    const float kept = *a;

    *a = *b;
    *b = kept;
}

static void mirror(tw_sprite *sprite, tw_flip flip)
{
    if (sprite->left == sprite->right)
        sprite->right = sprite->bottom = 1;
    if (flip.x)
        swap(&sprite->left, &sprite->right);
    if (flip.y)
        swap(&sprite->top, &sprite->bottom);
}

void paint_sprites(struct painter *painter, const tw_batch *batch)
{
    const Sprite *sprites = tw_read(batch, Sprite);
    const Position *position = tw_read(batch, Position);
    const PreviousPosition *previous = tw_read(batch, PreviousPosition);
    const Velocity *velocity = tw_read(batch, Velocity);
    const tw_image *images = tw_read(batch, tw_image);
    const tw_atlas *atlases = tw_read(batch, tw_atlas);
    const tw_flip *flips = tw_read(batch, tw_flip);
    const tw_animation *animations = tw_read(batch, tw_animation);

    for (size_t i = 0; i < batch->count; i++) {
        const Sprite *sprite = &sprites[i];

        if (!painter_is_due(painter, sprite->layer))
            continue;
        if (images && images[i].name[0])
            choose_image(painter, images[i].name, sizeof images[i].name);
        else if (sprite->image[0])
            choose_image(painter, sprite->image, sizeof sprite->image);
        else
            continue;

        const Position at = painter_place(painter, position, previous, i);
        const float heading =
            sprite->faces_velocity && velocity ? atan2f(velocity[i].y, velocity[i].x) : 0;
        tw_sprite *item = &painter->sprites[painter_next_item(painter, TW_DRAW_SPRITES)];
        *item = (tw_sprite){
            .x = at.x,
            .y = at.y,
            .width = sprite->width,
            .height = sprite->height,
            .angle = sprite->angle + heading,
            .tint = sprite->tint,
        };
        if (atlases)
            cut_out(painter, item, &atlases[i], animations ? frame_of(&animations[i]) : 0);
        if (flips)
            mirror(item, flips[i]);
    }
}
