/* The JSON API. All of it runs on the world's thread, between ticks. */
#pragma once
#include "reply.h"
#include "request.h"

typedef struct reply api_fn(tw_context *tw, const struct request *request);

/* Passes a request to one of the functions below. */
api_fn api_answer;

/* clock.c */
api_fn api_status;
api_fn api_checksum;
api_fn api_pause;
api_fn api_step;
api_fn api_step_back;

/* entities.c, entity.c and edit.c */
api_fn api_entities;
api_fn api_entity;
api_fn api_edit;

/* systems.c */
api_fn api_systems;
api_fn api_switch;

/* events.c */
api_fn api_events;

/* measures.c */
api_fn api_measures;

/* listings.c */
api_fn api_history;
api_fn api_archetypes;
api_fn api_subscriptions;
