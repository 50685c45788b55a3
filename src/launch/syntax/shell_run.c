#include "launch/syntax/shell_run.h"

#include <string.h>

#include "launch/syntax/shell_arithmetic.h"
#include "launch/syntax/shell_builtins.h"
#include "launch/syntax/shell_expand.h"
#include "launch/syntax/shell_merge.h"
#include "launch/syntax/shell_parser.h"
#include "launch/syntax/shell_test.h"
#include "launch/syntax/shell_wrappers.h"

enum { MOST_ROUNDS = 4096, MOST_DOUBTFUL_ROUNDS = 64 };

/* One way that a condition may go: a node, or the arms of `node` from `first_arm` on. */
typedef struct {
    const ShellNode *node; /* NULL to do nothing */
    guint first_arm;
    Text *subject; /* of a `case` */
    Truth *status; /* takes that of the node, where it is not NULL */
} Way;

static bool goes_on(const Shell *shell)
{
    return !shell->error && shell->flow == FLOW_ON;
}

static Truth test_patterns(Shell *shell, Text *subject, const GPtrArray *patterns)
{
    Truth truth = SURELY(patterns->len == 0);
    for (guint i = 0; i < patterns->len && !shell->error; i++) {
        Text *pattern = shell_expand(shell, patterns->pdata[i], EXPAND_PATTERN);
        truth = truth_combine(truth, shell_test_match(shell, subject, pattern), false);
    }
    return truth;
}

static GPtrArray *expand_all(Shell *shell, const GPtrArray *words)
{
    GPtrArray *fields = shell_list(shell);
    for (guint i = 0; i < words->len && !shell->error; i++)
        shell_expand_fields(shell, words->pdata[i], fields);
    return fields;
}

// NOLINTBEGIN(misc-no-recursion): run_node() and go() call shell_descend().
static Truth run_node(Shell *shell, const ShellNode *node);
static Truth run_arms(Shell *shell, Way way);

static Truth go(Shell *shell, Way way)
{
    if (!way.node || !shell_descend(shell))
        return SURELY(true);
    Truth status = way.first_arm > 0 ? run_arms(shell, way) : run_node(shell, way.node);
    shell->depth--;
    if (way.status)
        *way.status = status;
    return status;
}

/* Whether a way has only stopped the script, as one does that prints its usage. */
static bool leaves_guard(Shell *shell, unsigned earlier_jobs)
{
    bool is_guard = shell->flow == FLOW_EXIT && shell->job_count == earlier_jobs;
    shell->flow = is_guard ? FLOW_ON : shell->flow;
    return is_guard;
}

/* Goes both ways, the likelier first, and keeps what they agree on. */
static Truth go_both(Shell *shell, Truth condition, uint32_t line, Way likely, Way other)
{
    g_auto(TextBuilder) printed = text_builder_new();
    TextBuilder *output = shell->output;
    shell->output = output ? &printed : NULL;
    shell->doubt_count++;
    shell->open_doubts++;
    GHashTable *before = shell_fork(shell);
    Truth status = go(shell, likely);
    const Flow flow = shell->flow;
    g_autoptr(GHashTable) after = shell->variables;
    shell->variables = before;
    shell->flow = FLOW_ON;
    Truth other_status = go(shell, other);
    shell->open_doubts--;
    shell->output = output;
    shell->line = line;
    if (printed.bytes->len > 0)
        text_add(shell, output, text_of(shell, MARK_OPAQUE));
    if (flow == FLOW_EXIT)
        return other_status;
    if (shell->flow == FLOW_EXIT) {
        g_hash_table_unref(shell->variables);
        shell->variables = g_steal_pointer(&after);
        shell->flow = flow;
        return status;
    }
    shell_merge(shell, after, condition.holds);
    if (shell->flow != flow && MAX(shell->flow, flow) == FLOW_RETURN)
        shell_note(shell, line,
                   "the file does not settle this condition; what follows it is read, although "
                   "it may be skipped");
    else if (shell->flow != flow && shell->at_doubtful_jump && !*shell->at_doubtful_jump)
        *shell->at_doubtful_jump = shell_fork(shell);
    shell->flow = MIN(shell->flow, flow);
    bool do_agree = status.holds == other_status.holds && other_status.certainty != TRUTH_UNKNOWN;
    return do_agree ? status : PERHAPS(status.holds);
}

static Truth branch(Shell *shell, Truth condition, uint32_t line, Way if_true, Way if_false)
{
    const Way taken = condition.holds ? if_true : if_false;
    const Way other = condition.holds ? if_false : if_true;
    if (condition.certainty == TRUTH_UNKNOWN)
        return go_both(shell, condition, line, taken, other);
    const unsigned jobs = shell->job_count;
    Truth status = go(shell, taken);
    if ((condition.certainty == TRUTH_SURE && (jobs > 0 || shell->open_doubts > 0)) ||
        !leaves_guard(shell, jobs))
        return status;
    if (condition.certainty == TRUTH_SURE)
        shell_note(shell, line,
                   "run without arguments or environment, the script stops here; it is read on");
    return go(shell, other);
}

static Truth run_arms(Shell *shell, Way way)
{
    const GPtrArray *arms = way.node->parts;
    for (guint i = way.first_arm; i < arms->len && goes_on(shell); i++) {
        const ShellNode *arm = arms->pdata[i];
        Truth truth = arm->condition ? run_node(shell, arm->condition)
                                     : test_patterns(shell, way.subject, arm->words);
        if (!goes_on(shell) || (!truth.holds && truth.certainty != TRUTH_UNKNOWN))
            continue;
        return branch(shell, truth, arm->line, (Way){arm->body},
                      (Way){way.node, i + 1, way.subject});
    }
    return SURELY(true);
}

static Truth run_branches(Shell *shell, const ShellNode *node)
{
    Text *subject = node->subject ? shell_expand(shell, node->subject, EXPAND_WHOLE) : NULL;
    return run_arms(shell, (Way){node, 0, subject});
}

static Truth run_sequence(Shell *shell, const ShellNode *node)
{
    Truth status = SURELY(true);
    for (guint i = 0; i < node->parts->len && goes_on(shell); i++)
        status = run_node(shell, node->parts->pdata[i]);
    return status;
}

static Truth run_chain(Shell *shell, const ShellNode *node)
{
    Truth status = run_node(shell, node->parts->pdata[0]);
    for (guint i = 1; i < node->parts->len && goes_on(shell); i++) {
        bool needs_both = *word_at(node->words, i - 1) == '&';
        if (status.holds != needs_both && status.certainty != TRUTH_UNKNOWN)
            continue;
        Truth right = SURELY(needs_both);
        Way ways[2] = {{0}};
        ways[needs_both] = (Way){node->parts->pdata[i], .status = &right};
        branch(shell, status, node->line, ways[true], ways[false]);
        status = truth_combine(status, right, needs_both);
    }
    return status;
}

static Truth run_apart(Shell *shell, const ShellNode *node)
{
    GHashTable *variables = shell_fork(shell);
    Truth status = run_node(shell, node);
    shell_rejoin(shell, variables);
    shell->flow = FLOW_ON;
    return status;
}

static Truth run_subshell(Shell *shell, const ShellNode *node)
{
    return run_apart(shell, node->body);
}

static Truth run_pipeline(Shell *shell, const ShellNode *node)
{
    g_auto(TextBuilder) passed = text_builder_new();
    TextBuilder *output = shell->output;
    Truth status = SURELY(true);
    for (guint i = 0; i < node->parts->len && goes_on(shell); i++) {
        shell->output = i + 1 < node->parts->len ? &passed : output;
        status = run_apart(shell, node->parts->pdata[i]);
        shell->input = text_finish(shell, &passed);
    }
    shell->output = output;
    return status;
}

static Truth run_not(Shell *shell, const ShellNode *node)
{
    Truth status = run_node(shell, node->body);
    return (Truth){!status.holds, status.certainty};
}

/* Whether the loop goes on. */
static bool end_round(Shell *shell)
{
    const Flow flow = shell->flow;
    shell->flow = flow <= FLOW_BREAK ? FLOW_ON : flow;
    return flow <= FLOW_CONTINUE && !shell->error;
}

/* A loop that launches a job, or that never ends, restarts it or waits for something. */
static Truth run_while(Shell *shell, const ShellNode *node)
{
    for (unsigned round = 0, jobs = shell->job_count; round < MOST_ROUNDS; round++) {
        const unsigned doubts = shell->doubt_count;
        Truth truth = run_node(shell, node->condition);
        if (truth.certainty == TRUTH_UNKNOWN)
            go_both(shell, truth, node->line, (Way){truth.holds ? node->body : NULL},
                    (Way){truth.holds ? NULL : node->body});
        else if (truth.holds)
            run_node(shell, node->body);
        if (!end_round(shell) || !truth.holds || truth.certainty == TRUTH_UNKNOWN ||
            shell->job_count > jobs + 1 ||
            (round >= MOST_DOUBTFUL_ROUNDS && shell->doubt_count > doubts))
            return SURELY(true);
        if (node->subject)
            shell_calculate_truth(shell, shell_expand(shell, node->subject, EXPAND_WHOLE));
    }
    shell_note(shell, node->line, "this loop does not end; what follows it is read all the same");
    return SURELY(true);
}

static Truth run_for(Shell *shell, const ShellNode *node)
{
    const GPtrArray *values = expand_all(shell, node->words);
    for (guint i = 0; i < values->len; i++) {
        Text *value = values->pdata[i];
        if (g_str_equal(value->bytes, MARK_FLAGS))
            continue;
        /* Such a word stands for an unknown number of values, which one round cannot cover. */
        bool is_many =
            strpbrk(value->bytes, "{*") || word_is_among(value->bytes, MARK_OPAQUE " " MARK_UNSET);
        shell_set(shell, node->subject->bytes, is_many ? text_of(shell, MARK_OPAQUE) : value);
        if (is_many)
            go_both(shell, PERHAPS(true), node->line, (Way){node->body}, (Way){0});
        else
            run_node(shell, node->body);
        if (!end_round(shell))
            break;
    }
    return SURELY(true);
}

/* What a loop sets after it may have been left, or its round skipped, is in doubt too. */
static Truth run_loop(Shell *shell, const ShellNode *node)
{
    GHashTable *at_jump = NULL;
    GHashTable **outer = shell->at_doubtful_jump;
    shell->at_doubtful_jump = &at_jump;
    Truth status = node->kind == NODE_FOR ? run_for(shell, node) : run_while(shell, node);
    shell->at_doubtful_jump = outer;
    if (at_jump) {
        g_autoptr(GHashTable) at_end = shell->variables;
        shell->variables = at_jump;
        shell->line = node->line;
        shell_merge(shell, at_end, false);
    }
    return status;
}

static Truth call(Shell *shell, const ShellNode *body, const GPtrArray *words)
{
    g_autoptr(GHashTable) hidden = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *outer = shell->hidden;
    shell->hidden = hidden;
    shell_hide(shell, hidden, VARIABLE_ARGUMENTS);
    shell_set_items(shell, VARIABLE_ARGUMENTS, shell_list_from(shell, words, 1));
    Truth status = run_node(shell, body);
    shell->flow = shell->flow == FLOW_EXIT ? FLOW_EXIT : FLOW_ON;
    shell_restore(shell, hidden);
    shell->hidden = outer;
    return status;
}

static Truth run_words(Shell *shell, const GPtrArray *words)
{
    const ShellNode *function = g_hash_table_lookup(shell->functions, word_at(words, 0));
    Truth status = PERHAPS(true);
    if (function)
        return call(shell, function, words);
    if (shell_builtin(shell, words, &status))
        return status;
    GHashTable *variables = shell_fork(shell);
    /* No other shell inherits it. */
    g_hash_table_remove(shell->variables, "IFS");
    shell_start(shell, words);
    shell_rejoin(shell, variables);
    text_add(shell, shell->output, text_of(shell, MARK_OPAQUE));
    shell->flow = words->len > 1 && g_str_equal(word_at(words, 0), "exec") ? FLOW_EXIT : FLOW_ON;
    return status;
}

static Truth run_command(Shell *shell, const ShellNode *node)
{
    guint first = 0;
    while (shell_is_assignment(word_at(node->words, first)))
        first++;
    const GPtrArray *written = shell_list_from(shell, node->words, first);
    if (shell_declare(shell, written))
        return SURELY(true);
    const GPtrArray *words = expand_all(shell, written);
    g_autoptr(GHashTable) hidden = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_substitution = false;
    for (guint i = 0; i < first && !shell->error; i++) {
        Text *word = node->words->pdata[i];
        const char *name = shell_name_of(shell, word);
        if (words->len > 0)
            shell_hide(shell, hidden, name);
        shell_assign(shell, word)->is_exported |= words->len > 0;
        has_substitution |= strpbrk(word->bytes, "(`") != NULL;
    }
    shell->line = node->line;
    Truth status = words->len > 0 && !shell->error ? run_words(shell, words)
                   : has_substitution              ? shell->status
                                                   : SURELY(true);
    shell_restore(shell, hidden);
    return status;
}

static Truth run_function(Shell *shell, const ShellNode *node)
{
    g_hash_table_insert(shell->functions, node->subject->bytes, node->body);
    return SURELY(true);
}

static Truth run_test(Shell *shell, const ShellNode *node)
{
    return shell_test(shell, node->words, true);
}

static Truth run_arithmetic(Shell *shell, const ShellNode *node)
{
    return shell_calculate_truth(shell, shell_expand(shell, node->subject, EXPAND_WHOLE));
}

static Text *input_of(Shell *shell, const ShellNode *node)
{
    if (node->input_kind == INPUT_LITERAL)
        return node->input;
    Text *text = shell_expand(shell, node->input,
                              node->input_kind == INPUT_DOCUMENT ? EXPAND_DOCUMENT : EXPAND_WHOLE);
    return node->input_kind == INPUT_FILE ? shell_file(shell, text->bytes) : text;
}

static Truth run_node(Shell *shell, const ShellNode *node)
{
    static Truth (*const runners[])(Shell *, const ShellNode *) = {
        [NODE_COMMAND] = run_command,   [NODE_SEQUENCE] = run_sequence,
        [NODE_PIPELINE] = run_pipeline, [NODE_CHAIN] = run_chain,
        [NODE_NOT] = run_not,           [NODE_SUBSHELL] = run_subshell,
        [NODE_BRANCHES] = run_branches, [NODE_WHILE] = run_loop,
        [NODE_FOR] = run_loop,          [NODE_FUNCTION] = run_function,
        [NODE_TEST] = run_test,         [NODE_ARITHMETIC] = run_arithmetic};
    shell->line = node->line;
    if (!goes_on(shell) || !shell_descend(shell))
        return SURELY(false);
    g_auto(TextBuilder) written = text_builder_new();
    Text *input = shell->input;
    TextBuilder *output = shell->output;
    shell->input = node->input ? input_of(shell, node) : input;
    shell->output = node->output ? &written : output;
    shell->line = node->line;
    Truth status = runners[node->kind](shell, node);
    shell->input = input;
    shell->output = output;
    if (node->output)
        shell_write_file(shell, shell_expand(shell, node->output, EXPAND_WHOLE)->bytes,
                         text_finish(shell, &written), node->appends);
    shell->depth--;
    return shell->status = status;
}
// NOLINTEND(misc-no-recursion)

Truth shell_run(Shell *shell, Text *script)
{
    Truth status = SURELY(true);
    const char *at = script->bytes;
    shell_spend(shell, script->length);
    for (const ShellNode *line = NULL;
         goes_on(shell) && (line = shell_parse_line(shell, script, &at));)
        status = run_node(shell, line);
    return status;
}
