/*
 * Tagged, length-prefixed sections: a tag byte, a 32-bit size, and that many bytes. Tags ascend.
 * A reader must understand every upper-case tag, and may ignore a lower-case one.
 */
#pragma once

#include "core/base/bytes.h"

constexpr size_t SECTION_HEADER_SIZE = 5;

/* Appends a section with `tag` and the `size` bytes of `data` to `output`. */
void section_write(Bytes *output, char tag, const void *data, size_t size);
/* Appends a header with `tag` to `output`, and returns its offset. The contents follow. */
size_t section_begin(Bytes *output, char tag);
/* Sets the size of the section that section_begin started at `offset` of `output`. */
void section_end(const Bytes *output, size_t offset);

/* Returns the contents of the section with `tag` in `sections`, or a reader of null pointers. */
ByteReader section_find(ByteReader sections, char tag);
/*
 * Returns a copy of `sections` in which `tag` has `size` bytes of `data`, or is absent if `size` is
 * 0.
 */
Bytes section_replace(ByteReader sections, char tag, const void *data, size_t size);

/*
 * Checks the framing of untrusted `sections`, and that every required tag is in `known_tags`.
 * Returns the leading part that holds the required sections.
 */
ByteReader sections_validate(ByteReader sections, const char *known_tags);
