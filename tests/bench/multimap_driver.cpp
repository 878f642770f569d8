// The look-ups of watch_driver.c, as finds in a std::unordered_multimap.
#include "keys.h"

#include <unordered_map>

static std::unordered_multimap<uint64_t, uint64_t> holders;
static int n;

static void find_all()
{
    for (int turn = 0; turn < n; turn++)
        sums[0] += static_cast<int64_t>(holders.find(key_asked(turn, n))->second);
}

static void walk_all()
{
    for (int turn = 0; turn < n / PER_KEY; turn++) {
        const auto range = holders.equal_range(key_asked(turn, n));

        for (auto entry = range.first; entry != range.second; ++entry)
            sums[0] += static_cast<int64_t>(entry->second);
    }
}

int main(int argc, char **argv)
{
    n = argc > 2 ? static_cast<int>(strtol(argv[2], nullptr, 10)) : 0;
    if (n < PER_KEY)
        return 2;
    // Each holds its key, since which of a key's entries is found is not specified.
    for (int entity = 0; entity < n; entity++)
        holders.emplace(key_of(entity, n), key_of(entity, n));

    workload = argv[1];

    const double figure = median_time(running("lookup_walk") ? walk_all : find_all) / n;
    printf("%s %d %.4f %lld\n", argv[1], n, figure, static_cast<long long>(sums[0]));
}
