#include "render/sound.h"

#include "base/text.h"
#include "render/renderer.h"

#include <math.h>

/* In seconds. An effect that a rewind brings to light later than this is not worth hearing. */
static const double LATEST = 0.25;

/* An effect that has been played. After a rewind, each one of the steps that run again
 * answers for one request of its name, so an effect that only moves by a step is not repeated. */
struct played {
    const char *name;
    uint64_t step;
    bool awaits_repeat;
};

/* Names are interned, so that they can be compared by address. */
struct sounds {
    ARRAY(tw_sound) waiting;
    ARRAY(struct played) played;
    size_t first_awaiting; /* no earlier one of `played` awaits its repeat */
    tw_sound music, music_sent;
};

static void free_sounds(void *data)
{
    struct sounds *sounds = data;

    array_free(&sounds->waiting);
    array_free(&sounds->played);
    memory_free(sounds);
}

static const struct attachment_kind sounds_kind = {.size = sizeof(struct sounds),
                                                   .free = free_sounds};

static float clamp(float value, float least)
{
    return isnan(value) ? 0 : fminf(fmaxf(value, least), 1);
}

static bool is_recent(tw_context *tw, uint64_t step, uint64_t present)
{
    return step >= present || (double)(present - step) * tw_fixed_dt(tw) <= LATEST;
}

static bool claim_repeat(struct sounds *sounds, const char *name, uint64_t step)
{
    while (sounds->first_awaiting < sounds->played.count &&
           !sounds->played.items[sounds->first_awaiting].awaits_repeat)
        sounds->first_awaiting++;
    for (size_t i = sounds->first_awaiting; i < sounds->played.count; i++) {
        struct played *played = &sounds->played.items[i];

        if (played->awaits_repeat && played->name == name) {
            *played = (struct played){.name = name, .step = step};
            return true;
        }
    }
    return false;
}

/* False without memory. */
static bool request_effect(tw_context *tw, struct sounds *sounds, tw_sound effect)
{
    const uint64_t step = tw_step_number(tw);

    if (tw_run_mode(tw) == TW_MODE_RESIMULATION &&
        (!is_recent(tw, step, renderer_step_shown(tw->world)) ||
         claim_repeat(sounds, effect.name, step)))
        return true;
    return array_push(&sounds->waiting, effect) &&
           array_push(&sounds->played, (struct played){.name = effect.name, .step = step});
}

void tw_play_sound(tw_context *tw, const char *name, float volume, float pan)
{
    struct calls *calls = context_calls(tw);

    if (!calls_allow(calls, IN_JOB, __func__))
        return;
    if (!name) {
        calls_misuse(calls, __func__, "the name is null");
        return;
    }
    if (tw_run_mode(tw) == TW_MODE_REPLAY || !renderer_plays(tw->world))
        return;

    struct sounds *sounds = world_need(tw->world, &sounds_kind);
    const tw_sound effect = {.name = text_intern(&tw->world->authors.texts, name),
                             .volume = clamp(volume, 0),
                             .pan = clamp(pan, -1)};
    if (!sounds || !effect.name || !request_effect(tw, sounds, effect))
        calls_no_memory(calls, __func__);
}

void tw_play_music(tw_context *tw, const char *name, float volume)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return;

    struct sounds *sounds = world_need(tw->world, &sounds_kind);
    const char *kept = name ? text_intern(&tw->world->authors.texts, name) : NULL;
    if (!sounds || (name && !kept))
        calls_no_memory(context_calls(tw), __func__);
    else
        sounds->music =
            (tw_sound){.name = kept, .volume = name ? clamp(volume, 0) : 0, .is_music = true};
}

static void forget_old_effects(tw_context *tw, struct sounds *sounds)
{
    size_t kept = 0;

    for (size_t i = 0; i < sounds->played.count; i++) {
        if (is_recent(tw, sounds->played.items[i].step, tw_step_number(tw)))
            sounds->played.items[kept++] = sounds->played.items[i];
    }
    sounds->played.count = kept;
}

void sound_end_tick(tw_context *tw, const tw_renderer_desc *renderer)
{
    struct sounds *sounds = world_attachment(tw->world, &sounds_kind);

    if (!sounds)
        return;
    if (sounds->music.name != sounds->music_sent.name ||
        sounds->music.volume != sounds->music_sent.volume) {
        sounds->music_sent = sounds->music;
        renderer->play(tw, renderer->data, &sounds->music_sent);
    }
    for (size_t i = 0; i < sounds->waiting.count; i++) {
        const tw_sound effect = sounds->waiting.items[i];

        renderer->play(tw, renderer->data, &effect);
    }
    sounds->waiting.count = 0;
    forget_old_effects(tw, sounds);
}

void sound_after_restore(tw_context *tw)
{
    struct sounds *sounds = world_attachment(tw->world, &sounds_kind);

    if (!sounds)
        return;
    if (tw_run_mode(tw) != TW_MODE_RESIMULATION)
        sounds->played.count = 0;
    for (size_t i = 0; i < sounds->played.count; i++)
        sounds->played.items[i].awaits_repeat = sounds->played.items[i].step >= tw_step_number(tw);
    sounds->first_awaiting = 0;
}

void sound_change_renderer(tw_world *world)
{
    struct sounds *sounds = world_attachment(world, &sounds_kind);

    if (sounds)
        sounds->music_sent = (tw_sound){0};
}
