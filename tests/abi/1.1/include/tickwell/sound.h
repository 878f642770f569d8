/* Effects and music, which the world's renderer plays. */
#ifndef TICKWELL_SOUND_H
#define TICKWELL_SOUND_H

#include "core.h"

TW_BEGIN_DECLS

/* Plays an effect when this tick ends. `name` is one that the renderer knows; for the sdl plugin, a
 * file. `volume` is from 0 to 1 and `pan` from -1 (left) to 1; values beyond count as the nearest.
 * Any callback but a job may call it, and it changes nothing in the world. It is silent without a
 * renderer and in a replay. Steps that run again after a rewind play only what they did not play
 * before, and only if it is at most a quarter of a second late. Since 1.1. */
TW_API void tw_play_sound(tw_context *tw, const char *name, float volume, float pan);

/* Chooses the music, which repeats until other music, or null for none, is chosen. Naming what
 * plays already only sets its volume, so a system may call this in every tick; the last call of a
 * tick counts. Callers and silence are as for tw_play_sound. Since 1.1. */
TW_API void tw_play_music(tw_context *tw, const char *name, float volume);

/* An effect to play, or a change of music. Only the host makes these, and may add fields. */
typedef struct tw_sound {
    const char *name; /* null if the music is to stop */
    float volume, pan;
    bool is_music; /* if it names the music that is playing, only the volume changes */
    uint8_t reserved[7];
} tw_sound;

/* The recording mock's sound number `index` since the start, or null past the end. It lasts until
 * the next tick. Since 1.1. */
TW_API const tw_sound *tw_mock_sound(tw_context *tw, size_t index);

TW_END_DECLS

#endif
