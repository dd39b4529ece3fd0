/* Runs the unit test that the argument names, or all of them without an argument. */
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "native/arena.h"

static const UnitTest *first_test;

void register_test(UnitTest *test) {
    test->next = first_test;
    first_test = test;
}

void fail_test(const char *file, int line, const char *message) {
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    exit(EXIT_FAILURE);
}

void seed_random(unsigned seed) {
    srand48(seed);
}

double draw_uniform(double low, double high) {
    return low + (high - low) * drand48();
}

int draw_index(int count) {
    return (int)draw_uniform(0, count);
}

int main(int argc, char **argv) {
    int run_count = 0;
    for (const UnitTest *test = first_test; test != nullptr; test = test->next) {
        if (argc > 1 && strcmp(argv[1], test->name) != 0)
            continue;
        seed_random(0);
        test->run();
        arena_free_all();
        printf("%s passed\n", test->name);
        run_count++;
    }
    CHECK(run_count > 0, "no test is named \"%s\"", argc > 1 ? argv[1] : "");
    return EXIT_SUCCESS;
}
