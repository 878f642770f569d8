/* Drawing, sound and the player's controls, through an adapter: the same systems run in a window,
 * headless, or against a mock. x grows to the right and y downwards; angles are radians, clockwise.
 * None of this is for a parallel job. */
#ifndef TICKWELL_RENDERER_H
#define TICKWELL_RENDERER_H

#include "reflect.h"
#include "sound.h"

TW_BEGIN_DECLS

/* An alpha of 255 is opaque. */
typedef struct tw_colour {
    uint8_t red, green, blue, alpha;
} tw_colour;

/* The point in the middle of the frame, and the area around it that must fit. The other side shows
 * more if the frame has another shape. Without an area, a world unit is a pixel. */
typedef struct tw_camera {
    float x, y;
    float width, height;
} tw_camera;

/* The units of what is drawn. */
typedef enum tw_space {
    TW_IN_WORLD = 0, /* world units, through the camera */
    TW_ON_SCREEN = 1 /* pixels from the top left corner */
} tw_space;

/* Rectangles, circles and sprites are filled, and placed by their centre. */
typedef struct tw_rectangle {
    float x, y, width, height, angle;
    tw_colour colour;
} tw_rectangle;

/* A filled circle, placed by its centre. */
typedef struct tw_circle {
    float x, y, radius;
    tw_colour colour;
} tw_circle;

/* Never thinner than a pixel. */
typedef struct tw_line {
    float from_x, from_y, to_x, to_y, width;
    tw_colour colour;
} tw_line;

/* One copy of an image, placed by its centre. */
typedef struct tw_sprite {
    float x, y, width, height, angle;
    tw_colour tint;                 /* multiplies the image; all zeroes leaves it as it is */
    float left, top, right, bottom; /* the part of the image, from 0 to 1; all zeroes for all */
} tw_sprite;

/* Where text goes: its top left corner, and the size of its font. */
typedef struct tw_label {
    float x, y, size;
    tw_colour colour;
} tw_label;

/* Drawing. Each call paints over those before it. It is misuse outside a `render` system, and in a
 * world with no renderer. */
TW_API void tw_clear_frame(tw_context *tw, tw_colour colour);
TW_API void tw_draw_rectangles(tw_context *tw, tw_space space, const tw_rectangle *rectangles,
                               size_t count);
TW_API void tw_draw_circles(tw_context *tw, tw_space space, const tw_circle *circles, size_t count);
TW_API void tw_draw_lines(tw_context *tw, tw_space space, const tw_line *lines, size_t count);
/* `image` is a name that the renderer knows; for the sdl plugin, a file. */
TW_API void tw_draw_sprites(tw_context *tw, tw_space space, const char *image,
                            const tw_sprite *sprites, size_t count);
/* UTF-8; a line feed starts a new line. */
TW_API void tw_draw_text(tw_context *tw, tw_space space, const tw_label *label, const char *format,
                         ...) TW_PRINTF(4, 5);

/* Sets the camera for all that is drawn from now on, in later frames too. At first, world units are
 * pixels from the top left corner. The rules are those of drawing. */
TW_API void tw_set_camera(tw_context *tw, const tw_camera *camera);

/* Whether anything will look at this frame; if not, a system may skip the work of drawing. Gives
 * the frame's size in pixels; either pointer may be null. The rules are those of drawing. */
TW_API bool tw_frame(tw_context *tw, uint32_t *width, uint32_t *height);

/* A size in world units or in pixels. Since 1.1. */
typedef struct tw_extent {
    float width, height;
} tw_extent;

/* The room that tw_draw_text would take at a font size, in the units of `space`. The rules are
 * those of drawing. The mock, and any renderer that cannot measure, has characters half as wide as
 * the size and lines a quarter higher. Since 1.1. */
TW_API tw_extent tw_measure_text(tw_context *tw, tw_space space, float size, const char *text);

/* An image's size in its own pixels; zero if it cannot be loaded. The rules are those of drawing.
 * To the mock, and any renderer that cannot measure, all images are 256 by 256. Since 1.1. */
TW_API tw_extent tw_measure_image(tw_context *tw, const char *image);

/* Keyboard and mouse reach the simulation as these events: inputs that arrive in order, once each,
 * at the start of the next fixed step, and are recorded and replayed. A key is named in lower case
 * by what is printed on it: "a", "1", ".", "space", "return", "escape", "left", "f1", "left shift".
 * A held key does not repeat. Places are in world units, through the last frame's camera.
 * Since 1.1, a gamepad's controls are keys too: "pad1 a", "pad2 start", "pad1 left stick up". */
enum { TW_KEY_NAME_SIZE = 24 };
enum tw_mouse_button { TW_LEFT_BUTTON = 1, TW_MIDDLE_BUTTON = 2, TW_RIGHT_BUTTON = 3 };

/* The payload of KeyPressed and KeyReleased: the key's name, such as "a" or "left shift". */
typedef struct tw_key_event {
    char key[TW_KEY_NAME_SIZE];
} tw_key_event;

/* The payload of the mouse's events. Its place is in world units. */
typedef struct tw_mouse_event {
    float x, y;
    float scroll;    /* for MouseScrolled: notches away from the user */
    uint32_t button; /* for MousePressed and MouseReleased */
} tw_mouse_event;

/* The events that keys and the mouse send to the next fixed step. */
TW_TYPE_AS(KeyPressed, tw_key_event, key);
TW_TYPE_AS(KeyReleased, tw_key_event, key);
TW_TYPE_AS(MousePressed, tw_mouse_event, x, y, scroll, button);
TW_TYPE_AS(MouseReleased, tw_mouse_event, x, y, scroll, button);
TW_TYPE_AS(MouseMoved, tw_mouse_event, x, y, scroll, button); /* once a tick at most */
TW_TYPE_AS(MouseScrolled, tw_mouse_event, x, y, scroll, button);

/* For `input` and `render` systems, which run while the clock is paused: how often a key or button
 * went down since the last tick, whether it is down now, and where the mouse is in world units.
 * Misuse from the simulation, which could then not be replayed. Without a renderer, all is zero.
 * Since 1.1, "pad a" is that key of any gamepad, "pad1" is down while that gamepad is plugged in,
 * and "mouse left", "mouse middle" and "mouse right" are keys here. */
TW_API uint32_t tw_key_presses(tw_context *tw, const char *key);
TW_API bool tw_key_down(tw_context *tw, const char *key);
TW_API uint32_t tw_button_presses(tw_context *tw, uint32_t button);
TW_API bool tw_button_down(tw_context *tw, uint32_t button);
TW_API void tw_mouse_position(tw_context *tw, float *x, float *y);

/* Declares an action of the caller's plugin, during init only, with the keys that do it, as in
 * "space, mouse left, pad a". The plugin's setting `action.NAME` replaces them. An unknown key, or
 * a second action of that name, fails the load. Since 1.1. */
TW_API tw_status tw_bind(tw_context *tw, const char *action, const char *keys);

/* What an action's keys are doing. A tap that falls between two fixed steps counts as held until
 * the second, so that a system which sends this as an input loses none. */
typedef struct tw_action_state {
    float amount;     /* of the key that is furthest down: 0 or 1, or between for a stick */
    uint32_t presses; /* since the last tick */
    bool down;
    uint8_t reserved[3];
} tw_action_state;

/* Reads an action, by the rules of tw_key_down. One that the caller's plugin has not bound is
 * misuse. Since 1.1. */
TW_API tw_action_state tw_action(tw_context *tw, const char *action);

/* The UTF-8 text typed since the last tick, with '\b' for backspace and '\n' for return, by the
 * rules of tw_key_down. Never null; it lasts until the system returns. The renderer collects text,
 * and shows any input method, only after a tick in which this was called. Since 1.1. */
TW_API const char *tw_typed_text(tw_context *tw);

/* The rest is for those who provide a renderer, and for tests. */

/* Which call made a tw_drawing. */
typedef enum tw_drawing_kind {
    TW_DRAW_CLEAR = 1,
    TW_DRAW_RECTANGLES = 2,
    TW_DRAW_CIRCLES = 3,
    TW_DRAW_LINES = 4,
    TW_DRAW_SPRITES = 5,
    TW_DRAW_TEXT = 6
} tw_drawing_kind;

/* One drawing call. Only the host makes these, and may add fields and kinds. */
typedef struct tw_drawing {
    tw_drawing_kind kind;
    float scale; /* a point lands on the pixel (x * scale + offset_x, y * scale + offset_y) */
    float offset_x, offset_y;
    size_t count; /* of items; one for a clear and for text */
    union {
        const void *bytes;
        const tw_colour *colour;
        const tw_rectangle *rectangles;
        const tw_circle *circles;
        const tw_line *lines;
        const tw_sprite *sprites;
        const tw_label *label;
    } items;
    const char *text; /* the text, or the sprites' image; otherwise null */
} tw_drawing;

/* Each function gets its provider's context and `data`, and may be null. None is called while the
 * world is checked, replayed or resimulated. */
typedef struct tw_renderer_desc {
    uint32_t size;
    uint32_t reserved;
    void *data;
    /* At the start of a tick: reports keyboard and mouse. */
    void (*poll)(tw_context *tw, void *data);
    /* Once a tick, before any drawing: sets the size in pixels, which starts as 1280 by 720.
     * Returning false skips the frame, with its `draw` and `end_frame` calls. */
    bool (*begin_frame)(tw_context *tw, void *data, uint32_t *width, uint32_t *height);
    /* The drawing and all that it points to last for the call. */
    void (*draw)(tw_context *tw, void *data, const tw_drawing *drawing);
    void (*end_frame)(tw_context *tw, void *data);
    /* Since 1.1: the pixels that text of a size in pixels takes, and the size of an image. */
    tw_extent (*measure_text)(tw_context *tw, void *data, float size, const char *text);
    tw_extent (*measure_image)(tw_context *tw, void *data, const char *image);
    /* Since 1.1: at the end of a tick, even if its frame was skipped. The sound lasts for the call.
     */
    void (*play)(tw_context *tw, void *data, const tw_sound *sound);
    /* Since 1.1: at the end of each tick, whether the next `poll` should report typed text. */
    void (*want_text)(tw_context *tw, void *data, bool wanted);
} tw_renderer_desc;

/* Makes the caller the world's renderer until it unloads: during init or, for an embedding
 * program, before the start. A second renderer fails the load. */
TW_API tw_status tw_provide_renderer(tw_context *tw, const tw_renderer_desc *desc);

/* For a renderer that finds no display. A run of a set number of ticks goes on without it, after a
 * warning; any other fails. Both messages give the reason and suggest --headless. */
TW_API void tw_report_no_display(tw_context *tw, const char *reason);

/* Report the keyboard and the mouse, in pixels, from `poll` or, in a test, between ticks. A press
 * of what is down already, and a release of what is not, are ignored. Buttons are 1 to 32. */
TW_API void tw_report_key(tw_context *tw, const char *key, bool down);
TW_API void tw_report_mouse(tw_context *tw, float x, float y);
TW_API void tw_report_button(tw_context *tw, uint32_t button, bool down);
TW_API void tw_report_scroll(tw_context *tw, float notches);

/* The same for a key that goes down by degrees, from 0 to 1, as a trigger or one direction of a
 * stick does: it is pressed at 0.5, and released again below 0.4. Report the key "pad1" as that
 * gamepad comes and goes, which sends no event; when it goes, so do all its keys. Since 1.1. */
TW_API void tw_report_axis(tw_context *tw, const char *key, float amount);

/* The same for typed text. Any that is not UTF-8 is ignored. Since 1.1. */
TW_API void tw_report_text(tw_context *tw, const char *text);

/* Provides the mock renderer, which draws nothing. With `record`, it keeps each frame's calls until
 * the next frame, and every sound; without, tw_frame tells systems that nothing is looking. */
TW_API tw_status tw_provide_mock_renderer(tw_context *tw, bool record);

/* The recording mock's call number `index` in the last frame, or null past the end. */
TW_API const tw_drawing *tw_mock_drawing(tw_context *tw, size_t index);

TW_END_DECLS

#endif
