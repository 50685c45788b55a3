#include "launch/syntax/shell_builtins.h"

#include <string.h>

#include "launch/syntax/shell_arithmetic.h"
#include "launch/syntax/shell_expand.h"
#include "launch/syntax/shell_test.h"
#include "launch/syntax/shell_words.h"

/* The = or += of an assignment, or NULL. */
static const char *sign_of(const char *word)
{
    const char *at = word + shell_name_length(word);
    at = *at == '[' ? shell_skip_brackets(at) : at;
    return at && at > word && at[*at == '+'] == '=' ? at : NULL;
}

bool shell_is_assignment(const char *word)
{
    return shell_name_length(word) > 0 && sign_of(word);
}

/* `word` is like [index]=value, or =value for the first item. */
static Variable *assign_item(Shell *shell, const char *name, Text *word, const char *sign)
{
    Text *index =
        shell_expand(shell, text_part(shell, word, word->bytes + 1, MAX(sign, word->bytes + 1) - 1),
                     EXPAND_WHOLE);
    Text *value = shell_expand(shell, text_rest(shell, word, strchr(sign, '=') + 1), EXPAND_WHOLE);
    const Variable *variable = shell_variable(shell, name);
    if (variable && variable->is_map) {
        g_autofree char *member = g_strdup_printf("%s[%s]", name, index->bytes);
        return shell_set(shell, member, value);
    }
    GPtrArray *items = shell_list_from(shell, variable ? variable->items : NULL, 0);
    int64_t position = 0;
    if (!shell_calculate(shell, index, &position) || (uint64_t)position > items->len)
        return shell_set(shell, name, text_of(shell, MARK_OPAQUE));
    if (position == items->len)
        g_ptr_array_add(items, value);
    else
        items->pdata[position] =
            (*sign == '+' ? text_concat(shell, items->pdata[position], value) : value);
    return shell_set_items(shell, name, items);
}

static Variable *assign_array(Shell *shell, const char *name, Text *inside, bool appends)
{
    const Variable *earlier = shell_variable(shell, name);
    GPtrArray *items = shell_list_from(shell, earlier && appends ? earlier->items : NULL, 0);
    const GPtrArray *words = shell_split_words(shell, inside);
    for (guint i = 0; i < words->len && !shell->error; i++) {
        const char *word = word_at(words, i);
        if (earlier && earlier->is_map && *word == '[' && sign_of(word))
            assign_item(shell, name, words->pdata[i], sign_of(word));
        else
            shell_expand_fields(shell, words->pdata[i], items);
    }
    return shell_set_items(shell, name, items);
}

Variable *shell_assign(Shell *shell, Text *word)
{
    const char *name_end = word->bytes + shell_name_length(word->bytes);
    const char *name = shell_name_of(shell, word);
    Text *rest = text_rest(shell, word, name_end);
    const char *sign = *rest->bytes == '[' ? sign_of(rest->bytes) : rest->bytes;
    if (shell->error)
        return shell_set(shell, name, rest);
    const char *value = strchr(sign, '=') + 1;
    const char *last = rest->bytes + rest->length - 1;
    return *value == '(' && *last == ')'
               ? assign_array(shell, name, text_part(shell, rest, value + 1, last), *sign == '+')
               : assign_item(shell, name, rest, sign);
}

static void declare_one(Shell *shell, const char *command, const char *options, Text *word)
{
    const char *name = shell_name_of(shell, word);
    const Variable *earlier = shell_variable(shell, name);
    bool is_local = shell->hidden && word_is_among(command, "local declare typeset") &&
                    !strchr(options, 'g') && shell_hide(shell, shell->hidden, name);
    if (strchr(options, 'A'))
        shell_set_items(shell, name, shell_list(shell))->is_map = true;
    if (shell_is_assignment(word->bytes))
        shell_assign(shell, word);
    else if (is_local || (!earlier && strchr(options, 'a')))
        shell_set_items(shell, name, shell_list(shell));
    if (strchr(options, 'i') && shell_value(shell, name))
        shell_set(shell, name, shell_calculate_text(shell, shell_value(shell, name)));
    if (strchr(options, 'n'))
        shell_set(shell, name, text_of(shell, MARK_OPAQUE));
    if (!g_str_equal(command, "export") && !strchr(options, 'x'))
        return;
    const Variable *variable = shell_variable(shell, name);
    shell_set_items(shell, name, variable ? variable->items : shell_list(shell))->is_exported =
        true;
}

bool shell_declare(Shell *shell, const GPtrArray *words)
{
    const char *command = word_at(words, 0);
    if (!word_is_among(command, "export local declare typeset readonly"))
        return false;
    const char *options = "";
    for (guint i = 1; i < words->len && !shell->error; i++) {
        Text *word = words->pdata[i];
        if (*word->bytes == '-') {
            options = word->length < 8 ? word->bytes : "";
        } else if (shell_name_length(word->bytes) > 0) {
            declare_one(shell, command, options, word);
        } else {
            word = shell_expand(shell, word, EXPAND_WHOLE);
            const char *sign = word->bytes + shell_name_length(word->bytes);
            if (*sign == '=' && sign > word->bytes)
                shell_set(shell, shell_name_of(shell, word), text_rest(shell, word, sign + 1))
                    ->is_exported |= g_str_equal(command, "export");
        }
    }
    return true;
}

static char *file_key(const char *path)
{
    return g_strconcat(VARIABLE_FILE, path + (g_str_has_prefix(path, "./") ? 2 : 0), NULL);
}

Text *shell_file(const Shell *shell, const char *path)
{
    g_autofree char *key = file_key(path);
    return shell_value(shell, key);
}

void shell_write_file(Shell *shell, const char *path, Text *text, bool appends)
{
    g_autofree char *key = file_key(path);
    Text *earlier = appends ? shell_value(shell, key) : NULL;
    /* A log that grows by one unknown line after another need not be kept whole. */
    if (!g_str_has_prefix(path, "/dev/") && !(earlier && *earlier->bytes == *MARK_OPAQUE))
        shell_set(shell, key, earlier ? text_concat(shell, earlier, text) : text);
}

Truth shell_run_with(Shell *shell, Text *script, const GPtrArray *words, guint first)
{
    if (first < words->len)
        shell_set_items(shell, VARIABLE_ARGUMENTS, shell_list_from(shell, words, first));
    return shell->run(shell, script);
}

static Truth print_line(Shell *shell, Text *text)
{
    text_add(shell, shell->output, text);
    text_add(shell, shell->output, text_of(shell, "\n"));
    return SURELY(true);
}

static Truth print_unknown(Shell *shell)
{
    print_line(shell, text_of(shell, MARK_OPAQUE));
    return PERHAPS(true);
}

static Truth run_echo(Shell *shell, const GPtrArray *words)
{
    guint first = 1 + word_is_among(word_at(words, 1), "-n -e -ne -en");
    if (!shell->output)
        return SURELY(true);
    Text *text = text_join(shell, words, first, " ");
    if (first == 1 || !strchr(word_at(words, 1), 'n'))
        return print_line(shell, text);
    text_add(shell, shell->output, text);
    return SURELY(true);
}

static Truth run_printf(Shell *shell, const GPtrArray *words)
{
    if (g_str_equal(word_at(words, 1), "-v"))
        shell_set(shell, word_at(words, 2), text_of(shell, MARK_OPAQUE));
    if (!word_is_among(word_at(words, 1), "%s %d %s\\n %d\\n") || words->len != 3)
        return print_unknown(shell);
    if (strchr(word_at(words, 1), 'n'))
        return print_line(shell, words->pdata[2]);
    text_add(shell, shell->output, words->pdata[2]);
    return SURELY(true);
}

static Truth run_cat(Shell *shell, const GPtrArray *words)
{
    Text *text = words->len == 1   ? shell->input
                 : words->len == 2 ? shell_file(shell, word_at(words, 1))
                                   : NULL;
    if (!text)
        return print_unknown(shell);
    text_add(shell, shell->output, text);
    return SURELY(true);
}

static Truth run_tee(Shell *shell, const GPtrArray *words)
{
    if (!shell->input)
        return print_unknown(shell);
    shell_write_file(shell, word_at(words, words->len - 1), shell->input,
                     g_str_equal(word_at(words, 1), "-a"));
    text_add(shell, shell->output, shell->input);
    return SURELY(true);
}

/* expr and bc agree with the shell on these signs. */
static Truth run_calculator(Shell *shell, const GPtrArray *words)
{
    bool is_bc = g_str_equal(word_at(words, 0), "bc");
    Text *sum = !is_bc ? text_join(shell, words, 1, " ") : words->len == 1 ? shell->input : NULL;
    return sum && strspn(sum->bytes, G_CSET_DIGITS "+-*/%() \n") == sum->length
               ? print_line(shell, shell_calculate_text(shell, sum))
               : print_unknown(shell);
}

static Truth run_let(Shell *shell, const GPtrArray *words)
{
    return shell_calculate_truth(shell, text_join(shell, words, 1, ","));
}

static Truth run_read(Shell *shell, const GPtrArray *words)
{
    guint first = 1;
    bool reads_all = false;
    bool is_array = false;
    for (const char *option = NULL; *(option = word_at(words, first)) == '-'; first++) {
        reads_all |= strchr(option, 'd') != NULL;
        is_array |= strchr(option, 'a') != NULL;
        first += strchr("dnptu", option[strlen(option) - 1]) != NULL;
    }
    bool is_known = shell->input && reads_all && !is_array && first + 1 == words->len &&
                    g_str_equal(word_at(words, 0), "read");
    Text *value = is_known ? shell->input : text_of(shell, MARK_OPAQUE);
    const char *end = value->bytes + value->length;
    while (end > value->bytes && g_ascii_isspace(end[-1]))
        end--;
    value = text_part(shell, value, value->bytes + strspn(value->bytes, " \t\n"), end);
    for (guint i = first; i < words->len; i++)
        shell_set(shell, word_at(words, i), value);
    return is_known ? SURELY(false) : PERHAPS(true);
}

static Truth run_unset(Shell *shell, const GPtrArray *words)
{
    for (guint i = 1; i < words->len; i++) {
        Text *word = words->pdata[i];
        const char *end = word->bytes + shell_name_length(word->bytes);
        const char *name = shell_name_of(shell, word);
        if (*end == '[')
            shell_set(shell, name, text_of(shell, MARK_OPAQUE));
        else if (*name)
            *shell_set(shell, name, word) = (Variable){shell_list(shell)};
    }
    return SURELY(true);
}

static Truth run_set(Shell *shell, const GPtrArray *words)
{
    if (g_str_equal(word_at(words, 1), "--"))
        shell_set_items(shell, VARIABLE_ARGUMENTS, shell_list_from(shell, words, 2));
    return SURELY(true);
}

static Truth run_shift(Shell *shell, const GPtrArray *words)
{
    const Variable *arguments = shell_variable(shell, VARIABLE_ARGUMENTS);
    guint count = words->len > 1 ? (guint)g_ascii_strtoull(word_at(words, 1), NULL, 10) : 1;
    if (arguments)
        shell_set_items(shell, VARIABLE_ARGUMENTS, shell_list_from(shell, arguments->items, count));
    return SURELY(true);
}

static Truth run_test(Shell *shell, const GPtrArray *words)
{
    GPtrArray *inside = shell_list_from(shell, words, 1);
    if (*word_at(words, 0) == '[' && inside->len > 0)
        g_ptr_array_set_size(inside, (gint)inside->len - 1);
    return shell_test(shell, inside, false);
}

static Truth run_eval(Shell *shell, const GPtrArray *words)
{
    return shell->run(shell, text_join(shell, words, 1, " "));
}

static Truth run_source(Shell *shell, const GPtrArray *words)
{
    Text *script = shell_file(shell, word_at(words, 1));
    if (script) {
        Truth status = shell_run_with(shell, script, words, 2);
        shell->flow = shell->flow == FLOW_RETURN ? FLOW_ON : shell->flow;
        return status;
    }
    g_autofree char *name = g_path_get_basename(word_at(words, 1));
    if (!word_is_among(name, "activate conda.sh .bashrc bashrc .bash_profile .profile profile"))
        shell_note(shell, shell->line,
                   "the file that is sourced here is not read; if it sets up the job, paste it in");
    return SURELY(true);
}

static Truth run_jump(Shell *shell, const GPtrArray *words)
{
    const char *name = word_at(words, 0);
    shell->flow = *name == 'e'   ? FLOW_EXIT
                  : *name == 'r' ? FLOW_RETURN
                  : *name == 'b' ? FLOW_BREAK
                                 : FLOW_CONTINUE;
    if (words->len == 1)
        return shell->status;
    return text_is_known(words->pdata[1]) ? SURELY(g_str_equal(word_at(words, 1), "0"))
                                          : PERHAPS(true);
}

static Truth run_constant(G_GNUC_UNUSED Shell *shell, const GPtrArray *words)
{
    return SURELY(!word_is_among(word_at(words, 0), "false getopts"));
}

bool shell_builtin(Shell *shell, const GPtrArray *words, Truth *status)
{
    static const struct {
        const char *names;
        Truth (*run)(Shell *shell, const GPtrArray *words);
    } builtins[] = {
        {"echo", run_echo},
        {"printf", run_printf},
        {"cat", run_cat},
        {"tee", run_tee},
        {"expr bc", run_calculator},
        {"let", run_let},
        {"read mapfile readarray", run_read},
        {"unset", run_unset},
        {"set", run_set},
        {"shift", run_shift},
        {"[ test", run_test},
        {"eval", run_eval},
        {"source .", run_source},
        {"exit return break continue", run_jump},
        {": true false getopts cd pushd popd mkdir module trap ulimit shopt wait sleep",
         run_constant},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (word_is_among(word_at(words, 0), builtins[i].names)) {
            *status = builtins[i].run(shell, words);
            return true;
        }
    return false;
}
