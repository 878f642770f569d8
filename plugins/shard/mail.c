#include "mail.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t hash_event(const tw_type *event)
{
    uint64_t hash = XXH3_64bits_withSeed(event->name, strlen(event->name), event->bytes);

    for (const tw_field *field = event->fields; field && field < event->fields + event->field_count;
         field++)
        hash += XXH3_64bits_withSeed(field->name, strlen(field->name),
                                     (uint64_t)field->offset << 36 ^ (uint64_t)field->bytes << 4 ^
                                         field->kind);
    return (uint32_t)hash;
}

/* A message has no layout with it, so it cannot be converted. */
static void report_lost_event(struct shard *shard, const tw_letter *letter)
{
    if (shard->keeps_all_mail)
        run_fail(&shard->run, "a message is waiting whose event is gone, or has another layout "
                              "now; --allow-dropping drops such messages");
    else if (shard->lost_hash != letter->event)
        tw_log(shard->run.tw, TW_WARNING,
               "dropped the waiting messages of an event that is gone, or has another layout now");
    shard->lost_hash = letter->event;
}

/* Null if the message is to be dropped. */
static const tw_type *event_of(struct shard *shard, const tw_letter *letter)
{
    if (!shard->recent_event || shard->recent_hash != letter->event) {
        const tw_type *event = NULL;

        for (size_t i = 0;
             (event = tw_event_at(shard->run.tw, i)) && hash_event(event) != letter->event;)
            i++;
        shard->recent_event = event;
        shard->recent_hash = letter->event;
    }
    if (shard->recent_event && shard->recent_event->bytes == letter->size)
        return shard->recent_event;
    report_lost_event(shard, letter);
    return NULL;
}

/* Only the listed bytes, and texts up to their ends, so that equal messages have equal bytes. */
static void fill_letter(tw_letter *letter, const tw_type *event, const char *payload, size_t start)
{
    memset(letter->bytes, 0, sizeof letter->bytes);
    for (uint32_t f = 0; payload && f < event->field_count; f++) {
        const tw_field *field = &event->fields[f];
        const size_t size =
            field->kind == TW_CHARS ? strnlen(payload + field->offset, field->bytes) : field->bytes;
        const size_t first = field->offset > start ? field->offset : start;
        const size_t end = field->offset + size < start + LETTER_BYTES ? field->offset + size
                                                                       : start + LETTER_BYTES;

        if (first < end)
            memcpy(letter->bytes + (first - start), payload + first, end - first);
    }
}

static bool is_on_all(const struct shard *shard, uint64_t sender)
{
    const struct contact *contact = roster_find(&shard->roster, sender);

    return sender == TW_KEY_GLOBAL || (contact && contact->rank == EVERYWHERE);
}

void mail_send(tw_context *tw, const struct shard *shard, tw_stable_id from, tw_entity to,
               const tw_type *event, const void *payload)
{
    const tw_type *known = event && event->name ? tw_event_by_name(tw, event->name) : NULL;
    const bool is_from_all = is_on_all(shard, from.value);
    tw_letter letter = {.sender = from.value,
                        .target = to,
                        .event = known ? hash_event(event) : 0,
                        .size = known ? event->bytes : 0,
                        .epoch = shard->epoch,
                        .flags = shard->ranks.own << ORIGIN_SHIFT};

    if (!known || hash_event(known) != letter.event) {
        tw_fail(tw, "cannot send \"%s\": no plugin has registered an event of that name and layout",
                event && event->name ? event->name : "");
        return;
    }
    if (is_from_all && tw_has(tw, to, tw_ghost))
        return;
    if (is_from_all)
        letter.flags |= MAY_BE_COPY | (is_everywhere(tw, to) ? IS_ON_ALL : 0);
    for (size_t i = 0; i < letter_length(&letter); i++) {
        fill_letter(&letter, event, payload ? payload : known->defaults, i * LETTER_BYTES);
        /* A hand-over may be sweeping away the ghosts that a post would refer to. A post without a
         * target would reach the other worlds on a shared bus. */
        if (shard->is_settling || shard->is_between_steps)
            tw_append(tw, tw_global(tw), tw_letter, &letter);
        else
            tw_post_to(tw, tw_global(tw), tw_letter, &letter);
    }
}

void mail_collect(tw_context *tw, const tw_events *events)
{
    mail_put(tw_state(tw, tw_shard_state), tw_payload(events, tw_letter), events->count);
}

letter_list mail_take(struct shard *shard)
{
    tw_context *tw = shard->run.tw;
    letter_list letters = {0};
    size_t count = 0;
    const tw_letter *waiting = tw_buffer(tw, tw_global(tw), tw_letter, &count);

    shard->recent_event = NULL; /* a reload may have changed it */
    for (size_t at = 0; at < count; at += letter_length(&waiting[at])) {
        if (letter_length(&waiting[at]) > count - at)
            run_fail(&shard->run, "a waiting message is cut short");
    }
    if (count && !shard->run.failed && list_append(&shard->run, &letters, waiting, count))
        tw_resize_buffer(tw, tw_global(tw), tw_letter, 0);
    return letters;
}

void mail_put(struct shard *shard, const tw_letter *letters, size_t count)
{
    tw_context *tw = shard->run.tw;

    if (count && !tw_append_type(tw, tw_global(tw), TW_TYPE_OF(tw_letter), letters, count))
        run_fail(&shard->run, "the global entity has lost the buffer tw_letter");
}

static uint8_t *payload_byte(tw_letter *letter, size_t offset)
{
    return &letter[offset / LETTER_BYTES].bytes[offset % LETTER_BYTES];
}

bool mail_each_handle(struct shard *shard, tw_letter *letter, handle_fn *change, void *data)
{
    const tw_type *event = event_of(shard, letter);

    if (event)
        change(shard, &letter->target, data);
    else
        letter->target = tw_null();
    for (size_t i = 1; i < letter_length(letter); i++)
        letter[i].target = letter->target;
    if (!event)
        return false;
    for (uint32_t f = 0; f < event->field_count; f++) {
        const tw_field *field = &event->fields[f];

        for (size_t at = field->offset;
             field->kind == TW_ENTITY && at < field->offset + field->bytes;
             at += sizeof(tw_entity)) {
            uint8_t handle[sizeof(tw_entity)]; /* which may lie across two letters */

            for (size_t i = 0; i < sizeof handle; i++)
                handle[i] = *payload_byte(letter, at + i);
            change(shard, handle, data);
            for (size_t i = 0; i < sizeof handle; i++)
                *payload_byte(letter, at + i) = handle[i];
        }
    }
    return true;
}

struct place {
    uint64_t sender;
    uint64_t target; /* zero if it is not to count */
    uint32_t epoch;
    size_t at;
};

typedef LIST(struct place) place_list;

static int by_sender(const void *first, const void *second)
{
    const struct place *a = first, *b = second;

    if (a->sender != b->sender)
        return ORDER_OF(a->sender, b->sender);
    if (a->target != b->target)
        return ORDER_OF(a->target, b->target);
    return a->epoch != b->epoch ? ORDER_OF((int32_t)(a->epoch - b->epoch), 0)
                                : ORDER_OF(a->at, b->at);
}

static place_list sort_letters(struct shard *shard, const letter_list *letters, bool by_target)
{
    place_list places = {0};

    for (size_t at = 0; at < letters->count; at += letter_length(&letters->items[at])) {
        const tw_letter *letter = &letters->items[at];

        (void)list_push(&shard->run, &places,
                        (struct place){letter->sender,
                                       by_target ? key_of(shard->run.tw, letter->target) : 0,
                                       letter->epoch, at});
    }
    list_sort(&places, by_sender);
    return places;
}

static uint32_t origin_of(const letter_list *letters, const struct place *place)
{
    return letters->items[place->at].flags >> ORIGIN_SHIFT;
}

void mail_drop_copies(struct shard *shard)
{
    letter_list letters = mail_take(shard);
    place_list places = sort_letters(shard, &letters, true);

    for (size_t i = 0, first = 0; i < places.count; i++) {
        const struct place *place = &places.items[i], *model = &places.items[first];

        if (place->sender != model->sender || place->target != model->target ||
            place->epoch != model->epoch)
            first = i;
        if ((letters.items[place->at].flags & MAY_BE_COPY) &&
            origin_of(&letters, place) != origin_of(&letters, &places.items[first]))
            letters.items[place->at].target = tw_null();
    }
    for (size_t at = 0; at < letters.count; at += letter_length(&letters.items[at])) {
        if (!tw_is_null(letters.items[at].target))
            mail_put(shard, &letters.items[at], letter_length(&letters.items[at]));
    }
    list_free(&places);
    list_free(&letters);
}

static void handle_to_key(struct shard *shard, void *handle, void *data TW_UNUSED)
{
    tw_entity entity;

    memcpy(&entity, handle, sizeof entity);
    memcpy(handle, &(uint64_t){key_of(shard->run.tw, entity)}, sizeof entity);
}

uint64_t mail_checksum(struct shard *shard, letter_list *letters)
{
    place_list places = sort_letters(shard, letters, true);
    uint64_t sum = 0, turn = 0;

    for (size_t i = 0; i < places.count; i++) {
        const struct place *place = &places.items[i];
        tw_letter *letter = &letters->items[place->at];

        turn = i && place[-1].sender == place->sender && place[-1].target == place->target
                   ? turn + 1
                   : 0;
        for (size_t k = 0; k < letter_length(letter); k++) {
            letter[k].epoch = 0;
            letter[k].flags &= IS_ROUTED;
        }
        if (place->target != TW_KEY_DEAD &&
            (!shard->ranks.own || !is_everywhere(shard->run.tw, letter->target)) &&
            mail_each_handle(shard, letter, handle_to_key, NULL))
            sum += XXH3_64bits_withSeed(letter, letter_length(letter) * sizeof *letter, turn);
    }
    list_free(&places);
    return sum;
}

static void deliver(struct shard *shard, const tw_letter *letter)
{
    enum { ALIGNMENT = 64 };
    const tw_type *event = event_of(shard, letter);
    const size_t length = letter_length(letter);
    _Alignas(ALIGNMENT) uint8_t small[4 * LETTER_BYTES];
    uint8_t *payload =
        letter->size <= sizeof small ? small : aligned_alloc(ALIGNMENT, length * ALIGNMENT);

    for (size_t i = 0; payload && i < length; i++)
        memcpy(payload + i * LETTER_BYTES, letter[i].bytes, LETTER_BYTES);
    if (!payload)
        run_no_memory(&shard->run);
    else if (event)
        tw_emit_type(shard->run.tw, letter->target, event, letter->size ? payload : NULL, TW_HERE);
    if (payload != small)
        free(payload);
}

void mail_deliver(struct shard *shard, const letter_list *letters)
{
    place_list places = sort_letters(shard, letters, false);

    for (size_t i = 0; i < places.count && !shard->run.failed; i++) {
        const tw_letter *letter = &letters->items[places.items[i].at];

        if (tw_alive(shard->run.tw, letter->target))
            deliver(shard, letter);
    }
    list_free(&places);
}
