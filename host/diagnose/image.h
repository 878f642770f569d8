/* A copy of one part of a world's checksum, from which to tell later what exactly differs. */
#pragma once
#include "snapshot/checksum.h"

enum { IMAGE_TEXT_SIZE = 512 };

struct row;

struct image {
    struct checksum_part part; /* with a name of its own */
    tw_type *layout;           /* null if each value is a text for people */
    bool is_buffer;
    ARRAY(struct row) rows;
    byte_array values;
};

/* Null without memory. */
struct image *image_take(const tw_world *world, const struct checksum_part *part);
void image_free(struct image *image);

struct image_difference {
    tw_entity entity;
    char field[IMAGE_TEXT_SIZE];
    char values[2][IMAGE_TEXT_SIZE];
};

/* Finds the first entity and field that differ in two images of one part. Null stands for a
 * component that nobody has. False if there is none. */
bool images_differ(struct image *first, struct image *second, struct image_difference *difference);
