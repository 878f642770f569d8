/* How do I make entities from a file? Describe a prefab in a scene, here prefab.json, and
 * instantiate it. With TW_ENUM the file can name an enum's values.
 *
 * Prints:
 *     the knight has a sword of steel */
#include <tickwell.h>

typedef enum { WOOD, STEEL } Material;
TW_ENUM(Material, WOOD, STEEL);

typedef struct {
    Material material;
} Weapon;
TW_TYPE(Weapon, TW_NAMED(material, Material));

static void start(tw_context *tw)
{
    const tw_entity knight = tw_instantiate(tw, "knight");
    const Weapon *sword = tw_get(tw, tw_find_child(tw, knight, "sword"), Weapon);

    tw_log(tw, TW_INFO, "the knight has a sword of %s",
           sword->material == STEEL ? "steel" : "wood");
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Weapon);
    return tw_on_start(tw, start);
}

TW_STATELESS_PLUGIN("prefab", "1.0", init, NULL);
