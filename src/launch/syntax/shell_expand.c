#include "launch/syntax/shell_expand.h"

#include <string.h>

#include "launch/syntax/shell_arithmetic.h"
#include "launch/syntax/shell_patterns.h"
#include "launch/syntax/shell_words.h"

typedef struct {
    Shell *shell;
    Expansion kind;
    GPtrArray *fields;
    TextBuilder field;
    bool has_field; /* even an empty one, as "" gives */
} Output;

/* What ${name} or ${name[index]} stands for. */
typedef struct {
    const char *name;
    const GPtrArray *items; /* NULL where it is not set */
    char list_sign;         /* @ or *, for all of an array */
    bool has_index;
    bool is_empty; /* it is not set, and nothing outside the script could set it */
} Parameter;

static void end_field(Output *out)
{
    if (out->has_field)
        g_ptr_array_add(out->fields, text_finish(out->shell, &out->field));
    out->has_field = false;
}

static void put_byte(Output *out, char byte, uint32_t line, bool is_quoted)
{
    if (out->kind == EXPAND_FIELDS && !is_quoted && strchr(" \t\n", byte)) {
        end_field(out);
        return;
    }
    if (out->kind == EXPAND_PATTERN && is_quoted && g_ascii_ispunct(byte))
        text_add_byte(&out->field, '\\', line);
    text_add_byte(&out->field, byte, line);
    out->has_field = true;
}

/* NULL where the script has not changed them. */
static const char *separators_of(const Shell *shell)
{
    Text *separators = shell_value(shell, "IFS");
    return separators && text_is_known(separators) ? separators->bytes : NULL;
}

static void put_text(Output *out, Text *text, bool is_quoted)
{
    const char *separators =
        out->kind == EXPAND_FIELDS && !is_quoted ? separators_of(out->shell) : NULL;
    out->has_field |= is_quoted;
    if (!shell_spend(out->shell, (text->length + 1) * (separators ? 1 + strlen(separators) : 1)))
        return;
    for (size_t i = 0; i < text->length; i++) {
        if (separators && strchr(separators, text->bytes[i])) {
            out->has_field |= !g_ascii_isspace(text->bytes[i]);
            end_field(out);
        } else {
            put_byte(out, text->bytes[i], text->lines[i], is_quoted || separators);
        }
    }
}

static GPtrArray *list_of(Shell *shell, Text *text)
{
    GPtrArray *list = shell_list(shell);
    g_ptr_array_add(list, text);
    return list;
}

/* Only its name tells whether a variable that is not set is meant to hold flags or one value. */
static const char *mark_of(const Parameter *parameter)
{
    g_autofree char *name = g_ascii_strup(parameter->name, -1);
    const char *last_part = strrchr(name, '_') ? strrchr(name, '_') + 1 : name;
    bool holds_flags = word_is_among(last_part, "ARGS ARG ARGUMENTS OPTS OPTIONS OPTION FLAGS FLAG "
                                                "PARAMS EXTRA EXTRAS OVERRIDES");
    return parameter->list_sign || (holds_flags && !parameter->has_index) ? MARK_FLAGS : MARK_UNSET;
}

static const GPtrArray *item_of(Shell *shell, const GPtrArray *items, int64_t index)
{
    if (items)
        shell_spend(shell, strlen(word_at(items, items->len - 1)));
    index += items && index < 0 ? items->len : 0;
    if (items && (uint64_t)index < items->len)
        return list_of(shell, items->pdata[index]);
    /* An unknown item may stand for many. */
    return items && strpbrk(word_at(items, items->len - 1), MARK_OPAQUE)
               ? list_of(shell, text_of(shell, MARK_OPAQUE))
               : NULL;
}

static Parameter look_up(Shell *shell, const char *name, Text *index)
{
    bool is_argument = strchr("@*#" G_CSET_DIGITS, *name);
    const Variable *variable = shell_variable(shell, is_argument ? VARIABLE_ARGUMENTS : name);
    Parameter found = {name, variable ? variable->items : NULL, .has_index = index != NULL};
    const char *sign = index ? index->bytes : name;
    int64_t position = g_ascii_isdigit(*name) ? g_ascii_strtoll(name, NULL, 10) - 1 : 0;
    if (word_is_among(sign, "@ *") && !(variable && variable->is_map)) {
        found.list_sign = *sign;
    } else if (*name == '#') {
        found.items = list_of(shell, text_of_number(shell, variable ? variable->items->len : 0));
    } else if (variable && variable->is_map && index && text_is_known(index) &&
               !word_is_among(sign, "@ *")) {
        g_autofree char *member = g_strdup_printf("%s[%s]", name, index->bytes);
        variable = shell_variable(shell, member);
        found.items = variable ? variable->items : NULL;
    } else if (strchr("?$!-", *name) || position < 0 ||
               (index && !shell_calculate(shell, index, &position))) {
        found.items = list_of(shell, *name == '?' && shell->status.certainty != TRUTH_UNKNOWN
                                         ? text_of_number(shell, !shell->status.holds)
                                         : text_of(shell, MARK_OPAQUE));
    } else {
        found.items = item_of(shell, found.items, position);
        found.is_empty = !found.items && variable && !variable->is_exported &&
                         !strpbrk(word_at(variable->items, variable->items->len - 1), MARKS_ALL);
    }
    return found;
}

static void put_parameter(Output *out, const Parameter *parameter, bool is_quoted)
{
    const char *between =
        is_quoted && parameter->list_sign == '*' ? separators_of(out->shell) : NULL;
    between = between ? between : " ";
    if (!parameter->items)
        put_text(out, text_of(out->shell, parameter->is_empty ? "" : mark_of(parameter)),
                 is_quoted);
    for (guint i = 0; parameter->items && i < parameter->items->len && !out->shell->error; i++) {
        if (i > 0 && parameter->list_sign == '@' && out->kind == EXPAND_FIELDS)
            end_field(out);
        else if (i > 0 && *between)
            put_byte(out, *between, out->shell->line, is_quoted);
        put_text(out, parameter->items->pdata[i], is_quoted);
    }
}

/* The first `sign` from `at` that is not quoted, or the text's end. */
static const char *find_sign(Text *text, const char *at, char sign)
{
    while (at && *at && *at != sign)
        at = shell_skip(at);
    return at ? at : text->bytes + text->length;
}

// NOLINTBEGIN(misc-no-recursion): put_word() calls shell_descend().
static void put_word(Output *out, Text *word, bool is_quoted);

static Text *expand_part(Shell *shell, Text *text, const char *start, const char *end,
                         Expansion kind)
{
    return shell_expand(shell, text_part(shell, text, start, end), kind);
}

/* The bounds that :offset:length gives among `count` things. */
static bool find_range(Shell *shell, Text *change, int64_t count, int64_t range[2])
{
    const char *colon = find_sign(change, change->bytes + 1, ':');
    int64_t offset = 0;
    int64_t length = count;
    if (!shell_calculate(shell, expand_part(shell, change, change->bytes + 1, colon, EXPAND_WHOLE),
                         &offset) ||
        (*colon &&
         !shell_calculate(shell,
                          shell_expand(shell, text_rest(shell, change, colon + 1), EXPAND_WHOLE),
                          &length)))
        return false;
    range[0] = offset < -count ? count : offset < 0 ? count + offset : MIN(offset, count);
    range[1] = length < 0 ? count + length : MIN(count, range[0] + MIN(length, count));
    range[1] = MAX(range[0], range[1]);
    return true;
}

static Text *changed(Shell *shell, Text *value, Text *change)
{
    const char sign = change->bytes[0];
    bool is_doubled = change->bytes[1] == sign;
    const char *rest = change->bytes + 1 + is_doubled;
    int64_t range[2];
    if (sign == '^' || sign == ',')
        return shell_change_case(shell, value, sign, is_doubled);
    if (text_is_blank(value))
        return value;
    if (sign == ':' && text_is_known(value) &&
        find_range(shell, change, (int64_t)value->length, range))
        return text_part(shell, value, value->bytes + range[0], value->bytes + range[1]);
    if (!strchr("#%/", sign) || (sign == '/' && *rest && strchr("#%", *rest)))
        return text_of(shell, MARK_OPAQUE);
    const char *end = sign == '/' ? find_sign(change, rest, '/') : change->bytes + change->length;
    Text *pattern = expand_part(shell, change, rest, end, EXPAND_PATTERN);
    if (!text_is_known(pattern) || (sign != '/' && !text_is_known(value)))
        return text_of(shell, MARK_OPAQUE);
    if (sign != '/')
        return shell_trim(shell, value, pattern, sign, is_doubled);
    Text *with = text_rest(shell, change, end + (*end != '\0'));
    return shell_replace(shell, value, pattern, shell_expand(shell, with, EXPAND_WHOLE),
                         is_doubled);
}

static const GPtrArray *changed_items(Shell *shell, const Parameter *parameter, Text *change)
{
    const GPtrArray *items = parameter->items;
    GPtrArray *result = shell_list(shell);
    /* The arguments count from 1. */
    int64_t first = shell_name_length(parameter->name) == 0;
    int64_t range[2] = {first, items->len + first};
    bool is_slice = parameter->list_sign && *change->bytes == ':';
    if (is_slice && !find_range(shell, change, range[1], range))
        return list_of(shell, text_of(shell, MARK_OPAQUE));
    for (int64_t i = MAX(range[0], first); i < range[1] && shell_spend(shell, 1); i++) {
        Text *item = items->pdata[i - first];
        g_ptr_array_add(result, (is_slice ? item : changed(shell, item, change)));
    }
    return result;
}

/* ${A:-x}, ${A:=x}, ${A:+x} and ${A:?x}, with or without the colon. */
static void put_fallback(Output *out, Parameter *parameter, Text *change, bool is_quoted)
{
    Shell *shell = out->shell;
    const char *sign = change->bytes + (*change->bytes == ':');
    Text *word = text_rest(shell, change, sign + 1);
    Text *value = parameter->items ? text_join(shell, parameter->items, 0, " ") : NULL;
    bool is_missing = !value || (sign > change->bytes && text_is_blank(value));
    if (*sign == '+' && !is_missing && strspn(value->bytes, MARKS_ALL) == value->length &&
        value->length > 0) {
        put_text(out, text_of(shell, MARK_OPAQUE), is_quoted);
    } else if (*sign == '=' && is_missing) {
        value = shell_expand(shell, word, EXPAND_WHOLE);
        shell_set(shell, parameter->name, value);
        put_text(out, value, is_quoted);
    } else if (*sign == '+' ? !is_missing : *sign == '-' && is_missing) {
        put_word(out, word, is_quoted);
    } else if (*sign != '+') {
        put_parameter(out, parameter, is_quoted);
    }
}

static size_t parameter_length(const char *at)
{
    size_t length = g_ascii_isdigit(*at) ? strspn(at, G_CSET_DIGITS) : shell_name_length(at);
    return length == 0 && *at && strchr("@*#?$!-", *at) ? 1 : length;
}

static Text *length_of(Shell *shell, const Parameter *parameter)
{
    if (!parameter->items)
        return text_of_number(shell, 0);
    Text *all = text_join(shell, parameter->items, 0, " ");
    return !text_is_known(all) ? text_of(shell, MARK_OPAQUE)
                               : text_of_number(shell, parameter->list_sign ? parameter->items->len
                                                                            : (int64_t)all->length);
}

/* `inside` stands between ${ and }. */
static void put_braced(Output *out, Text *inside, bool is_quoted)
{
    Shell *shell = out->shell;
    const char *at = inside->bytes;
    const int prefix = inside->length > 1 && strchr("#!", *at) ? *at++ : 0;
    const char *name = text_part(shell, inside, at, at + parameter_length(at))->bytes;
    at += parameter_length(at);
    const char *index_end = *at == '[' ? shell_skip_brackets(at) : NULL;
    if (prefix == '!') {
        Text *target = index_end ? NULL : shell_value(shell, name);
        name = target && shell_name_length(target->bytes) == target->length ? target->bytes : "";
    }
    if (!*name) {
        put_text(out, text_of(shell, MARK_OPAQUE), is_quoted);
        return;
    }
    Parameter parameter =
        look_up(shell, name,
                index_end ? expand_part(shell, inside, at + 1, index_end - 1, EXPAND_WHOLE) : NULL);
    Text *change = text_rest(shell, inside, index_end ? index_end : at);
    const char sign = change->bytes[*change->bytes == ':'];
    if (sign && strchr("-=+?", sign)) {
        put_fallback(out, &parameter, change, is_quoted);
        return;
    }
    if (prefix == '#')
        parameter.items = list_of(shell, length_of(shell, &parameter));
    else if (change->length > 0 && parameter.items)
        parameter.items = changed_items(shell, &parameter, change);
    put_parameter(out, &parameter, is_quoted);
}

static Text *output_of(Shell *shell, Text *script)
{
    g_auto(TextBuilder) captured = text_builder_new();
    TextBuilder *outer = shell->output;
    const uint32_t line = shell->line;
    GHashTable *variables = shell_fork(shell);
    shell->output = &captured;
    shell->status = shell->run(shell, script);
    shell->output = outer;
    shell->flow = FLOW_ON;
    shell->line = line;
    shell_rejoin(shell, variables);
    Text *text = text_finish(shell, &captured);
    const char *end = text->bytes + text->length;
    while (end > text->bytes && end[-1] == '\n')
        end--;
    return text_part(shell, text, text->bytes, end);
}

/* Of what starts with $ or ` at `at`. Returns its end. */
static const char *put_substitution(Output *out, Text *word, const char *at, bool is_quoted)
{
    Shell *shell = out->shell;
    const char *end = *at == '`' || at[1] != '\'' ? shell_skip(at) : NULL;
    if (end && end > at + 1) {
        Text *inside = text_part(shell, word, at + (*at == '$' ? 2 : 1), end - 1);
        if (*at == '$' && at[1] == '{')
            put_braced(out, inside, is_quoted);
        else if (*at == '$' && (at[1] == '[' || (at[2] == '(' && end[-2] == ')')))
            put_text(out, shell_calculate_text(shell, shell_expand(shell, inside, EXPAND_WHOLE)),
                     is_quoted);
        else
            put_text(out, output_of(shell, inside), is_quoted);
        return end;
    }
    if (!end && at[1] != '\'')
        shell_fail(shell, shell->line,
                   "cannot read the script; expected the substitution here to be closed");
    end = at + 1 + (g_ascii_isdigit(at[1]) ? 1 : parameter_length(at + 1));
    if (end == at + 1) {
        put_byte(out, *at, shell->line, is_quoted);
    } else {
        Parameter parameter = look_up(shell, text_part(shell, word, at + 1, end)->bytes, NULL);
        put_parameter(out, &parameter, is_quoted);
    }
    return end;
}

/* Of the quotation at `at`, which may start with $. Returns its end. */
static const char *put_quotation(Output *out, Text *word, const char *at)
{
    const char *end = shell_skip(at);
    end = end ? end : word->bytes + word->length;
    Text *inside = text_part(out->shell, word, at + 1 + (*at == '$'), end - 1);
    if (*at == '"') {
        /* An empty array gives no field at all. */
        out->has_field |= !strchr(inside->bytes, '@');
        put_word(out, inside, true);
    } else if (*at == '$' && !g_str_has_suffix(inside->bytes, "\\")) {
        g_autofree char *plain = g_strcompress(inside->bytes);
        put_text(out, text_of(out->shell, plain), true);
    } else {
        put_text(out, inside, true);
    }
    return end;
}

static void put_word(Output *out, Text *word, bool is_quoted)
{
    Shell *shell = out->shell;
    if (!shell_spend(shell, word->length) || !shell_descend(shell))
        return;
    bool is_document = out->kind == EXPAND_DOCUMENT;
    for (const char *at = word->bytes; *at && !shell->error;) {
        const uint32_t line = shell->line = word->lines[at - word->bytes];
        if (*at == '\\' && at[1] &&
            (!is_quoted || strchr(is_document ? "$`\\\n" : "$`\\\n\"", at[1]))) {
            if (at[1] != '\n')
                put_byte(out, at[1], line, true);
            at += 2;
        } else if ((*at == '"' && !is_document) || (!is_quoted && at[*at == '$'] == '\'')) {
            at = put_quotation(out, word, at);
        } else if (*at == '$' || *at == '`') {
            at = put_substitution(out, word, at, is_quoted);
        } else {
            put_byte(out, *at++, line, is_quoted);
        }
    }
    shell->depth--;
}

Text *shell_expand(Shell *shell, Text *word, Expansion kind)
{
    Output out = {shell, kind, .field = text_builder_new()};
    put_word(&out, word, kind == EXPAND_DOCUMENT);
    Text *text = text_finish(shell, &out.field);
    text_builder_clear(&out.field);
    return text;
}
// NOLINTEND(misc-no-recursion)

void shell_expand_fields(Shell *shell, Text *word, GPtrArray *fields)
{
    Output out = {shell, EXPAND_FIELDS, fields, text_builder_new()};
    put_word(&out, word, false);
    end_field(&out);
    text_builder_clear(&out.field);
}
