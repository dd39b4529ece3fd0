/* Makes UTF-8 text, such as a term's name, literal in an output format. Results are one line. */
#pragma once

/* Returns `text` with at most `max_length` characters, the last an ellipsis if it was longer. */
const char *truncate_text(const char *text, int max_length);

/* Returns `text` with spaces for control characters, so that a name cannot add lines. */
const char *replace_control_characters(const char *text);
/* Returns `text` as ASCII content of an XML or HTML element. */
const char *escape_xml(const char *text);
/* Returns `text` as the content of a cell of a GitHub Flavored Markdown table. */
const char *escape_markdown(const char *text);
/* Returns `text` for LaTeX's text mode. */
const char *escape_latex(const char *text);
