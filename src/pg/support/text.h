/* Converts text between the database encoding and the UTF-8 of core and of stored values. */
#pragma once

#include "pg/support/pg.h"

/* Converts `text` from the database encoding. Returns `text` if it needs no conversion. */
const char *to_utf8(const char *text);
/* Converts `text` to the database encoding. Returns `text` if it needs no conversion. */
const char *from_utf8(const char *text);
/* As to_utf8, but returns null if `text` cannot be converted. */
const char *try_to_utf8(const char *text);

/* Returns the text datum `value` as a UTF-8 string. */
const char *get_text_argument(Datum value);
/* Returns `utf8` as a text datum in the database encoding. */
Datum make_text_result(const char *utf8);

typedef struct NameList {
    int count;
    const char **items;
} NameList;

/*
 * Returns the elements of the text[] `array` in UTF-8. A single element that is an array literal is
 * expanded, because drivers send lists in that form. `argument_name` is for errors.
 */
NameList name_list_from_array(Datum array, const char *argument_name);
/* As name_list_from_array, for a `text` datum that is one name or an array literal. */
NameList name_list_from_text(Datum text, const char *argument_name);
/* Reads argument `index`, which overloads declare as text or text[]. NULL gives null `items`. */
NameList get_name_list_argument(FunctionCallInfo fcinfo, int index, const char *argument_name);
/* Returns the `count` UTF-8 `names` as a text[] datum. */
Datum make_text_array_result(const char *const *names, int count);

/*
 * Returns the index of the UTF-8 `text` among the `keyword_count` `keywords`, some of which may be
 * null. Ignores letter case and spaces, and reads "-" as "_". Raises an error that names
 * `option_name` if none matches.
 */
int find_keyword(const char *text, const char *option_name, const char *const *keywords,
                 int keyword_count);
