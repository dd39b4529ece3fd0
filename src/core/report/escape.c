#include "core/report/escape.h"

#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"

/* Decodes one character of valid UTF-8, and advances *text past it. */
static unsigned decode_utf8_character(const char **text) {
    unsigned code_point = (unsigned char)*(*text)++;
    int continuation_count = (code_point >= 0xc0) + (code_point >= 0xe0) + (code_point >= 0xf0);
    if (continuation_count > 0)
        code_point &= 0x3fU >> continuation_count;
    for (; continuation_count > 0 && **text != '\0'; continuation_count--)
        code_point = code_point << 6 | ((unsigned char)*(*text)++ & 0x3fU);
    return code_point;
}

const char *truncate_text(const char *text, int max_length) {
    constexpr char ELLIPSIS[] = "…";
    const char *last = text;
    const char *end = text;
    for (int length = 0; length < max_length && *end != '\0'; length++) {
        last = end;
        decode_utf8_character(&end);
    }
    return *end == '\0' ? text : format_string("%.*s%s", (int)(last - text), text, ELLIPSIS);
}

const char *replace_control_characters(const char *text) {
    char *copy = format_string("%s", text);
    for (char *c = copy; *c != '\0'; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    return copy;
}

/* Returns an empty buffer whose `data` is not nullptr. */
static Bytes create_text_buffer(void) {
    Bytes buffer = {};
    bytes_put_text(&buffer, "");
    return buffer;
}

const char *escape_xml(const char *text) {
    Bytes out = create_text_buffer();
    while (*text != '\0') {
        unsigned code_point = decode_utf8_character(&text);
        /* XML cannot represent most of these code points. */
        if (code_point < ' ' || code_point == 0xfffe || code_point == 0xffff)
            code_point = ' ';
        if (code_point > '~' || strchr("<>&\"'\\", (int)code_point) != nullptr)
            bytes_printf(&out, "&#%u;", code_point);
        else
            bytes_put_u8(&out, code_point);
    }
    return out.data;
}

const char *escape_markdown(const char *text) {
    Bytes out = create_text_buffer();
    text = replace_control_characters(text);
    for (const char *c = text; *c != '\0'; c++) {
        bool starts_link = (c[0] == ':' && c[1] == '/') ||
                           (c[0] == '.' && c - text >= 3 && strncasecmp(c - 3, "www", 3) == 0);
        if (starts_link || strchr("\\`*_[]<>|&~$^@", *c) != nullptr)
            bytes_put_u8(&out, '\\');
        bytes_put(&out, c, 1);
    }
    return out.data;
}

const char *escape_latex(const char *text) {
    /* After \\, a leading [ or * would be an argument. The rest would form ligatures. */
    static const char BRACED[] = "[]*-`'";
    static const char *const COMMANDS[128] = {['\\'] = "textbackslash", ['^'] = "textasciicircum",
                                              ['~'] = "textasciitilde", ['<'] = "textless",
                                              ['>'] = "textgreater",    ['|'] = "textbar"};
    Bytes out = create_text_buffer();
    for (const char *c = replace_control_characters(text); *c != '\0'; c++) {
        unsigned char byte = (unsigned char)*c;
        if (byte < COUNT_OF(COMMANDS) && COMMANDS[byte] != nullptr)
            bytes_printf(&out, "\\%s{}", COMMANDS[byte]);
        else if (strchr("{}$&#_%", *c) != nullptr)
            bytes_printf(&out, "\\%c", *c);
        else if (strchr(BRACED, *c) != nullptr)
            bytes_printf(&out, "{%c}", *c);
        else
            bytes_put(&out, c, 1);
    }
    return out.data;
}
