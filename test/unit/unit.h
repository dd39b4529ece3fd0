/*
 * Unit tests of the plain C layers, without PostgreSQL and under sanitizers. Every C file in this
 * directory is linked into one program, and test/test_unit.py runs each UNIT_TEST in its own
 * process.
 */
#pragma once

#include "core/base/bytes.h"

typedef struct UnitTest {
    const char *name;
    void (*run)(void);
    const struct UnitTest *next;
} UnitTest;

/* Adds `test`, which must have static storage duration, to the list of tests. */
void register_test(UnitTest *test);

/* Defines a test, whose body follows. It must start a line, and `test_name` must be unique. */
#define UNIT_TEST(test_name)                                                                       \
    void test_##test_name(void);                                                                   \
    [[gnu::constructor]] static void register_##test_name(void) {                                  \
        static UnitTest test = {.name = #test_name, .run = test_##test_name};                      \
        register_test(&test);                                                                      \
    }                                                                                              \
    void test_##test_name(void)

/* Prints `file`, `line` and `message`, and exits with a failure status. */
[[noreturn]] void fail_test(const char *file, int line, const char *message);

/* Fails the test unless `condition` holds. The other arguments are a message, as for printf. */
#define CHECK(condition, ...)                                                                      \
    ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, format_string(__VA_ARGS__)))

/* Restarts the pseudorandom sequence from `seed`. Every test starts with seed 0. */
void seed_random(unsigned seed);
/* Returns a pseudorandom number in [low, high). */
double draw_uniform(double low, double high);
/* Returns a pseudorandom integer in [0, count). */
int draw_index(int count);
