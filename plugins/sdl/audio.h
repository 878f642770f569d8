/* Effects and music, through SDL2_mixer. The sound device is opened for the first of them. */
#pragma once
#include <SDL_mixer.h>
#include <tickwell.h>
#include <tickwell/sound.h>

struct clip;

/* The caller sets the first two; the rest starts zeroed. */
struct audio {
    const char *folder;
    float volume;
    enum { AUDIO_CLOSED, AUDIO_OPEN, AUDIO_ABSENT } device;
    struct clip *clips;
    const struct clip *music; /* the one that is playing */
};

/* A missing device, and each file that cannot be loaded, is warned of once. */
void audio_play(struct audio *audio, tw_context *tw, const tw_sound *sound);

void audio_close(struct audio *audio);
