/* A command is a row of data and one function. Parsing and help are made from the row. */
#pragma once

#include "base/field.h"
#include "base/notes.h"
#include "job/spec.h"
#include "report/json.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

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
    GStrv arguments;   /* what is not a flag */
    GHashTable *given; /* from the name of each flag that was typed to its last text */
    Notes *notes;      /* printed once the command has succeeded */
    int status;        /* to exit with, if the command succeeds */
    GArray *typed;     /* of TypedFlag, in order */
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
    bool (*run)(Invocation *invocation, GError **error);
    /* In place of `run`, for a command with another program's flags. It gets them all, unparsed,
     * as the invocation's arguments. */
    bool (*run_unparsed)(Invocation *invocation, GError **error);
};

/* Ends in NULL. */
extern const Command *const commands[];

extern const Command run_command;
extern const Command sweep_command;
extern const Command simai_command;
extern const Command coll_command;
extern const Command net_command;
extern const Command tuner_command;
extern const Command compare_command;
extern const Command gen_command;
extern const Command calibrate_command;
extern const Command watch_command;
extern const Command record_command;
extern const Command list_command;
extern const Command show_command;

/* The structure that a group of flags fills. */
void *invocation_values_of(const Invocation *invocation, const FlagGroup *group);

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

/* The name of the first of `fields` that was typed, or NULL. */
const char *invocation_first_given(const Invocation *invocation, const Field *fields);
