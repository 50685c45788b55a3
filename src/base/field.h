/*
 * A setting, described once. Tables of fields drive flags, file keys, help and the record of a run.
 * A table ends in a row with no name, and lives with the structure that it fills.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/notes.h"

/* Each type's C type, and what it holds when there is no default and none was given. */
typedef enum {
    FIELD_COUNT,   /* uint32_t; 0 */
    FIELD_REAL,    /* double, also written as 5%, or with one of its `units`; 0, or with units -1 */
    FIELD_BYTES,   /* uint64_t; BYTES_UNSET */
    FIELD_SWITCH,  /* bool; false */
    FIELD_CHOICE,  /* int, an index into `choices`; CHOICE_UNSET */
    FIELD_CHOICES, /* int, a bit for each of `choices`; CHOICE_UNSET */
    FIELD_TRAITS,  /* int64_t, likewise, for longer lists; never unset */
    FIELD_LABEL,   /* char[LABEL_BYTES] or char[`max`], so that its structure can be copied; "" */
    FIELD_TEXT,    /* char *; NULL */
    FIELD_TEXTS,   /* GPtrArray * of char *, one for each time that it is given; NULL */
} FieldType;

#define BYTES_UNSET UINT64_MAX
enum { CHOICE_UNSET = -1, LABEL_BYTES = 256 };

/* What may follow a number. The first of a table is the one that the value is held in. */
typedef struct {
    const char *suffix;
    double factor;
} Unit;

extern const Unit time_units[];    /* s, m, h, d */
extern const Unit decimal_units[]; /* none, K, M, B, T */

typedef struct {
    const char *name;
    FieldType type;
    size_t offset;
    double min;
    double max;
    const char *fallback; /* the default, written as a user would; may be NULL */
    const char *help;
    const char *const *choices; /* a real may have some too: word i is held as -1 - i */
    const char *value_name;     /* for help: FILE */
    const char *alias;          /* another name for it */
    char letter;                /* a short flag */
    const Unit *units;
    bool starts_unset; /* a real number without units that is -1, not 0, until it is given */
    /* Where real ones lie, well inside `min` and `max`; zeroed for a number that is not physical.
     */
    struct {
        double least;
        double most;
    } plausible;
} Field;

/* Gives every field of an uninitialised `target` its default. */
void fields_init(const Field *fields, void *target);

/* Frees what the fields of `target` own. */
void fields_clear(const Field *fields, void *target);

/* Gives the fields of `to`, which are initialised, the values of `from`, with texts of their own.
 */
void fields_copy(const Field *fields, const void *from, void *to);

/* By name or alias, as names_match() has it; NULL if there is none. */
const Field *fields_find(const Field *fields, const char *name);

void fields_add_names(const Field *fields, GPtrArray *names);

/* Reads `text` into the field. Errors call it `shown_as`, such as "--gpus". */
bool field_parse(const Field *field, void *target, const char *text, const char *shown_as,
                 Place place, GError **error);

/* Notes a number, other than 0, that is outside the field's plausible range. */
void field_note_if_implausible(const Field *field, const void *target, const char *shown_as,
                               Notes *notes);

/* `value` is the field's own, as field_value() gives it. */
bool field_is_unset(const Field *field, const void *value);

/* The value as field_parse() reads it, or NULL where it is unset. The caller frees it. */
char *field_format(const Field *field, const void *target);

/* The names of the bits that are set in `mask`, joined by commas; "none" for 0. */
char *field_format_choices(const char *const *choices, int64_t mask);

static inline void *field_in(const Field *field, void *target)
{
    return (char *)target + field->offset;
}

static inline const void *field_value(const Field *field, const void *target)
{
    return (const char *)target + field->offset;
}

/* Whether one value is several items, with commas between them. */
static inline bool field_is_list(const Field *field)
{
    return field->type == FIELD_CHOICES || g_strcmp0(field->value_name, "LIST") == 0;
}

/* Whether the value of a real is one of its words. */
static inline bool field_holds_word(const Field *field, const void *value)
{
    return field->choices && *(const double *)value < 0;
}
