/* A command is a row of data and a few functions. Parsing and help are made from the row. */
#pragma once

#include "base/field.h"
#include "base/notes.h"
#include "base/progress.h"
#include "job/spec.h"
#include "report/json.h"
#include "report/style.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

/* In place of one, for a caller of the library, which asks for formats once the work is done. */
enum { FORMAT_LATER = FORMAT_JSON + 1 };

typedef struct {
    int format; /* Format */
} FormatOptions;

extern const Field format_fields[];

/* A table of flags, and where its structure sits in the command's options. */
typedef struct {
    const char *title; /* NULL to go on under the last one */
    const Field *fields;
    size_t offset;
    bool takes_lists; /* so its flags are not parsed, but only go to the invocation's `typed` */
} FlagGroup;

typedef struct {
    const Field *field;
    char *text;
    bool is_listed; /* its group takes lists */
    bool is_alias;  /* it was typed by its other name */
} TypedFlag;

typedef struct Command Command;
typedef struct Output Output; /* see outputs.h */

typedef struct {
    const Command *command;
    void *options;
    void *state;        /* the command's own, with its result; it starts zeroed */
    GStrv arguments;    /* what is not a flag */
    GHashTable *given;  /* from the name of each flag that was typed to its last text */
    GArray *typed;      /* of TypedFlag, in order */
    Notes *notes;       /* shown once the command has succeeded */
    bool is_partial;    /* the work was stopped, and has a result all the same */
    bool exceeds_error; /* the result is further off than the caller allows */
    int status;         /* that `print` wants the program to exit with */
} Invocation;

struct Command {
    const char *name;
    const char *summary;
    const char *arguments; /* for help: WORKLOAD */
    unsigned least_arguments;
    unsigned most_arguments;
    const FlagGroup *groups; /* ends in one with no fields */
    size_t options_size;
    const Output *outputs; /* may be NULL */
    const char *examples;  /* a line each */

    size_t state_size;
    void (*clear)(void *state); /* may be NULL. It is also called where there was no work */
    /* All that takes time or can fail. It leaves the result in the state. */
    bool (*work)(Invocation *invocation, Progress *progress, GError **error);
    void (*write)(FILE *out, const Invocation *invocation, Format format, Style style);
    bool (*write_page)(FILE *out, const Invocation *invocation, GError **error); /* may be NULL */

    /* The rest is for commands that only the command line has, which need no `work` or `write`.
     * This comes after them, and has the terminal and the signals to itself. */
    bool (*print)(Invocation *invocation, GError **error);
    /* For a command with another program's flags. */
    bool (*parse)(Invocation *invocation, char **words, GError **error);
    void (*write_help)(FILE *out);
};

extern const Command run_command;
extern const Command sweep_command;
extern const Command compare_command;
extern const Command calibrate_command;
extern const Command coll_command;
extern const Command net_command;

/* With every flag at its default. */
void invocation_init(Invocation *invocation, const Command *command);
void invocation_clear(Invocation *invocation);

/* The structure that a group of flags fills. */
void *invocation_values_of(const Invocation *invocation, const FlagGroup *group);

/* NULL for a command without --format. */
FormatOptions *invocation_format(const Invocation *invocation);

/* Records a flag, and reads it into the options. `flag` is its spelling, for errors. */
bool invocation_take_flag(Invocation *invocation, const FlagGroup *group, const Field *field,
                          const char *flag, const char *text, GError **error);

/* Adds `settings`, with every flag's value, and returns it. */
json_object *invocation_add_settings(const Invocation *invocation, json_object *document);

/* The same, with the values of `settled` for the flags of a job. */
json_object *invocation_add_job_settings(const Invocation *invocation, const JobSpec *settled,
                                         json_object *document);

/* Adds the notes and the settings, with the keys of `cluster` unless that is NULL, and writes. */
void invocation_write_json(const Invocation *invocation, json_object *document,
                           const Cluster *cluster, FILE *out);

/* The text of a switch that a caller of the library has turned off. It overrides a launch file, but
 * asks for nothing, so it is never out of place. */
#define SWITCH_OFF "no"

/* Whether the flag was typed, and is no switch that is off. */
bool invocation_asks_for(const Invocation *invocation, const Field *field);

/* The name of the first of `fields` that is asked for, or NULL. */
const char *invocation_first_given(const Invocation *invocation, const Field *fields);
