/* A copy of one part of a world's checksum, from which to tell later what exactly differs. */
#pragma once
#include "snapshot/checksum.h"

enum { IMAGE_TEXT_SIZE = 512 };

struct image;

/* Null without memory. */
struct image *image_take(const tw_world *world, const struct checksum_part *part);
void image_free(struct image *image);

/* Whether it is of the same component, plugin state or aspect of the entities. */
bool image_is_of(const struct image *image, const struct checksum_part *part);
/* Its name lasts as long as the image. */
const struct checksum_part *image_part(const struct image *image);

struct image_difference {
    tw_entity entity;
    char field[IMAGE_TEXT_SIZE];
    char values[2][IMAGE_TEXT_SIZE];
};

/* Finds the first entity and field that differ in two images of one part. Null stands for a
 * component that nobody has. False if there is none. */
bool images_differ(struct image *first, struct image *second, struct image_difference *difference);
