/*
 * Usage: fuzz --TARGET CORPUS [libFuzzer options]. If CORPUS is a list of files, runs only those.
 */
#include <stdio.h>

#include "core/base/bytes.h"
#include "native/arena.h"
#include "native/targets.h"

/* NOLINTBEGIN(readability-identifier-naming) */
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
/* NOLINTEND(readability-identifier-naming) */

static const char *corpus_directory;

static void write_seed(const char *data, size_t size) {
    static int count;
    FILE *file = fopen(format_string("%s/seed-%d", corpus_directory, count++), "wb");
    if (file != nullptr)
        expect(fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write a seed");
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    expect(*argc >= 3 && (*argv)[1][0] == '-' && (*argv)[1][1] == '-',
           "usage: fuzz --TARGET CORPUS");
    corpus_directory = (*argv)[2];
    target_select((*argv)[1] + 2, write_seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    target_run(data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return seed % 3 == 0 && target_insert_boundary_value(data, size, seed / 3)
               ? size
               : LLVMFuzzerMutate(data, size, capacity);
}
