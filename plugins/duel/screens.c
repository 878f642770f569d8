/* The menu, the game and the pause screen, and what is only for the eye and the ear. */
#include "duel.h"

#include <math.h>
#include <stdio.h>

static int32_t winner(const Match *match)
{
    for (int32_t player = 0; player < TW_MAX_PLAYERS; player++) {
        if (match->score[player] >= match->goal)
            return player;
    }
    return TW_NO_PLAYER;
}

/* The screen is part of the simulation, so any player starts or pauses the game for all. */
static void switch_screens(tw_context *tw, const tw_batch *batch)
{
    const tw_entity global = batch->entities[0];
    Match *match = tw_write(batch, Match);

    for (int32_t player = 0; player < TW_MAX_PLAYERS; player++) {
        const Helm *helm = tw_net_input(tw, tw_state(tw, Duel)->net, player, Helm);

        if (helm->start && tw_batch_has(batch, Menu))
            *match = (Match){.goal = match->goal};
        if (helm->start)
            tw_add_tag(tw, global, Playing);
        if (helm->pause && tw_batch_has(batch, Playing))
            tw_add_tag(tw, global, Paused);
    }
    if (winner(match) != TW_NO_PLAYER)
        tw_add_tag(tw, global, Menu);
}

/* The rest changes only local entities, which are outside the simulation. */

enum { TEXT_BYTES = sizeof(tw_text){0}.text };

static char *text_of(tw_context *tw, const char *name)
{
    return tw_edit(tw, tw_find(tw, name), tw_text)->text;
}

static void show(tw_context *tw, const char *title, const char *hint, float loudness)
{
    snprintf(text_of(tw, "title"), TEXT_BYTES, "%s", title);
    snprintf(text_of(tw, "hint"), TEXT_BYTES, "%s", hint);
    tw_play_music(tw, "theme.wav", loudness);
}

static void show_menu(tw_context *tw, const tw_batch *batch)
{
    const int32_t player = winner(tw_read(batch, Match));
    const tw_net *net = tw_state(tw, Duel)->net;
    char title[32] = "DUEL";

    if (tw_net_figures_of(tw, net) && tw_step_number(tw) == 0) {
        show(tw, title, "Waiting for the other players", 0.2F);
        return;
    }
    if (player != TW_NO_PLAYER)
        snprintf(title, sizeof title, "Player %d wins", player + 1);
    show(tw, title,
         "Return starts, P pauses\nLeft and right turn, up thrusts\nSpace fires, down launches a "
         "missile",
         0.2F);
}

static void show_pause(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    show(tw, "Paused", "Return goes on", 0.1F);
}

static void show_game(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    show(tw, "", "", 0.35F);
}

static void show_score(tw_context *tw, const tw_batch *batch)
{
    const tw_net *net = tw_state(tw, Duel)->net;
    const Match *match = tw_read(batch, Match);
    const Body *own = tw_get(tw, ship_of(tw, tw_net_local_player(tw, net)), Body);
    char *line = text_of(tw, "score");
    int length = snprintf(line, TEXT_BYTES, "%d", match->score[0]);

    for (int32_t player = 1; player < TW_MAX_PLAYERS; player++) {
        if (player < 2 || tw_net_is_playing(tw, net, player))
            length += snprintf(line + length, TEXT_BYTES - length, " : %d", match->score[player]);
    }
    snprintf(text_of(tw, "hull"), TEXT_BYTES, "Hull %d", own ? own->health : 0);
}

/* Sparks come from blasts as they are now, so a step that runs again does not double them. */
static void throw_sparks(tw_context *tw, const tw_batch *batch)
{
    const Position *position = tw_read(batch, Position);
    tw_random random = tw_random_stream(tw);

    for (size_t i = 0; i < batch->count; i++) {
        for (int spark = 0; spark < 5; spark++) {
            const float angle = tw_random_range(&random, 0, 2 * (float)M_PI);

            place(tw, "spark", position[i], towards(angle, tw_random_range(&random, 1, 9)));
        }
    }
}

void add_screens(tw_context *tw)
{
    tw_system(tw, "switch_screens", TW_FIXED, "mut Match", switch_screens);
    tw_system(tw, "show_menu", TW_UPDATE, "Match", show_menu);
    tw_system(tw, "show_pause", TW_UPDATE, NULL, show_pause);
    tw_system(tw, "show_game", TW_UPDATE, NULL, show_game);
    tw_system(tw, "show_score", TW_UPDATE, "Match", show_score);
    tw_system(tw, "throw_sparks", TW_UPDATE, "Blast, Position", throw_sparks);
}
