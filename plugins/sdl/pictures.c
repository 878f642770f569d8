#include "pictures.h"

#include <SDL_image.h>
#include <SDL_ttf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Larger text is drawn from glyphs of this size, so that a zoom cannot fill the memory. */
enum { LARGEST_FONT = 96, GLYPH_LISTS = 128 };

struct image {
    struct image *next;
    SDL_Texture *texture;
    char name[];
};

struct glyph {
    struct glyph *next;
    SDL_Texture *texture; /* null if it has no width */
    uint32_t code;
    int left, width, height, advance;
};

struct face {
    TTF_Font *font;
    struct glyph *glyphs[GLYPH_LISTS];
};

struct pictures {
    SDL_Renderer *renderer;
    char *folder;
    char *font;
    struct image *images;
    struct face faces[LARGEST_FONT + 1]; /* by size in pixels */
};

const char *pictures_system_font(void)
{
    static const char *const paths[] = {
        "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
        "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
        "/usr/share/fonts/dejavu/DejaVuSans.ttf",
        "/usr/share/fonts/TTF/DejaVuSans.ttf",
        "/usr/share/fonts/truetype/DejaVuSans.ttf",
        "/usr/share/fonts/truetype/liberation/LiberationSans-Regular.ttf",
        "/usr/share/fonts/liberation-sans/LiberationSans-Regular.ttf",
        "/usr/share/fonts/liberation/LiberationSans-Regular.ttf",
        "/usr/share/fonts/truetype/noto/NotoSans-Regular.ttf",
        "/usr/share/fonts/noto/NotoSans-Regular.ttf",
    };

    for (size_t i = 0; i < SDL_arraysize(paths); i++) {
        if (access(paths[i], R_OK) == 0)
            return paths[i];
    }
    return NULL;
}

struct pictures *pictures_new(SDL_Renderer *renderer, const char *folder, const char *font)
{
    struct pictures *pictures = calloc(1, sizeof *pictures);

    if (!pictures || TTF_Init() != 0) {
        free(pictures);
        return NULL;
    }
    pictures->renderer = renderer;
    pictures->folder = strdup(folder);
    pictures->font = font ? strdup(font) : NULL;
    if (!pictures->folder || (font && !pictures->font)) {
        pictures_free(pictures);
        return NULL;
    }
    return pictures;
}

static void free_face(struct face *face)
{
    for (size_t i = 0; i < GLYPH_LISTS; i++) {
        for (struct glyph *glyph = face->glyphs[i], *next; glyph; glyph = next) {
            next = glyph->next;
            if (glyph->texture)
                SDL_DestroyTexture(glyph->texture);
            free(glyph);
        }
    }
    if (face->font)
        TTF_CloseFont(face->font);
}

void pictures_free(struct pictures *pictures)
{
    if (!pictures)
        return;
    for (struct image *image = pictures->images, *next; image; image = next) {
        next = image->next;
        SDL_DestroyTexture(image->texture);
        free(image);
    }
    for (size_t size = 0; size <= LARGEST_FONT; size++)
        free_face(&pictures->faces[size]);
    TTF_Quit();
    free(pictures->folder);
    free(pictures->font);
    free(pictures);
}

/* Frees the surface, which may be null. */
static SDL_Texture *texture_of(const struct pictures *pictures, SDL_Surface *surface)
{
    SDL_Texture *texture =
        surface ? SDL_CreateTextureFromSurface(pictures->renderer, surface) : NULL;

    SDL_FreeSurface(surface);
    if (texture) {
        SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
        SDL_SetTextureScaleMode(texture, SDL_ScaleModeLinear);
    }
    return texture;
}

static SDL_Texture *load_image(const struct pictures *pictures, const char *name)
{
    char *path;

    if (name[0] == '/')
        return texture_of(pictures, IMG_Load(name));
    if (asprintf(&path, "%s/%s", pictures->folder, name) < 0) {
        SDL_OutOfMemory();
        return NULL;
    }

    SDL_Texture *texture = texture_of(pictures, IMG_Load(path));
    free(path);
    return texture;
}

static SDL_Texture *find_image(struct pictures *pictures, const char *name)
{
    for (const struct image *image = pictures->images; image; image = image->next) {
        if (strcmp(image->name, name) == 0)
            return image->texture;
    }

    const size_t name_size = strlen(name) + 1;
    struct image *image = malloc(sizeof *image + name_size);
    if (!image) {
        SDL_OutOfMemory();
        return NULL;
    }
    image->texture = load_image(pictures, name);
    if (!image->texture) {
        free(image);
        return NULL;
    }
    memcpy(image->name, name, name_size);
    image->next = pictures->images;
    pictures->images = image;
    return image->texture;
}

bool pictures_add_sprites(struct pictures *pictures, struct mesh *mesh, const tw_drawing *drawing)
{
    SDL_Texture *texture = find_image(pictures, drawing->text);

    if (texture)
        mesh_add_sprites(mesh, drawing, texture);
    return texture != NULL;
}

static const struct glyph *find_glyph(struct pictures *pictures, struct face *face, uint32_t code)
{
    struct glyph **list = &face->glyphs[code % GLYPH_LISTS];

    for (const struct glyph *glyph = *list; glyph; glyph = glyph->next) {
        if (glyph->code == code)
            return glyph;
    }

    struct glyph *glyph = malloc(sizeof *glyph);
    if (!glyph) {
        SDL_OutOfMemory();
        return NULL;
    }
    *glyph = (struct glyph){.next = *list, .code = code};
    *list = glyph;
    TTF_GlyphMetrics32(face->font, code, &glyph->left, NULL, NULL, NULL, &glyph->advance);
    /* The rendered glyph starts at the pen, unless it overhangs to the left. */
    glyph->left = SDL_min(glyph->left, 0);
    glyph->texture = texture_of(
        pictures, TTF_RenderGlyph32_Blended(face->font, code, (SDL_Color){255, 255, 255, 255}));
    if (glyph->texture)
        SDL_QueryTexture(glyph->texture, NULL, NULL, &glyph->width, &glyph->height);
    return glyph;
}

static bool add_glyphs(struct pictures *pictures, struct mesh *mesh, const tw_drawing *drawing,
                       struct face *face, float zoom)
{
    const tw_label *label = drawing->items.label;
    const float margin = roundf(label->x * drawing->scale + drawing->offset_x);
    SDL_FPoint pen = {margin, roundf(label->y * drawing->scale + drawing->offset_y)};
    void *codes = SDL_iconv_string(SDL_BYTEORDER == SDL_LIL_ENDIAN ? "UTF-32LE" : "UTF-32BE",
                                   "UTF-8", drawing->text, strlen(drawing->text) + 1);
    bool added = codes != NULL;

    for (const uint32_t *code = codes; added && *code; code++) {
        if (*code == '\n') {
            pen = (SDL_FPoint){margin, pen.y + (float)TTF_FontLineSkip(face->font) * zoom};
            continue;
        }

        const struct glyph *glyph = find_glyph(pictures, face, *code);
        added = glyph != NULL;
        if (added && glyph->texture) {
            const SDL_FRect place = {pen.x + (float)glyph->left * zoom, pen.y,
                                     (float)glyph->width * zoom, (float)glyph->height * zoom};
            mesh_add_picture(mesh, glyph->texture, place, label->colour);
            pen.x += (float)glyph->advance * zoom;
        }
    }
    SDL_free(codes);
    return added;
}

bool pictures_add_text(struct pictures *pictures, struct mesh *mesh, const tw_drawing *drawing)
{
    const float wanted = roundf(drawing->items.label->size * drawing->scale);

    if (!pictures->font || !(wanted >= 1))
        return true;

    const int size = (int)fminf(wanted, LARGEST_FONT);
    struct face *face = &pictures->faces[size];
    if (!face->font)
        face->font = TTF_OpenFont(pictures->font, size);
    return face->font && add_glyphs(pictures, mesh, drawing, face, wanted / (float)size);
}
