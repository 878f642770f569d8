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

int main(int argc, char **argv)
{
    n = argc > 2 ? static_cast<int>(strtol(argv[2], nullptr, 10)) : 0;
    if (n < PER_KEY)
        return 2;
    // Each holds its key, since which of a key's entries is found is not specified.
    for (int entity = 0; entity < n; entity++)
        holders.emplace(key_of(entity, n), key_of(entity, n));

    const double figure = median_time(find_all) / n;
    printf("%s %d %.4f %lld\n", argv[1], n, figure, static_cast<long long>(sums[0]));
}
