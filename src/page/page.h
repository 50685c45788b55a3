/*
 * A report as one HTML file: the shell, the style sheet, a page's script, and the JSON document
 * that the script draws. No text of the document is ever read as markup.
 */
#pragma once

#include "report/json.h"

enum { PAGE_MOST_BYTES = 5000000, PAGE_SHORTEST_CUT_TEXT = 32 };

/*
 * `name` is the command, whose script is script/NAME.js. Long texts in `document` are shortened
 * until the page is within PAGE_MOST_BYTES; for that the caller must have bounded its lists, all
 * but `notes` and `not_modelled`.
 */
void page_write(FILE *out, const char *name, json_object *document);

/* Cuts the list `key`, if it is there, to `count` items, and adds `KEY_left_out`. */
void page_keep_first(json_object *parent, const char *key, size_t count);
