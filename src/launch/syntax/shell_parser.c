#include "launch/syntax/shell_parser.h"

#include <string.h>

#include "launch/syntax/shell_words.h"

typedef struct {
    Shell *shell;
    Text *script;
    const char *at;
    GPtrArray *waiting; /* nodes whose here-documents start on the next line */
} Parser;

static uint32_t line_of(const Parser *parser)
{
    return parser->script->lines[parser->at - parser->script->bytes];
}

static void complain(Parser *parser, const char *expected)
{
    g_autofree char *message = g_strdup_printf("cannot read the script; expected %s", expected);
    shell_fail(parser->shell, line_of(parser), message);
    parser->at = parser->script->bytes + parser->script->length;
}

static ShellNode *node_new(Parser *parser, NodeKind kind)
{
    ShellNode *node = shell_allocate(parser->shell, sizeof(ShellNode));
    parser->shell->line = line_of(parser);
    *node = (ShellNode){kind, parser->shell->line, .words = shell_list(parser->shell)};
    node->parts = kind == NODE_COMMAND ? NULL : shell_list(parser->shell);
    return node;
}

static bool sees(Parser *parser, const char *symbol)
{
    parser->at = shell_skip_blanks(parser->at);
    return !parser->shell->error && strncmp(parser->at, symbol, strlen(symbol)) == 0;
}

static bool takes(Parser *parser, const char *symbol)
{
    bool is_there = sees(parser, symbol);
    parser->at += is_there ? strlen(symbol) : 0;
    return is_there;
}

static bool sees_keyword(Parser *parser, const char *keyword)
{
    return sees(parser, keyword) && strchr(" \t\n;&|<>()", parser->at[strlen(keyword)]);
}

static bool takes_keyword(Parser *parser, const char *keyword)
{
    return sees_keyword(parser, keyword) && takes(parser, keyword);
}

static void expect_keyword(Parser *parser, const char *keyword)
{
    g_autofree char *quoted = g_strdup_printf("'%s'", keyword);
    if (!takes_keyword(parser, keyword))
        complain(parser, quoted);
}

static Text *take_until(Parser *parser, const char *end)
{
    if (!end || end == parser->at) {
        complain(parser, end ? "a word" : "the quote or bracket that opens here to be closed");
        return text_of(parser->shell, "");
    }
    Text *word = text_part(parser->shell, parser->script, parser->at, end);
    parser->at = end;
    return word;
}

static Text *take_word(Parser *parser)
{
    parser->at = shell_skip_blanks(parser->at);
    return take_until(parser, shell_word_end(parser->at));
}

static bool sees_word(Parser *parser)
{
    return sees(parser, "<(") || sees(parser, ">(") ||
           (!parser->shell->error && !strchr("\n;&|<>()", *parser->at));
}

static bool takes_newline(Parser *parser)
{
    if (!takes(parser, "\n"))
        return false;
    for (guint i = 0; i < parser->waiting->len && !parser->shell->error; i++) {
        ShellNode *node = parser->waiting->pdata[i];
        Text *delimiter = text_without(parser->shell, node->input, "'\"\\");
        const char *end = shell_document_end(parser->at, delimiter->bytes, node->strips_tabs);
        node->input_kind = delimiter == node->input ? INPUT_DOCUMENT : INPUT_LITERAL;
        node->input = text_part(parser->shell, parser->script, parser->at, end);
        parser->at = end + strcspn(end, "\n");
        parser->at += *parser->at != '\0';
    }
    g_ptr_array_set_size(parser->waiting, 0);
    return true;
}

static void skip_newlines(Parser *parser)
{
    while (takes_newline(parser))
        continue;
}

static bool takes_redirection(Parser *parser, ShellNode *node)
{
    const char *start = parser->at = shell_skip_blanks(parser->at);
    const char *sign = start + (*start == '&' ? 1 : strspn(start, G_CSET_DIGITS));
    if (parser->shell->error || (*sign != '<' && *sign != '>') || sign[1] == '(')
        return false;
    size_t length = strspn(sign, "<>");
    bool is_document = length == 2 && sign[1] == '<';
    parser->at = sign + length + (sign[length] && strchr(is_document ? "-" : "&|", sign[length]));
    Text *target = take_word(parser);
    if (*sign == '<') {
        node->input = target;
        node->input_kind = length == 3 ? INPUT_WORD : INPUT_FILE;
        node->strips_tabs = sign[length] == '-';
        if (is_document)
            g_ptr_array_add(parser->waiting, node);
    } else if (sign == start || *start == '1' || *start == '&') {
        node->output = target;
        node->appends = length == 2;
    }
    return true;
}

static bool sees_end_of_block(Parser *parser)
{
    static const char *const closers[] = {"then", "elif", "else", "fi", "do", "done", "esac", "}"};
    for (size_t i = 0; i < G_N_ELEMENTS(closers); i++)
        if (sees_keyword(parser, closers[i]))
            return true;
    return sees(parser, ")") || sees(parser, ";") || !*parser->at || parser->shell->error;
}

static ShellNode *arithmetic_of(Parser *parser, Text *expression)
{
    ShellNode *node = node_new(parser, NODE_ARITHMETIC);
    node->subject = expression;
    return node;
}

/* What stands between (( and )). */
static Text *take_arithmetic(Parser *parser)
{
    Text *all = take_until(parser, shell_skip_brackets(parser->at));
    return all->length < 4
               ? all
               : text_part(parser->shell, all, all->bytes + 2, all->bytes + all->length - 2);
}

static ShellNode *parse_test(Parser *parser)
{
    ShellNode *node = node_new(parser, NODE_TEST);
    for (bool is_regex = false; !parser->shell->error;) {
        skip_newlines(parser);
        if (takes_keyword(parser, "]]"))
            break;
        const char *end = parser->at;
        if (!*end)
            complain(parser, "']]'");
        while (is_regex && end && *end && !g_ascii_isspace(*end))
            end = *end == '(' ? shell_skip_brackets(end) : shell_skip(end);
        if (!is_regex && *end && strchr("&|()<>", *end))
            end += 1 + (strchr("&|", *end) && end[1] == *end);
        Text *word = end == parser->at ? take_word(parser) : take_until(parser, end);
        g_ptr_array_add(node->words, word);
        is_regex = g_str_equal(word->bytes, "=~");
    }
    return node;
}

// NOLINTBEGIN(misc-no-recursion): parse_command() calls shell_descend().
static ShellNode *parse_command(Parser *parser);

static ShellNode *parse_pipeline(Parser *parser)
{
    ShellNode *negation = takes_keyword(parser, "!") ? node_new(parser, NODE_NOT) : NULL;
    if (takes_keyword(parser, "time"))
        takes_keyword(parser, "-p");
    ShellNode *node = parse_command(parser);
    for (ShellNode *pipeline = NULL;
         !sees(parser, "||") && (takes(parser, "|&") || takes(parser, "|"));) {
        if (!pipeline) {
            pipeline = node_new(parser, NODE_PIPELINE);
            g_ptr_array_add(pipeline->parts, node);
            node = pipeline;
        }
        skip_newlines(parser);
        g_ptr_array_add(pipeline->parts, parse_command(parser));
    }
    if (negation)
        negation->body = node;
    return negation ? negation : node;
}

static ShellNode *parse_chain(Parser *parser)
{
    ShellNode *first = parse_pipeline(parser);
    if (!sees(parser, "&&") && !sees(parser, "||"))
        return first;
    ShellNode *chain = node_new(parser, NODE_CHAIN);
    g_ptr_array_add(chain->parts, first);
    while (sees(parser, "&&") || sees(parser, "||")) {
        g_ptr_array_add(chain->words, take_until(parser, parser->at + 2));
        skip_newlines(parser);
        g_ptr_array_add(chain->parts, parse_pipeline(parser));
    }
    return chain;
}

static bool takes_separator(Parser *parser)
{
    return !sees(parser, ";;") && !sees(parser, ";&") && (takes(parser, ";") || takes(parser, "&"));
}

static ShellNode *parse_block(Parser *parser, const char *closer)
{
    ShellNode *block = node_new(parser, NODE_SEQUENCE);
    for (skip_newlines(parser); !sees_end_of_block(parser); skip_newlines(parser)) {
        g_ptr_array_add(block->parts, parse_chain(parser));
        takes_separator(parser);
    }
    if (closer)
        expect_keyword(parser, closer);
    return block;
}

static ShellNode *parse_if(Parser *parser)
{
    ShellNode *node = node_new(parser, NODE_BRANCHES);
    for (bool is_last = false; !is_last;) {
        ShellNode *arm = node_new(parser, NODE_ARM);
        if (node->parts->len == 0 || takes_keyword(parser, "elif"))
            arm->condition = parse_block(parser, "then");
        else if (!takes_keyword(parser, "else"))
            break;
        is_last = !arm->condition;
        arm->body = parse_block(parser, NULL);
        g_ptr_array_add(node->parts, arm);
    }
    expect_keyword(parser, "fi");
    return node;
}

static ShellNode *parse_case(Parser *parser)
{
    ShellNode *node = node_new(parser, NODE_BRANCHES);
    node->subject = take_word(parser);
    skip_newlines(parser);
    expect_keyword(parser, "in");
    for (skip_newlines(parser); !parser->shell->error && !takes_keyword(parser, "esac");
         skip_newlines(parser)) {
        ShellNode *arm = node_new(parser, NODE_ARM);
        takes(parser, "(");
        do
            g_ptr_array_add(arm->words, take_word(parser));
        while (takes(parser, "|"));
        if (!takes(parser, ")"))
            complain(parser, "')' after the pattern");
        arm->body = parse_block(parser, NULL);
        g_ptr_array_add(node->parts, arm);
        if (sees(parser, ";;&") || (!takes(parser, ";;") && !sees_keyword(parser, "esac")))
            complain(parser, "';;' or 'esac'");
    }
    return node;
}

static ShellNode *parse_loop_body(Parser *parser)
{
    takes(parser, ";");
    skip_newlines(parser);
    expect_keyword(parser, "do");
    return parse_block(parser, "done");
}

/* for ((a; b; c)) becomes a, and then a loop on b whose subject is c. */
static ShellNode *parse_counting_for(Parser *parser)
{
    Text *header = take_arithmetic(parser);
    const char *first = strchr(header->bytes, ';');
    const char *last = strrchr(header->bytes, ';');
    ShellNode *node = node_new(parser, NODE_SEQUENCE);
    if (first == last) {
        complain(parser, "three expressions");
        return node;
    }
    ShellNode *loop = node_new(parser, NODE_WHILE);
    loop->condition = arithmetic_of(parser, text_part(parser->shell, header, first + 1, last));
    loop->subject = text_rest(parser->shell, header, last + 1);
    g_ptr_array_add(node->parts,
                    arithmetic_of(parser, text_part(parser->shell, header, header->bytes, first)));
    g_ptr_array_add(node->parts, loop);
    loop->body = parse_loop_body(parser);
    return node;
}

static ShellNode *parse_for(Parser *parser)
{
    if (sees(parser, "(("))
        return parse_counting_for(parser);
    ShellNode *node = node_new(parser, NODE_FOR);
    node->subject = take_word(parser);
    skip_newlines(parser);
    if (!takes_keyword(parser, "in"))
        g_ptr_array_add(node->words, text_of(parser->shell, "\"$@\""));
    else
        while (sees_word(parser))
            g_ptr_array_add(node->words, take_word(parser));
    node->body = parse_loop_body(parser);
    return node;
}

static ShellNode *parse_while(Parser *parser)
{
    ShellNode *node = node_new(parser, NODE_WHILE);
    node->condition = parse_block(parser, "do");
    node->body = parse_block(parser, "done");
    return node;
}

static ShellNode *parse_until(Parser *parser)
{
    ShellNode *negation = node_new(parser, NODE_NOT);
    ShellNode *node = parse_while(parser);
    negation->body = node->condition;
    node->condition = negation;
    return node;
}

static ShellNode *parse_group(Parser *parser)
{
    return parse_block(parser, "}");
}

static ShellNode *parse_definition(Parser *parser, Text *name)
{
    ShellNode *node = node_new(parser, NODE_FUNCTION);
    node->subject = name;
    if (takes(parser, "(") && !takes(parser, ")"))
        complain(parser, "a word with brackets to be quoted");
    skip_newlines(parser);
    node->body = parse_command(parser);
    return node;
}

static ShellNode *parse_function(Parser *parser)
{
    return parse_definition(parser, take_word(parser));
}

/* People paste a command with a flag to a line, and leave out the backslashes. */
static bool takes_line_of_flags(Parser *parser)
{
    if (!parser->shell->joins_flag_lines || !sees(parser, "\n") || parser->waiting->len > 0)
        return false;
    const char *next = parser->at;
    while (*next == '\n')
        next = shell_skip_blanks(next + 1);
    bool is_flag = next[0] == '-' && next[1] == '-';
    parser->at = is_flag ? next : parser->at;
    return is_flag;
}

static ShellNode *parse_simple(Parser *parser)
{
    ShellNode *node = node_new(parser, NODE_COMMAND);
    const char *start = parser->at;
    for (;;) {
        if (takes_redirection(parser, node))
            continue;
        if (!sees_word(parser) && !takes_line_of_flags(parser))
            break;
        g_ptr_array_add(node->words, take_word(parser));
    }
    if (parser->at == start)
        complain(parser, "a command");
    if (node->words->len > 1 && sees(parser, "("))
        complain(parser, "a word with brackets to be quoted");
    return node->words->len == 1 && sees(parser, "(")
               ? parse_definition(parser, node->words->pdata[0])
               : node;
}

static ShellNode *parse_any(Parser *parser)
{
    static const struct {
        const char *keyword;
        ShellNode *(*parse)(Parser *parser);
    } compounds[] = {{"if", parse_if},       {"case", parse_case},        {"for", parse_for},
                     {"while", parse_while}, {"until", parse_until},      {"{", parse_group},
                     {"[[", parse_test},     {"function", parse_function}};
    for (size_t i = 0; i < G_N_ELEMENTS(compounds); i++)
        if (takes_keyword(parser, compounds[i].keyword))
            return compounds[i].parse(parser);
    if (sees(parser, "(("))
        return arithmetic_of(parser, take_arithmetic(parser));
    if (!takes(parser, "("))
        return parse_simple(parser);
    ShellNode *node = node_new(parser, NODE_SUBSHELL);
    node->body = parse_block(parser, NULL);
    if (!takes(parser, ")"))
        complain(parser, "')'");
    return node;
}

static ShellNode *parse_command(Parser *parser)
{
    if (sees_end_of_block(parser))
        complain(parser, "a command");
    if (!shell_descend(parser->shell))
        return NULL;
    ShellNode *node = parse_any(parser);
    while (takes_redirection(parser, node))
        continue;
    parser->shell->depth--;
    return node;
}
// NOLINTEND(misc-no-recursion)

const ShellNode *shell_parse_line(Shell *shell, Text *script, const char **at)
{
    Parser parser = {shell, script, *at, shell_list(shell)};
    skip_newlines(&parser);
    if (!*parser.at)
        return NULL;
    ShellNode *line = node_new(&parser, NODE_SEQUENCE);
    do
        g_ptr_array_add(line->parts, parse_chain(&parser));
    while (takes_separator(&parser) && !sees(&parser, "\n") && *parser.at);
    if (!takes_newline(&parser) && *parser.at)
        complain(&parser, "the end of the line");
    *at = parser.at;
    return shell->error ? NULL : line;
}
