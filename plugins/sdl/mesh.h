/* A frame as triangles in pixels, in runs that share a texture. Zeroed is empty. */
#pragma once
#include <SDL.h>
#include <tickwell/renderer.h>

struct run {
    SDL_Texture *texture; /* null for plain colour */
    int first;
    int count;
};

struct mesh {
    SDL_Vertex *vertices;
    int vertex_count, vertex_capacity;
    struct run *runs;
    int run_count, run_capacity;
    float width, height; /* what lies outside is left out */
    SDL_Color background;
    bool out_of_memory;
};

/* Empties the mesh, keeping its memory. */
void mesh_begin(struct mesh *mesh, int width, int height, tw_colour background);
void mesh_free(struct mesh *mesh);

/* A texture for sprites and pictures. It frees the surface, which may be null. Null with the reason
 * in SDL_GetError. */
SDL_Texture *mesh_texture(SDL_Renderer *renderer, SDL_Surface *surface, bool smooth);

void mesh_add_rectangles(struct mesh *mesh, const tw_drawing *drawing);
void mesh_add_circles(struct mesh *mesh, const tw_drawing *drawing);
void mesh_add_lines(struct mesh *mesh, const tw_drawing *drawing);
/* Without a texture they are plain rectangles. */
void mesh_add_sprites(struct mesh *mesh, const tw_drawing *drawing, SDL_Texture *texture);
/* A whole texture, upright, in pixels. */
void mesh_add_picture(struct mesh *mesh, SDL_Texture *texture, SDL_FRect place, tw_colour tint);

/* False with the reason in SDL_GetError. */
bool mesh_paint(const struct mesh *mesh, SDL_Renderer *renderer);
