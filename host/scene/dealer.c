#include "scene/dealer.h"

/* A reference means an entry of its own file before one of the newest earlier file. Returns whether
 * some stray may mean this one, which is in the last branch. */
static bool offer_as_parent(const struct outline *outline, const branch_array *branches,
                            const struct outline_entry *entry)
{
    const size_t own = array_last(branches).file;
    bool is_meant = false;

    for (size_t i = own; i < outline->files.count; i++) {
        struct outline_parent *parent =
            outline_find_parent(&outline->files.items[i], i == own ? entry->key : entry->name);

        if (parent && (!parent->branch || branches->items[parent->branch - 1].file < own)) {
            parent->branch = (uint32_t)branches->count;
            is_meant = true;
        }
    }
    return is_meant;
}

static uint32_t places_of(const struct outline_entry *entry)
{
    return entry->stray_parent_at ? 1 : entry->count;
}

static bool list_branches(const struct outline *outline, uint32_t file, branch_array *branches)
{
    bool is_kept = true;

    for (struct outline_entry entry = {0}; outline_next(&outline->files.items[file], &entry);) {
        if (entry.follows) {
            array_last(branches).descendants++;
        } else {
            branches->count -= !is_kept;
            is_kept = false;

            const struct branch branch = {file, entry.start, (uint32_t)branches->count,
                                          .portion.count = places_of(&entry)};
            if (!array_push(branches, branch))
                return false;
        }
        is_kept |= offer_as_parent(outline, branches, &entry);
    }
    branches->count -= !is_kept;
    return true;
}

static uint32_t root_of(struct branch *branches, uint32_t number)
{
    while (branches[number].root != number)
        number = branches[number].root = branches[branches[number].root].root;
    return number;
}

/* For each entry that does not follow, in turn: the branch that it starts, or null. */
static struct branch *next_branch(struct dealer *dealer, size_t file,
                                  const struct outline_entry *entry)
{
    if (dealer->next_branch == dealer->branches.count)
        return NULL;

    struct branch *branch = &dealer->branches.items[dealer->next_branch];
    if (branch->file != file || branch->start != entry->start)
        return NULL;
    dealer->next_branch++;
    return branch;
}

/* Null unless the entry is a stray whose parent is known. */
static struct branch *parent_branch(const struct dealer *dealer, size_t number,
                                    const struct outline_entry *entry)
{
    struct outline_file *file = &dealer->outline->files.items[number];
    const char *name =
        entry->stray_parent_at ? outline_text_at(file, entry->stray_parent_at) : NULL;
    const struct meanings meanings = name ? outline_meanings(name) : (struct meanings){0};

    for (size_t i = 0; name && i < (size_t)2 * MEANINGS; i++) {
        const struct outline_parent *parent =
            outline_find_parent(file, meanings.hashes[i % MEANINGS]);
        struct branch *branch =
            parent && parent->branch ? &dealer->branches.items[parent->branch - 1] : NULL;

        /* First come all meanings in its own file. In the others, a leading slash is dropped. */
        if (branch && (i > MEANINGS || branch->file == number))
            return branch;
    }
    return NULL;
}

/* A stray that starts no branch only adds to its parent's, with those that follow it. Whoever has a
 * stray with an unknown parent, or a cycle of parents, will refuse it. */
static void join_strays(struct dealer *dealer, size_t file)
{
    struct branch *own = NULL, *parent = NULL;

    for (struct outline_entry entry = {0};
         outline_next(&dealer->outline->files.items[file], &entry);) {
        if (!entry.follows) {
            own = next_branch(dealer, file, &entry);
            parent = parent_branch(dealer, file, &entry);
            if (own && parent)
                own->root = root_of(dealer->branches.items, parent->root);
        }
        if (!own && parent)
            parent->descendants++;
    }
}

/* How many of `count` places from `start` on lie before `end`. Copies are divided only in twos and
 * threes, since a later scene could refer to one that is alone as if the entry had no others. */
static uint32_t places_before(uint64_t start, uint32_t count, uint64_t end)
{
    const uint32_t before = end > start ? (uint32_t)smaller(end - start, count) : 0;

    return before && before < count ? (uint32_t)smaller(before, count - 2) / 2 * 2 : before;
}

/* Of the next places in the row, those that are in this process's stretch. */
static struct portion take(struct dealer *dealer, uint32_t count)
{
    const uint32_t first = places_before(dealer->place, count, dealer->start);
    const uint32_t end = places_before(dealer->place, count, dealer->end);

    dealer->place += count;
    return (struct portion){first, end - first};
}

static bool has_first(struct portion portion)
{
    return portion.count && !portion.first;
}

static struct portion all_if(bool condition)
{
    return (struct portion){0, condition ? MAX_TREE_ENTITIES : 0};
}

/* A root has a place in the row for each copy, and then one for each entry below it. */
static void deal_branches(struct dealer *dealer)
{
    struct branch *branches = dealer->branches.items;
    const uint32_t count = (uint32_t)dealer->branches.count;

    for (uint32_t i = 0; i < count; i++) {
        branches[i].root = root_of(branches, i);
        if (branches[i].root != i)
            branches[branches[i].root].descendants += 1 + branches[i].descendants;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (branches[i].root == i) {
            branches[i].portion = take(dealer, branches[i].portion.count);
            dealer->place += branches[i].descendants;
        }
    }
}

bool dealer_init(struct dealer *dealer, const struct outline *outline, struct share share)
{
    const uint64_t each = outline->places / share.parts, rest = outline->places % share.parts;

    dealer->outline = outline;
    dealer->start = each * share.part + smaller(share.part, rest);
    dealer->end = dealer->start + each + (share.part < rest);
    if (!outline->parents)
        return true;
    /* To grow would take twice the memory for a moment. */
    if (!array_reserve(&dealer->branches, outline->parents + 1))
        return false;
    for (uint32_t i = 0; i < outline->files.count; i++) {
        if (!list_branches(outline, i, &dealer->branches))
            return false;
    }
    for (size_t i = 0; i < outline->files.count; i++)
        join_strays(dealer, i);
    dealer->next_branch = 0;
    deal_branches(dealer);
    return true;
}

struct portion dealer_deal(struct dealer *dealer, size_t file, const struct outline_entry *entry)
{
    if (entry->follows) {
        dealer->place += !dealer->is_in_branch;
        return all_if(dealer->has_parent);
    }

    const struct branch *own = next_branch(dealer, file, entry);
    const struct branch *branch = own ? own : parent_branch(dealer, file, entry);
    const struct portion portion =
        branch ? dealer->branches.items[branch->root].portion : take(dealer, places_of(entry));

    dealer->is_in_branch = branch != NULL;
    dealer->has_parent = has_first(portion);
    return entry->stray_parent_at ? all_if(dealer->has_parent) : portion;
}
