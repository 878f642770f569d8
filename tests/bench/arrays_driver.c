/* The three textbook models in plain C arrays, with no Tickwell: `arrays MODEL SEED` runs one and
 * prints its outcome. models_driver.c times this beside the plugins, whose rules these follow. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 100, CELLS = SIDE * SIDE };

static uint64_t state;

static inline uint32_t draw(void)
{
    uint64_t bits = state += UINT64_C(0x9E3779B97F4A7C15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (uint32_t)((bits ^ bits >> 31) >> 32);
}

static inline int below(int limit)
{
    return (int)((uint64_t)draw() * (uint64_t)limit >> 32);
}

static inline float between(float low, float high)
{
    return low + (high - low) * ((float)(draw() >> 8) / 16777216.0F);
}

static void shuffle(int *order, int count)
{
    for (int i = 0; i < count; i++) {
        const int place = below(i + 1);

        order[i] = order[place];
        order[place] = i;
    }
}

static int empty_cell(const uint8_t *groups)
{
    for (;;) {
        const int cell = below(CELLS);

        if (!groups[cell])
            return cell;
    }
}

static int count_alike(const uint8_t *groups, int cell, int radius)
{
    const int x = cell % SIDE, y = cell / SIDE;
    const int left = x > radius ? x - radius : 0, right = x + radius < SIDE ? x + radius : SIDE - 1;
    const int top = y > radius ? y - radius : 0, bottom = y + radius < SIDE ? y + radius : SIDE - 1;
    int alike = -1;

    for (int row = top; row <= bottom; row++) {
        for (int column = left; column <= right; column++)
            alike += groups[row * SIDE + column] == groups[cell];
    }
    return alike;
}

/* The moves that were made. */
static long schelling(void)
{
    enum { AGENTS = 8000, RADIUS = 2, LEAST = 8, STEPS = 20 };
    static uint8_t groups[CELLS];
    static int homes[AGENTS], order[AGENTS];
    long moves = 0;

    for (int i = 0; i < AGENTS; i++) {
        homes[i] = empty_cell(groups);
        groups[homes[i]] = (uint8_t)(1 + i % 2);
    }
    for (int step = 0; step < STEPS; step++) {
        shuffle(order, AGENTS);
        for (int i = 0; i < AGENTS; i++) {
            const int home = homes[order[i]];

            if (count_alike(groups, home, RADIUS) >= LEAST)
                continue;
            homes[order[i]] = empty_cell(groups);
            groups[homes[order[i]]] = groups[home];
            groups[home] = 0;
            moves++;
        }
    }
    return moves;
}

enum { MOST_ANIMALS = 1 << 18 };

struct herd {
    struct animal {
        int cell;
        float energy;
    } animals[MOST_ANIMALS];
    int count;
};

static void bear(struct herd *herd, struct animal animal)
{
    if (herd->count == MOST_ANIMALS)
        abort();
    herd->animals[herd->count++] = animal;
}

static int neighbour_of(int cell)
{
    for (;;) {
        const int way = below(8), drawn = way + (way >= 4);
        const int x = cell % SIDE + drawn % 3 - 1, y = cell / SIDE + drawn / 3 - 1;

        if (x >= 0 && x < SIDE && y >= 0 && y < SIDE)
            return y * SIDE + x;
    }
}

static void breed(struct herd *herd, struct animal *animal, float chance)
{
    if (animal->energy > 0 && between(0, 1) < chance) {
        animal->energy /= 2;
        bear(herd, *animal);
    }
}

static void bury_the_dead(struct herd *herd)
{
    int alive = 0;

    for (int i = 0; i < herd->count; i++) {
        if (herd->animals[i].energy > 0)
            herd->animals[alive++] = herd->animals[i];
    }
    herd->count = alive;
}

static void graze(struct herd *sheep, uint8_t *bare)
{
    for (int i = 0, count = sheep->count; i < count; i++) {
        struct animal *animal = &sheep->animals[i];

        animal->cell = neighbour_of(animal->cell);
        animal->energy--;
        if (!bare[animal->cell]) {
            bare[animal->cell] = 10;
            animal->energy += 5;
        }
        breed(sheep, animal, 0.4F);
    }
}

/* The living sheep of each cell are first put in a list. */
static void hunt(struct herd *wolves, struct herd *sheep)
{
    static int counts[CELLS], first[CELLS], next[MOST_ANIMALS];

    memset(counts, 0, sizeof counts);
    for (int i = 0; i < sheep->count; i++) {
        const int cell = sheep->animals[i].cell;

        if (sheep->animals[i].energy > 0) {
            next[i] = first[cell];
            first[cell] = i;
            counts[cell]++;
        }
    }
    for (int i = 0, count = wolves->count; i < count; i++) {
        struct animal *animal = &wolves->animals[i];

        animal->cell = neighbour_of(animal->cell);
        animal->energy--;
        if (counts[animal->cell]) {
            int *prey = &first[animal->cell];

            for (int skip = below(counts[animal->cell]--); skip > 0; skip--)
                prey = &next[*prey];
            sheep->animals[*prey].energy = 0;
            *prey = next[*prey];
            animal->energy += 13;
        }
        breed(wolves, animal, 0.2F);
    }
}

/* The animals that were alive after each step, summed. */
static long wolves(void)
{
    static uint8_t bare[CELLS];
    static struct herd sheep, pack;
    long lives = 0;

    for (int i = 0; i < 1000; i++)
        bear(&sheep, (struct animal){below(CELLS), 5.5F});
    for (int i = 0; i < 500; i++)
        bear(&pack, (struct animal){below(CELLS), 13.5F});
    for (int step = 0; step < 100; step++) {
        graze(&sheep, bare);
        hunt(&pack, &sheep);
        bury_the_dead(&sheep);
        bury_the_dead(&pack);
        for (int cell = 0; cell < CELLS; cell++)
            bare[cell] -= bare[cell] > 0;
        lives += sheep.count + pack.count;
    }
    return lives;
}

enum { BIRDS = 400, SKY = 150, SIGHT = 15, SQUARES = SKY / SIGHT };

struct bird {
    float x, y, vx, vy;
};

static int square_along(float place)
{
    return (int)(place / SIGHT) % SQUARES;
}

/* `starts` gets where each square's birds begin in `sorted`. */
static void sort_birds(const struct bird *birds, struct bird *sorted, int *starts)
{
    int squares[BIRDS];

    memset(starts, 0, (SQUARES * SQUARES + 2) * sizeof *starts);
    for (int i = 0; i < BIRDS; i++) {
        squares[i] = square_along(birds[i].y) * SQUARES + square_along(birds[i].x);
        starts[squares[i] + 2]++;
    }
    for (int i = 1; i < SQUARES * SQUARES + 2; i++)
        starts[i] += starts[i - 1];
    for (int i = 0; i < BIRDS; i++)
        sorted[starts[squares[i] + 1]++] = birds[i];
}

static float shortest(float offset)
{
    return offset > SKY / 2.0F ? offset - SKY : offset < -SKY / 2.0F ? offset + SKY : offset;
}

static float wrapped(float place)
{
    return place < 0 ? place + SKY : place >= SKY ? place - SKY : place;
}

/* Returns how many it saw, itself among them. */
static int fly(struct bird *bird, const struct bird *sorted, const int *starts)
{
    float x = 0, y = 0;
    int seen = 0;

    for (int near = 0; near < 9; near++) {
        const int row = (square_along(bird->y) + near / 3 - 1 + SQUARES) % SQUARES;
        const int column = (square_along(bird->x) + near % 3 - 1 + SQUARES) % SQUARES;

        for (int k = starts[row * SQUARES + column]; k < starts[row * SQUARES + column + 1]; k++) {
            const float dx = shortest(sorted[k].x - bird->x), dy = shortest(sorted[k].y - bird->y);
            const float square = dx * dx + dy * dy;

            if (square > SIGHT * SIGHT)
                continue;

            const float pull = square < 9 ? 0.15F - 10 : 0.15F;
            x += dx * pull + (sorted[k].vx - bird->vx) * 0.2F;
            y += dy * pull + (sorted[k].vy - bird->vy) * 0.2F;
            seen++;
        }
    }
    x += bird->vx * (float)(seen > 1 ? seen - 1 : 1);
    y += bird->vy * (float)(seen > 1 ? seen - 1 : 1);

    const float scale = 30 / sqrtf(x * x + y * y);
    *bird = (struct bird){wrapped(bird->x + x * scale / 30), wrapped(bird->y + y * scale / 30),
                          x * scale, y * scale};
    return seen;
}

/* The birds that each saw in each step, summed. */
static long flocking(void)
{
    struct bird birds[BIRDS], sorted[BIRDS];
    int starts[SQUARES * SQUARES + 2];
    long seen = 0;

    for (int i = 0; i < BIRDS; i++) {
        const float x = between(0, SKY);
        const float y = between(0, SKY);
        const float angle = between(0, 6.2831853F);

        birds[i] = (struct bird){x, y, 30 * cosf(angle), 30 * sinf(angle)};
    }
    for (int step = 0; step < 100; step++) {
        sort_birds(birds, sorted, starts);
        for (int i = 0; i < BIRDS; i++)
            seen += fly(&birds[i], sorted, starts);
    }
    return seen;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: arrays schelling|wolves|flocking SEED\n", stderr);
        return 2;
    }
    state = strtoull(argv[2], NULL, 10);
    printf("%ld\n", !strcmp(argv[1], "schelling") ? schelling()
                    : !strcmp(argv[1], "wolves")  ? wolves()
                                                  : flocking());
    return 0;
}
