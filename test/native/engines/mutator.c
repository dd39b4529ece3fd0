/*
 * Usage: fuzz TARGET RUNS SEED [FILE...]. Runs TARGET on its seed inputs, including each FILE, and
 * on RUNS mutations of them, and prints the number of accepted mutations. Deterministic for a given
 * SEED. Requires only GCC.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "native/arena.h"
#include "native/targets.h"

constexpr size_t MAX_INPUT_SIZE = 8192;
constexpr size_t POOL_SIZE = 1024;

typedef struct Input {
    size_t size;
    uint8_t data[MAX_INPUT_SIZE];
} Input;

/* The seed inputs, followed by accepted mutations, so that mutations accumulate. */
static Input pool[POOL_SIZE];
static size_t input_count;

static void add_seed(const char *data, size_t size) {
    expect(size <= MAX_INPUT_SIZE && input_count < POOL_SIZE / 2,
           "a seed exceeds MAX_INPUT_SIZE, or the seeds exceed POOL_SIZE / 2");
    pool[input_count].size = size;
    memcpy(pool[input_count++].data, data, size);
}

static void add_seed_file(const char *path) {
    char data[MAX_INPUT_SIZE];
    FILE *file = fopen(path, "rb");
    expect(file != nullptr, "a seed file could not be opened");
    add_seed(data, fread(data, 1, sizeof data, file));
    expect(fclose(file) == 0, "a seed file could not be closed");
}

static size_t generate_random_index(size_t limit) {
    expect(limit > 0, "expected a positive limit, found 0");
    return (size_t)random() % limit;
}

/* Replaces up to 8 bytes of `input` at `offset` with up to 8 bytes of a random pool entry. */
static void splice_input(Input *input, size_t offset) {
    const Input *donor = &pool[generate_random_index(input_count)];
    size_t donor_offset = generate_random_index(donor->size);
    size_t inserted_size = generate_random_index(9) % (donor->size - donor_offset + 1);
    size_t removed_size = generate_random_index(9) % (input->size - offset + 1);
    size_t size = input->size - removed_size + inserted_size;
    if (size == 0 || size > MAX_INPUT_SIZE)
        return;
    memmove(input->data + offset + inserted_size, input->data + offset + removed_size,
            input->size - offset - removed_size);
    memcpy(input->data + offset, donor->data + donor_offset, inserted_size);
    input->size = size;
}

static void mutate_input(Input *input) {
    size_t offset = generate_random_index(input->size);
    size_t mutation_kind = generate_random_index(8);
    if (mutation_kind == 0)
        input->data[offset] ^= (uint8_t)(1 << generate_random_index(8));
    else if (mutation_kind == 1)
        input->data[offset] =
            (uint8_t)generate_random_index(generate_random_index(2) == 0 ? 10 : 256);
    else if (mutation_kind == 2 ||
             !target_insert_boundary_value(input->data, input->size, (uint32_t)random()))
        splice_input(input, offset);
}

/* Runs the target on an exactly sized copy of `input`, so that out-of-bounds reads are detected. */
static bool run_input(const Input *input) {
    return target_run(memcpy(NEW(uint8_t, input->size), input->data, input->size), input->size);
}

int main(int argc, char **argv) {
    expect(argc >= 4, "usage: fuzz TARGET RUNS SEED [FILE...]");
    target_select(argv[1], add_seed);
    for (int i = 4; i < argc; i++)
        add_seed_file(argv[i]);
    srandom((unsigned)strtoul(argv[3], nullptr, 10));
    size_t seed_count = input_count;
    for (size_t i = 0; i < seed_count; i++)
        expect(run_input(&pool[i]), "a seed input was rejected");

    long accepted_count = 0;
    for (long remaining_runs = strtol(argv[2], nullptr, 10); remaining_runs > 0; remaining_runs--) {
        Input input =
            pool[generate_random_index(generate_random_index(2) == 0 ? seed_count : input_count)];
        for (size_t changes = 1 + generate_random_index(3); changes > 0; changes--)
            mutate_input(&input);
        if (run_input(&input)) {
            accepted_count++;
            pool[input_count < POOL_SIZE
                     ? input_count++
                     : seed_count + generate_random_index(POOL_SIZE - seed_count)] = input;
        }
    }
    printf("%ld\n", accepted_count);
}
