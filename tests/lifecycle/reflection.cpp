/* Prints what the macros infer from C++ types, then uses those types in a world. */
#include <cstdio>
#include <tickwell/embed.h>

namespace game
{
enum class Mood : uint8_t { calm, angry };

struct Body {
    Mood mood;
    bool alive;
    char label[6];
    struct {
        float x;
    } pos;
    double weights[2];
    tw_entity target;
};
} // namespace game

struct Mass {
    float kg;
};

static const Mass adult = {70};

TW_ENUM(Mood, game::Mood::calm, game::Mood::angry);
TW_TYPE_AS(Body, game::Body, TW_NAMED(mood, Mood), alive, label, pos.x, weights, target);
TW_TYPE_DEFAULTS(Mass, adult, kg);
TW_TAG(Frozen);

static void on_gain(tw_context *, tw_entity, const Mass *mass, const tw_origin *)
{
    std::printf("gained %g\n", static_cast<double>(mass->kg));
}

static void on_removed(tw_context *, const tw_batch *batch)
{
    const game::Body *body = tw_read(batch, Body);

    std::printf("%s %s at %g, %s\n",
                tw_find_enum(TW_TYPE_OF(Body), "mood")->values[static_cast<int>(body->mood)].name,
                body->label, static_cast<double>(body->pos.x),
                tw_batch_has(batch, Frozen) ? "frozen" : "thawed");
}

int main()
{
    const tw_type *type = TW_TYPE_OF(Body);

    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++)
        std::printf("%s %u %u\n", field->name, field->kind, field->bytes);

    tw_world *world = tw_world_new(nullptr);
    tw_context *tw = tw_world_context(world);
    auto observer = tw_desc<tw_observer_desc>();
    const game::Body pike = {game::Mood::angry, true, "pike", {3}, {}, {}};

    observer.event = TW_REMOVED;
    observer.scope = "Body, ?Frozen";
    observer.handler = on_removed;
    tw_component(tw, Body);
    tw_component(tw, Mass);
    tw_component_with(tw, Frozen, TW_SPARSE);
    tw_register_observer(tw, &observer);
    tw_debug_hook(tw, TW_ADDED, Mass, on_gain);
    tw_world_start(world);

    const tw_entity entity = tw_spawn_with(tw, tw_value(Body, &pike), tw_default(Frozen));

    tw_submit(tw);
    tw_add(tw, entity, Mass, nullptr);
    tw_edit_queued(tw, entity, Mass)->kg++;
    tw_submit(tw);

    const tw_status status = tw_world_shutdown(world);

    tw_world_free(world);
    return status;
}
