#include "loop/inputs.h"

void inputs_init(struct inputs *inputs)
{
    pthread_mutex_init(&inputs->lock, NULL);
}

void inputs_free(struct inputs *inputs)
{
    messages_free(&inputs->waiting);
    messages_free(&inputs->due);
    messages_free(&inputs->held);
    layout_pool_free(&inputs->layouts);
    pthread_mutex_destroy(&inputs->lock);
}

struct messages *inputs_lock(struct inputs *inputs)
{
    pthread_mutex_lock(&inputs->lock);
    return &inputs->waiting;
}

void inputs_unlock(struct inputs *inputs)
{
    inputs->any_waiting = inputs->waiting.total > 0;
    pthread_mutex_unlock(&inputs->lock);
}

static tw_status add(struct inputs *inputs, const struct message *model, const void *value)
{
    const bool is_held = inputs->holding && !pthread_equal(inputs->holder, pthread_self());
    struct message message = *model;

    if (inputs->closed || (inputs->playing && pthread_equal(inputs->player, pthread_self())))
        return TW_OK;
    if (inputs->waiting.total + inputs->held.total >= MAX_INPUTS)
        return TW_FAILED;
    message.count = 1;
    message.layout = layout_pool_intern(&inputs->layouts, model->layout);
    if (!message.layout || !messages_add(is_held ? &inputs->held : &inputs->waiting, &message,
                                         value ? value : model->layout->defaults))
        return TW_NO_MEMORY;
    return TW_OK;
}

tw_status inputs_queue(struct inputs *inputs, const struct message *model, const void *value)
{
    inputs_lock(inputs);
    const tw_status status = add(inputs, model, value);
    inputs_unlock(inputs);
    return status;
}

bool inputs_take(struct inputs *inputs, uint64_t step)
{
    struct messages *waiting = inputs_lock(inputs);
    struct messages *due = &inputs->due;
    bool kept = true;

    messages_clear(due);
    messages_swap(waiting, due);
    for (size_t i = 0; kept && i < due->list.count; i++) {
        const struct message *message = &due->list.items[i];

        if (message->step > step)
            kept = messages_add(waiting, message, message_values(due, message));
    }
    inputs_unlock(inputs);
    return kept;
}

void inputs_close(struct inputs *inputs, bool closed)
{
    inputs_lock(inputs);
    inputs->closed = closed;
    inputs_unlock(inputs);
}

void inputs_play(struct inputs *inputs, bool playing)
{
    inputs_lock(inputs);
    inputs->playing = playing;
    inputs->player = pthread_self();
    inputs_unlock(inputs);
}

void inputs_hold(struct inputs *inputs)
{
    inputs_lock(inputs);
    inputs->holding = true;
    inputs->holder = pthread_self();
    inputs_unlock(inputs);
}

bool inputs_release(struct inputs *inputs)
{
    struct messages *waiting = inputs_lock(inputs);
    bool kept = true;

    for (size_t i = 0; kept && i < inputs->held.list.count; i++) {
        const struct message *message = &inputs->held.list.items[i];
        kept = messages_add(waiting, message, message_values(&inputs->held, message));
    }
    messages_clear(&inputs->held);
    inputs->holding = false;
    inputs_unlock(inputs);
    return kept;
}

const tw_type *inputs_layout(struct inputs *inputs, const tw_type *type)
{
    inputs_lock(inputs);
    const tw_type *layout = layout_pool_intern(&inputs->layouts, type);
    inputs_unlock(inputs);
    return layout;
}
