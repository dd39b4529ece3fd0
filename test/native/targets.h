/* Fuzz targets for the parsers, used by both fuzzing engines. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void SeedSink(const char *data, size_t size);

/*
 * Selects the target `name` ("stats", "model", "formula" or "contrast"), and passes each seed input
 * to `sink`.
 */
void target_select(const char *name, SeedSink *sink);
/*
 * Runs the selected target on `size` bytes of `data`, and returns whether the parser accepted them.
 * Aborts the program if a check fails.
 */
bool target_run(const uint8_t *data, size_t size);
/*
 * Overwrites 8 of the `size` bytes of `data` with a boundary float8 value. `random` selects the
 * value and the offset. Returns false, with `data` unchanged, if the target's input is text or
 * `size` is less than 8.
 */
bool target_insert_boundary_value(uint8_t *data, size_t size, uint32_t random);
