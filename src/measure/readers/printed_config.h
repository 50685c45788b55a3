/* Configurations as Python programs print them, amid other output, in a log. */
#pragma once

#include "launch/settings.h"
#include "measure/data/log_text.h"

/* Indented YAML after a heading. It starts zeroed. */
typedef struct {
    GString *text; /* NULL outside a dump */
    char *tag;     /* what the launcher puts before each line of that rank */
    Place start;
    uint64_t last_line;
    size_t last_length;
    size_t indent;
    unsigned foreign_lines; /* since the last of its own */
} PrintedYaml;

/* `heading` points into `line`, at the heading's first character. */
void printed_yaml_open(PrintedYaml *yaml, const char *line, const char *heading, Place place);

/* What follows its tag in a line; NULL for another rank's line. */
const char *printed_yaml_untag(const PrintedYaml *yaml, const char *line);

/* Whether that text, without its tag, was part of it. */
bool printed_yaml_take(PrintedYaml *yaml, const char *text, uint64_t line);

/* Whether so much else has been printed that it must have ended. */
bool printed_yaml_is_over(const PrintedYaml *yaml);

/* Adds its keys to `settings`, and closes it. Where the log ends inside it, `is_cut_off`. */
bool printed_yaml_close(PrintedYaml *yaml, bool is_cut_off, Settings *settings, GError **error);

void printed_yaml_clear(PrintedYaml *yaml);

/* Puts a value that Python's repr() wrote, such as None, 'rope' or <AttnBackend.auto: 5>. */
void printed_value_put(Settings *settings, const char *section, const char *name, const char *text,
                       uint64_t line);

/* Puts each field of `a=1, b='c')`, as far as `text` goes. Returns whether the bracket closed. */
bool printed_fields_put(Settings *settings, const char *section, const char *text, uint64_t line);
