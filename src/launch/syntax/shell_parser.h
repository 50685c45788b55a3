/* The grammar of sh and bash. Words are kept as they are written. */
#pragma once

#include "launch/syntax/shell_state.h"

typedef enum {
    NODE_COMMAND,    /* words */
    NODE_SEQUENCE,   /* parts */
    NODE_PIPELINE,   /* parts */
    NODE_CHAIN,      /* parts, with && or || among the words between them */
    NODE_NOT,        /* body */
    NODE_SUBSHELL,   /* body */
    NODE_BRANCHES,   /* parts, which are arms; for `case`, a subject */
    NODE_ARM,        /* a condition, or patterns as words, or neither; body */
    NODE_WHILE,      /* condition, body */
    NODE_FOR,        /* the subject takes each of the words; body */
    NODE_FUNCTION,   /* subject, body */
    NODE_TEST,       /* the words of [[ ]] */
    NODE_ARITHMETIC, /* the subject of (( )) */
} NodeKind;

typedef struct ShellNode ShellNode;
struct ShellNode {
    NodeKind kind;
    uint32_t line;
    Text *subject;
    GPtrArray *words;
    GPtrArray *parts;
    ShellNode *condition;
    ShellNode *body;
    enum { INPUT_INHERITED, INPUT_FILE, INPUT_WORD, INPUT_DOCUMENT, INPUT_LITERAL } input_kind;
    Text *input;
    bool strips_tabs;
    Text *output; /* the file that standard output goes to */
    bool appends;
};

/* Parses the line at `*at`, with the lines that it needs, and moves past it. NULL at the end of
 * the script, and on an error. */
const ShellNode *shell_parse_line(Shell *shell, Text *script, const char **at);
