/* What the parts of the script reader share: texts that know their lines, variables, and limits.
 * Texts, lists and variables never change once made, and last as long as the Shell. */
#pragma once

#include "launch/syntax/flag_settings.h"

/* More marks, which are taken out of a command's words and become notes. */
#define MARK_FLAGS "\002"       /* as MARK_UNSET, but meant to hold flags, as "$@" is */
#define MARK_TAKEN_TRUE "\004"  /* these flags were chosen by the unknown condition of this line */
#define MARK_TAKEN_FALSE "\005" /* likewise */
#define MARKS_EMPTY MARK_UNSET MARK_FLAGS
#define MARKS_NOTED MARK_FLAGS MARK_TAKEN_TRUE MARK_TAKEN_FALSE
#define MARKS_ALL MARKS MARKS_NOTED

typedef struct {
    char *bytes;
    const uint32_t *lines; /* of each byte, and of the final NUL */
    size_t length;
} Text;

typedef struct {
    GString *bytes;
    GArray *lines;
} TextBuilder;

typedef struct {
    const GPtrArray *items; /* of Text *; one, unless it is an array */
    bool is_exported;
    bool is_map; /* its members are variables of their own, named NAME[KEY] */
} Variable;

typedef enum { FLOW_ON, FLOW_CONTINUE, FLOW_BREAK, FLOW_RETURN, FLOW_EXIT } Flow;

/* A command's status. It is assumed if it holds for a run without arguments or environment, and
 * the script itself provides for such a run. */
typedef enum { TRUTH_SURE, TRUTH_ASSUMED, TRUTH_UNKNOWN } Certainty;
typedef struct {
    bool holds;
    Certainty certainty;
} Truth;
#define SURELY(holds) ((Truth){(holds), TRUTH_SURE})
#define PERHAPS(holds) ((Truth){(holds), TRUTH_UNKNOWN})

/* Among the variables, these names and prefixes keep what else a subshell inherits. */
#define VARIABLE_ARGUMENTS "@"
#define VARIABLE_FILE ">"
#define VARIABLE_LAUNCHER ":"

typedef struct Shell Shell;
struct Shell {
    const char *source;
    uint32_t line;
    GError *error; /* the first; all work stops once it is set */
    Notes *notes;
    unsigned note_count;
    GPtrArray *blocks;
    GPtrArray *lists;
    size_t work;
    unsigned depth;
    GHashTable *variables; /* of Variable * */
    GHashTable *functions; /* of ShellNode * */
    GHashTable *hidden;    /* what the running function's locals hide; NULL outside one */
    /* In a loop: takes the variables at the first break or continue that may not happen. */
    GHashTable **at_doubtful_jump;
    Flow flow;
    Truth status;
    Text *input;         /* NULL where it is unknown */
    TextBuilder *output; /* NULL where nobody reads it */
    bool joins_flag_lines;
    unsigned job_count;
    unsigned doubt_count; /* unknown conditions that were met */
    unsigned open_doubts; /* those that the running command stands under */
    /* Runs a script in this shell. Expansions and commands call back through it. */
    Truth (*run)(Shell *shell, Text *script);
    /* Takes a command that the shell would have started, with the wrappers before it removed. */
    void (*take_command)(Shell *shell, const GPtrArray *words, guint first);
    void *taker;
};

void shell_init(Shell *shell, const char *source, Notes *notes);
void shell_clear(Shell *shell);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shell, shell_clear)

/* Both are placed at a line, and never hold a variable's value. */
void shell_fail(Shell *shell, uint32_t line, const char *message);
void shell_note(Shell *shell, uint32_t line, const char *message);

/* Counts bytes made or steps taken. False once there is an error, as when there are too many. */
bool shell_spend(Shell *shell, size_t work);

/* Bounds every recursion. Where it is true, the caller lowers `depth` again. */
bool shell_descend(Shell *shell);

void *shell_allocate(Shell *shell, size_t bytes);
GPtrArray *shell_list(Shell *shell);
GPtrArray *shell_list_from(Shell *shell, const GPtrArray *list, guint first);

TextBuilder text_builder_new(void);
void text_builder_clear(TextBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TextBuilder, text_builder_clear)
void text_add_byte(TextBuilder *builder, char byte, uint32_t line);
void text_add(Shell *shell, TextBuilder *builder, Text *text);
/* Leaves the builder empty. */
Text *text_finish(Shell *shell, TextBuilder *builder);

/* At the current line. */
Text *text_of(Shell *shell, const char *bytes);
Text *text_of_number(Shell *shell, int64_t number);
/* `start` and `end` point into the text. */
Text *text_part(Shell *shell, Text *text, const char *start, const char *end);
Text *text_rest(Shell *shell, Text *text, const char *start);
Text *text_join(Shell *shell, const GPtrArray *texts, guint first, const char *between);
Text *text_concat(Shell *shell, Text *first, Text *second);
Text *text_without(Shell *shell, Text *text, const char *bytes);
bool text_is_known(Text *text);
/* Whether it is empty in a run without arguments or environment. */
bool text_is_blank(Text *text);

/* "" beyond the end. */
const char *word_at(const GPtrArray *words, guint index);

/* Whether `word` is one of `list`, which has spaces between them. */
bool word_is_among(const char *word, const char *list);

/* The length of the variable's name that `text` starts with. */
size_t shell_name_length(const char *text);
const char *shell_name_of(Shell *shell, Text *word);

/* NULL where it is not set. */
const Variable *shell_variable(const Shell *shell, const char *name);
Text *shell_value(const Shell *shell, const char *name);
/* The result may be changed until the next command. */
Variable *shell_set_items(Shell *shell, const char *name, const GPtrArray *items);
Variable *shell_set(Shell *shell, const char *name, Text *value);

/* Keeps a variable's present value in `earlier`, unless that has one. Says whether it did. */
bool shell_hide(Shell *shell, GHashTable *earlier, const char *name);
/* Gives variables those values again. */
void shell_restore(Shell *shell, GHashTable *earlier);

/* Goes on with a copy of the variables, and returns the originals. */
GHashTable *shell_fork(Shell *shell);
/* Drops the copy, but for the files that were written. */
void shell_rejoin(Shell *shell, GHashTable *originals);
