#include "mesh.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { FEWEST_SEGMENTS = 8, MOST_SEGMENTS = 128 };

/* A parallelogram, as its centre and the vectors from there to its right and lower sides. */
struct quad {
    SDL_FPoint centre, right, down;
    SDL_FPoint top_left, bottom_right; /* in the texture */
    tw_colour colour;
};

static SDL_Color colour_of(tw_colour colour)
{
    return (SDL_Color){colour.red, colour.green, colour.blue, colour.alpha};
}

void mesh_begin(struct mesh *mesh, int width, int height, tw_colour background)
{
    mesh->vertex_count = 0;
    mesh->run_count = 0;
    mesh->width = (float)width;
    mesh->height = (float)height;
    mesh->background = colour_of(background);
}

void mesh_free(struct mesh *mesh)
{
    free(mesh->vertices);
    free(mesh->runs);
    *mesh = (struct mesh){0};
}

SDL_Texture *mesh_texture(SDL_Renderer *renderer, SDL_Surface *surface, bool smooth)
{
    SDL_Texture *texture = surface ? SDL_CreateTextureFromSurface(renderer, surface) : NULL;

    SDL_FreeSurface(surface);
    if (texture) {
        SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
        SDL_SetTextureScaleMode(texture, smooth ? SDL_ScaleModeLinear : SDL_ScaleModeNearest);
    }
    return texture;
}

/* `items` with room for `total`, or null, leaving them as they were. */
static void *with_room(void *items, int *capacity, int total, size_t size)
{
    if (total <= *capacity)
        return items;

    void *grown = total < INT_MAX / 4 ? realloc(items, (size_t)total * 2 * size) : NULL;
    if (grown)
        *capacity = total * 2;
    return grown;
}

static struct run *run_for(struct mesh *mesh, SDL_Texture *texture)
{
    if (mesh->run_count > 0 && mesh->runs[mesh->run_count - 1].texture == texture)
        return &mesh->runs[mesh->run_count - 1];

    struct run *runs =
        with_room(mesh->runs, &mesh->run_capacity, mesh->run_count + 1, sizeof *runs);
    if (!runs)
        return NULL;
    mesh->runs = runs;
    runs[mesh->run_count] = (struct run){texture, mesh->vertex_count, 0};
    return &runs[mesh->run_count++];
}

static SDL_Vertex *add_vertices(struct mesh *mesh, SDL_Texture *texture, int count)
{
    struct run *run = run_for(mesh, texture);
    SDL_Vertex *vertices = run ? with_room(mesh->vertices, &mesh->vertex_capacity,
                                           mesh->vertex_count + count, sizeof *vertices)
                               : NULL;
    if (!vertices) {
        mesh->out_of_memory = true;
        return NULL;
    }
    mesh->vertices = vertices;
    mesh->vertex_count += count;
    run->count += count;
    return vertices + mesh->vertex_count - count;
}

static bool shows(const struct mesh *mesh, SDL_FPoint centre, float reach)
{
    return isfinite(reach) && centre.x + reach >= 0 && centre.x - reach <= mesh->width &&
           centre.y + reach >= 0 && centre.y - reach <= mesh->height;
}

static SDL_Vertex corner(const struct quad *quad, float right, float down)
{
    return (SDL_Vertex){
        {quad->centre.x + right * quad->right.x + down * quad->down.x,
         quad->centre.y + right * quad->right.y + down * quad->down.y},
        colour_of(quad->colour),
        {right < 0 ? quad->top_left.x : quad->bottom_right.x,
         down < 0 ? quad->top_left.y : quad->bottom_right.y},
    };
}

static void add_quad(struct mesh *mesh, SDL_Texture *texture, const struct quad *quad)
{
    const float reach =
        fabsf(quad->right.x) + fabsf(quad->right.y) + fabsf(quad->down.x) + fabsf(quad->down.y);
    SDL_Vertex *out = shows(mesh, quad->centre, reach) ? add_vertices(mesh, texture, 6) : NULL;

    if (!out)
        return;
    out[0] = out[3] = corner(quad, -1, -1);
    out[1] = corner(quad, 1, -1);
    out[2] = out[4] = corner(quad, 1, 1);
    out[5] = corner(quad, -1, 1);
}

static SDL_FPoint pixel_of(const tw_drawing *drawing, float x, float y)
{
    return (SDL_FPoint){x * drawing->scale + drawing->offset_x,
                        y * drawing->scale + drawing->offset_y};
}

static struct quad quad_of(const tw_drawing *drawing, const tw_rectangle *box)
{
    const float cosine = cosf(box->angle) * drawing->scale / 2;
    const float sine = sinf(box->angle) * drawing->scale / 2;

    return (struct quad){
        .centre = pixel_of(drawing, box->x, box->y),
        .right = {cosine * box->width, sine * box->width},
        .down = {-sine * box->height, cosine * box->height},
        .bottom_right = {1, 1},
        .colour = box->colour,
    };
}

void mesh_add_rectangles(struct mesh *mesh, const tw_drawing *drawing)
{
    for (size_t i = 0; i < drawing->count; i++) {
        const struct quad quad = quad_of(drawing, &drawing->items.rectangles[i]);
        add_quad(mesh, NULL, &quad);
    }
}

static void add_circle(struct mesh *mesh, SDL_FPoint centre, float radius, SDL_Color colour)
{
    if (!(radius > 0) || !shows(mesh, centre, radius))
        return;

    /* Keeps the edge within a quarter of a pixel of the true circle. */
    const int segments = (int)fminf(fmaxf(4.5F * sqrtf(radius), FEWEST_SEGMENTS), MOST_SEGMENTS);
    const float cosine = cosf(2 * (float)M_PI / (float)segments);
    const float sine = sinf(2 * (float)M_PI / (float)segments);
    SDL_Vertex *out = add_vertices(mesh, NULL, 3 * segments);
    SDL_FPoint spoke = {radius, 0};

    for (int i = 1; out && i <= segments; i++) {
        *out++ = (SDL_Vertex){centre, colour, {0, 0}};
        *out++ = (SDL_Vertex){{centre.x + spoke.x, centre.y + spoke.y}, colour, {0, 0}};
        spoke = i == segments ? (SDL_FPoint){radius, 0}
                              : (SDL_FPoint){spoke.x * cosine - spoke.y * sine,
                                             spoke.x * sine + spoke.y * cosine};
        *out++ = (SDL_Vertex){{centre.x + spoke.x, centre.y + spoke.y}, colour, {0, 0}};
    }
}

void mesh_add_circles(struct mesh *mesh, const tw_drawing *drawing)
{
    for (size_t i = 0; i < drawing->count; i++) {
        const tw_circle *circle = &drawing->items.circles[i];
        add_circle(mesh, pixel_of(drawing, circle->x, circle->y), circle->radius * drawing->scale,
                   colour_of(circle->colour));
    }
}

void mesh_add_lines(struct mesh *mesh, const tw_drawing *drawing)
{
    for (size_t i = 0; i < drawing->count; i++) {
        const tw_line *line = &drawing->items.lines[i];
        const SDL_FPoint from = pixel_of(drawing, line->from_x, line->from_y);
        const SDL_FPoint to = pixel_of(drawing, line->to_x, line->to_y);
        const SDL_FPoint half = {(to.x - from.x) / 2, (to.y - from.y) / 2};
        const float length = 2 * hypotf(half.x, half.y);

        if (length > 0) {
            const float thickness = fmaxf(line->width * drawing->scale, 1) / length;
            add_quad(mesh, NULL,
                     &(struct quad){.centre = {from.x + half.x, from.y + half.y},
                                    .right = half,
                                    .down = {-half.y * thickness, half.x * thickness},
                                    .colour = line->colour});
        }
    }
}

static float fraction(float value)
{
    return fminf(fmaxf(value, 0), 1);
}

void mesh_add_sprites(struct mesh *mesh, const tw_drawing *drawing, SDL_Texture *texture)
{
    for (size_t i = 0; i < drawing->count; i++) {
        const tw_sprite *sprite = &drawing->items.sprites[i];
        const tw_colour tint = sprite->tint;
        const bool tinted = tint.red || tint.green || tint.blue || tint.alpha;
        struct quad quad =
            quad_of(drawing, &(tw_rectangle){sprite->x, sprite->y, sprite->width, sprite->height,
                                             sprite->angle,
                                             tinted ? tint : (tw_colour){255, 255, 255, 255}});

        if (sprite->left != sprite->right || sprite->top != sprite->bottom) {
            quad.top_left = (SDL_FPoint){fraction(sprite->left), fraction(sprite->top)};
            quad.bottom_right = (SDL_FPoint){fraction(sprite->right), fraction(sprite->bottom)};
        }
        add_quad(mesh, texture, &quad);
    }
}

void mesh_add_picture(struct mesh *mesh, SDL_Texture *texture, SDL_FRect place, tw_colour tint)
{
    add_quad(mesh, texture,
             &(struct quad){.centre = {place.x + place.w / 2, place.y + place.h / 2},
                            .right = {place.w / 2, 0},
                            .down = {0, place.h / 2},
                            .bottom_right = {1, 1},
                            .colour = tint});
}

bool mesh_paint(const struct mesh *mesh, SDL_Renderer *renderer)
{
    const SDL_Color background = mesh->background;
    bool painted =
        SDL_SetRenderDrawColor(renderer, background.r, background.g, background.b, 255) == 0 &&
        SDL_RenderClear(renderer) == 0 &&
        SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND) == 0;

    for (int i = 0; painted && i < mesh->run_count; i++) {
        const struct run *run = &mesh->runs[i];
        painted = SDL_RenderGeometry(renderer, run->texture, mesh->vertices + run->first,
                                     run->count, NULL, 0) == 0;
    }
    return painted;
}
