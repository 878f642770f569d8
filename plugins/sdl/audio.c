#include "audio.h"

#include "files.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RATE = 48000, BUFFER_FRAMES = 1024, EFFECTS_AT_ONCE = 32, ANY_GROUP = -1, FOR_EVER = -1 };

/* A file as an effect, which is held in memory, or as music, which is read as it plays. Both are
 * null if it could not be loaded. */
struct clip {
    struct clip *next;
    Mix_Chunk *effect;
    Mix_Music *music;
    bool is_music;
    char name[];
};

static bool open_mixer(void)
{
    char reason[256];

    if (SDL_InitSubSystem(SDL_INIT_AUDIO) != 0)
        return false;
    if (Mix_OpenAudioDevice(RATE, AUDIO_S16SYS, 2, BUFFER_FRAMES, NULL, 0) == 0) {
        Mix_AllocateChannels(EFFECTS_AT_ONCE);
        return true;
    }
    SDL_GetErrorMsg(reason, sizeof reason);
    SDL_QuitSubSystem(SDL_INIT_AUDIO);
    SDL_SetError("%s", reason);
    return false;
}

typedef void alsa_error_fn(const char *file, int line, const char *function, int error,
                           const char *format, va_list arguments);

static void ignore_error(const char *file TW_UNUSED, int line TW_UNUSED,
                         const char *function TW_UNUSED, int error TW_UNUSED,
                         const char *format TW_UNUSED, va_list arguments TW_UNUSED)
{
}

/* Without a sound card ALSA prints a page of errors, unless this thread has a handler for them. */
static bool open_mixer_quietly(void)
{
    void *alsa = dlopen("libasound.so.2", RTLD_LAZY);
    void *symbol = alsa ? dlsym(alsa, "snd_lib_error_set_local") : NULL;
    alsa_error_fn *(*set_handler)(alsa_error_fn *);

    memcpy((void *)&set_handler, (const void *)&symbol, sizeof set_handler);

    alsa_error_fn *earlier = symbol ? set_handler(ignore_error) : NULL;
    const bool opened = open_mixer();
    if (symbol)
        set_handler(earlier);
    if (alsa)
        dlclose(alsa);
    return opened;
}

static bool has_device(struct audio *audio, tw_context *tw)
{
    if (audio->device == AUDIO_CLOSED) {
        audio->device = open_mixer_quietly() ? AUDIO_OPEN : AUDIO_ABSENT;
        if (audio->device == AUDIO_ABSENT)
            tw_log(tw, TW_WARNING, "no sound device (%s); going on in silence", SDL_GetError());
    }
    return audio->device == AUDIO_OPEN;
}

static void load(struct clip *clip, tw_context *tw, const char *folder)
{
    SDL_RWops *file = open_in_folder(folder, clip->name);

    if (file && clip->is_music)
        clip->music = Mix_LoadMUS_RW(file, true);
    else if (file)
        clip->effect = Mix_LoadWAV_RW(file, true);
    if (!clip->music && !clip->effect)
        tw_log(tw, TW_WARNING, "cannot load the sound \"%s\" (%s); it is left out", clip->name,
               SDL_GetError());
}

/* Null without memory. */
static const struct clip *find_clip(struct audio *audio, tw_context *tw, const tw_sound *sound)
{
    for (const struct clip *clip = audio->clips; clip; clip = clip->next) {
        if (clip->is_music == sound->is_music && strcmp(clip->name, sound->name) == 0)
            return clip;
    }

    const size_t name_size = strlen(sound->name) + 1;
    struct clip *clip = calloc(1, sizeof *clip + name_size);
    if (!clip) {
        tw_fail(tw, "out of memory for the sound \"%s\"", sound->name);
        return NULL;
    }
    memcpy(clip->name, sound->name, name_size);
    clip->is_music = sound->is_music;
    clip->next = audio->clips;
    audio->clips = clip;
    load(clip, tw, audio->folder);
    return clip;
}

/* With every channel in use, the oldest effect gives way. */
static void play_effect(Mix_Chunk *effect, int volume, float pan)
{
    int channel = Mix_GroupAvailable(ANY_GROUP);

    if (channel < 0)
        channel = Mix_GroupOldest(ANY_GROUP);
    if (channel < 0)
        channel = 0; /* they have all just ended */
    Mix_HaltChannel(channel);
    Mix_Volume(channel, volume);
    Mix_SetPanning(channel, (Uint8)(255 * fminf(1 - pan, 1)), (Uint8)(255 * fminf(1 + pan, 1)));
    Mix_PlayChannel(channel, effect, 0);
}

static void change_music(struct audio *audio, const struct clip *clip, int volume)
{
    if (audio->music && audio->music != clip)
        Mix_HaltMusic();
    if (clip)
        Mix_VolumeMusic(volume);
    if (clip && audio->music != clip)
        Mix_PlayMusic(clip->music, FOR_EVER);
    audio->music = clip;
}

void audio_play(struct audio *audio, tw_context *tw, const tw_sound *sound)
{
    const int volume = (int)lroundf(sound->volume * audio->volume * MIX_MAX_VOLUME);
    const struct clip *clip = sound->name && audio->volume > 0 && has_device(audio, tw)
                                  ? find_clip(audio, tw, sound)
                                  : NULL;

    if (sound->is_music)
        change_music(audio, clip && clip->music ? clip : NULL, volume);
    else if (clip && clip->effect)
        play_effect(clip->effect, volume, sound->pan);
}

void audio_close(struct audio *audio)
{
    for (struct clip *clip = audio->clips, *next; clip; clip = next) {
        next = clip->next;
        Mix_FreeChunk(clip->effect);
        Mix_FreeMusic(clip->music);
        free(clip);
    }
    if (audio->device == AUDIO_OPEN) {
        Mix_CloseAudio();
        /* Another world may still have the device open. */
        if (!Mix_QuerySpec(NULL, NULL, NULL))
            Mix_Quit();
        SDL_QuitSubSystem(SDL_INIT_AUDIO);
    }
    *audio = (struct audio){0};
}
