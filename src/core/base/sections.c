#include "core/base/sections.h"

#include <endian.h>
#include <string.h>

#include "core/base/host.h"

size_t section_begin(Bytes *output, char tag) {
    size_t offset = output->size;
    bytes_put_u8(output, (unsigned char)tag);
    bytes_put_u32(output, 0);
    return offset;
}

void section_end(const Bytes *output, size_t offset) {
    uint32_t size = htobe32((uint32_t)(output->size - offset - SECTION_HEADER_SIZE));
    memcpy(output->data + offset + 1, &size, sizeof size);
}

void section_write(Bytes *output, char tag, const void *data, size_t size) {
    bytes_put_u8(output, (unsigned char)tag);
    bytes_put_sized(output, data, size);
}

/* Consumes one section of `sections`, and returns its contents. */
static ByteReader read_section(ByteReader *sections, char *tag) {
    *tag = *byte_reader_read(sections, 1);
    return byte_reader_read_sized(sections);
}

ByteReader section_find(ByteReader sections, char tag) {
    while (byte_reader_get_remaining_size(&sections) > 0 && *sections.cursor <= tag) {
        char current_tag;
        ByteReader contents = read_section(&sections, &current_tag);
        if (current_tag == tag)
            return contents;
    }
    return (ByteReader){};
}

Bytes section_replace(ByteReader sections, char tag, const void *data, size_t size) {
    const char *start = sections.cursor;
    char current_tag;
    while (byte_reader_get_remaining_size(&sections) > 0 && *sections.cursor < tag)
        read_section(&sections, &current_tag);
    Bytes output = {};
    bytes_put(&output, start, (size_t)(sections.cursor - start));
    if (size > 0)
        section_write(&output, tag, data, size);
    if (byte_reader_get_remaining_size(&sections) > 0 && *sections.cursor == tag)
        read_section(&sections, &current_tag);
    bytes_put(&output, sections.cursor, byte_reader_get_remaining_size(&sections));
    return output;
}

ByteReader sections_validate(ByteReader sections, const char *known_tags) {
    ByteReader required = {sections.cursor, sections.cursor};
    for (char previous_tag = 0, tag; byte_reader_get_remaining_size(&sections) > 0;
         previous_tag = tag) {
        read_section(&sections, &tag);
        bool is_optional = tag >= 'a' && tag <= 'z';
        if (!is_optional && (tag < 'A' || tag > 'Z'))
            raise_corrupt_value(format_string(
                "expected a letter as a section tag, found byte 0x%02x", (unsigned char)tag));
        if (tag <= previous_tag)
            raise_corrupt_value(
                format_string("expected section tags in ascending order, found \"%c\" after \"%c\"",
                              tag, previous_tag));
        if (is_optional)
            continue;
        if (strchr(known_tags, tag) == nullptr)
            RAISE_ERROR(ERROR_CORRUPT_VALUE,
                        .message = format_string(
                            "linreg value has the unknown required section \"%c\"", tag),
                        .hint = "If a newer linreg wrote it, upgrade this one.");
        required.end = sections.cursor;
    }
    return required;
}
