#include <string.h>

#include "base/json_text.h"
#include "support/expect.h"
#include "support/program.h"

typedef struct {
    TextReader *reader;
    JsonStream *stream;
} Input;

static void input_clear(Input *input)
{
    json_stream_free(input->stream);
    text_reader_free(input->reader);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

static Input input_of(const char *text)
{
    TextReader *reader = text_reader_new("f", text, strlen(text));
    return (Input){reader, json_stream_new(reader)};
}

static void expect_taken(const char *text, const char *plain)
{
    g_auto(Input) input = input_of(text);
    g_autoptr(json_object) taken = json_stream_take(input.stream);
    g_autoptr(json_object) expected = json_tokener_parse(plain);
    g_autoptr(GError) error = NULL;
    json_stream_finish(input.stream, &error);
    expect_no_error(error);
    expect(expected != NULL);
    expect_text(json_object_to_json_string(taken), json_object_to_json_string(expected));
}

static void expect_fault(const char *text, const char *message, bool is_cut_off)
{
    g_auto(Input) input = input_of(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) taken = json_stream_take(input.stream);
    expect(taken == NULL || strstr(message, "end of the file"));
    expect(!json_stream_finish(input.stream, &error));
    expect_contains(error->message, message);
    expect_equal(json_stream_is_cut_off(input.stream), is_cut_off);
}

static const char sample[] = "{\"a\": [1, -2.5e3, true, false, null, [], {}], \"b\\u00e9\": "
                             "\"\\ud83d\\ude00 \\\"\\\\\\/\\n\", \"c\": 18446744073709551615}";

Test(json_stream, agrees_with_json_c_wherever_a_block_ends)
{
    enum { BLOCK_BYTES = 32768 };
    for (size_t before = 0; before < sizeof sample; before++) {
        g_autofree char *text = g_strdup_printf("%*s%s", (int)(BLOCK_BYTES - before), "", sample);
        expect_taken(text, sample);
    }
}

Test(json_stream, lets_through_what_programs_and_people_write)
{
    expect_taken(
        "```json\n# a\n{\"a\": [inf, -nan, NaN, 1,], // b\n /* c */ \"d\": \"C:\\x\t\",}\n```",
        "{\"a\": [null, null, null, 1], \"d\": \"C:\\\\x\\t\"}");
    expect_taken("[\"\\u0000\\ud800x\\udc00\"]", "[\"\\ufffd\\ufffdx\\ufffd\"]");
    expect_taken("{'a': [True, FALSE, Null, 'b\"', 2.5e, 007]}",
                 "{\"a\": [true, false, null, \"b\\\"\", 2.5, 7]}");
}

static JsonText *document_of(const char *text, size_t most_bytes, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("f", text, strlen(text));
    return json_text_read_up_to(reader, most_bytes, error);
}

Test(json_stream, a_document_keeps_infinity_and_the_lines_of_its_keys)
{
    g_autoptr(JsonText) document =
        document_of("{\"a\": \"b\",\n// \"b\": 1\n\"b\":\n[0.0, Infinity]}", 1 << 20, NULL);
    expect_text(json_text(document->root, "/b/1"), "Infinity");
    expect_equal(json_text_place(document, "b").line, 3);
}

Test(json_stream, a_document_is_one_whole_object_within_its_limit)
{
    g_autofree char *large = g_strdup_printf("{%*s}", 1 << 20, "");
    const char *const cases[][2] = {
        {"[1]", "f:1: cannot read the JSON at '[1]'; expected an object"},
        {"{\"a\":\n1", "f:2: the JSON is cut off"},
        {"{}\n{}", "f:2: cannot read the JSON at '{}'; expected the end of the file"},
        {large, "f:1: the file is too large; the limit is 1 MiB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        expect(!document_of(cases[i][0], 1 << 20, &error));
        expect_contains(error->message, cases[i][1]);
    }
}

Test(json_stream, skips_what_is_not_asked_for)
{
    g_auto(Input) input =
        input_of("{\"a\": {\"x\": [\"]}\\\"\"]},\n\"b\": [1.50, [2], \"3\"]}\n{}");
    JsonStream *stream = input.stream;
    expect(!json_stream_enter(stream, json_type_array));
    expect(json_stream_enter(stream, json_type_object));
    expect_text(json_stream_next_member(stream), "a");
    expect(json_stream_text(stream) == NULL);
    expect_text(json_stream_next_member(stream), "b");
    expect_equal(json_stream_place(stream).line, 2);
    expect(json_stream_enter(stream, json_type_array) && json_stream_next_item(stream));
    expect_text(json_stream_text(stream), "1.50");
    expect(json_stream_next_item(stream));
    expect(json_stream_next_item(stream));
    expect_text(json_stream_text(stream), "3");
    expect(!json_stream_next_item(stream) && !json_stream_next_member(stream));
    expect(json_stream_next_document(stream));
    expect(json_stream_finish(stream, NULL));
}

Test(json_stream, says_where_the_fault_is)
{
    expect_fault("[1,\n2\n3]", "f:3: cannot read the JSON at '3]'; expected a comma or ]", false);
    expect_fault("{a: 1}", "f:1: cannot read the JSON at 'a: 1}'; expected a key in", false);
    expect_fault("{\"a\" 1}", "expected a colon", false);
    expect_fault("[1}", "expected a comma or ]", false);
    expect_fault("[,]", "expected a value", false);
    expect_fault("[1.2.3]", "at '1.2.3'; expected a value", false);
    expect_fault("{}\nmore", "f:2: cannot read the JSON at 'more'; expected the end of the file",
                 false);
    g_autofree char *lines = g_strnfill(100000, '\n');
    g_autofree char *late = g_strconcat("[", lines, "?", NULL);
    expect_fault(late, "f:100001: ", false);
}

Test(json_stream, limits_depth_and_what_is_taken)
{
    g_autofree char *opening = g_strnfill(LIMIT_JSON_DEPTH, '[');
    g_autofree char *deeper = g_strconcat(opening, "[", NULL);
    expect_fault(opening, "cut off", true);
    expect_fault(deeper, "nested too deeply; the limit is 64 levels", false);
    g_autofree char *letters = g_strnfill(LIMIT_JSON_VALUE_BYTES + 1, 'x');
    g_autofree char *string = g_strconcat("[\"", letters, "\"]", NULL);
    expect_fault(string, "too long; the limit is 4 MiB", false);
    g_auto(Input) input = input_of(string);
    expect(json_stream_finish(input.stream, NULL));
}

Test(json_stream, knows_every_cut)
{
    for (size_t length = 0; length < strlen(sample); length++) {
        g_autofree char *start = g_strndup(sample, length);
        expect_fault(start, "f:1: the JSON is cut off", true);
    }
}

Test(json_stream, gives_what_came_before_a_cut_in_gzip)
{
    g_free(shell_output("(echo [; seq -f %%g, 0 99999) | gzip >f && truncate -s 100000 f"));
    TextReader *reader = text_reader_open("f", NULL, NULL);
    g_auto(Input) input = {reader, json_stream_new(reader)};
    expect(json_stream_enter(input.stream, json_type_array));
    int count = 0;
    for (const char *text = NULL;
         json_stream_next_item(input.stream) && (text = json_stream_text(input.stream));)
        expect_equal(g_ascii_strtoll(text, NULL, 10), count++);
    expect(count > 30000 && json_stream_is_cut_off(input.stream));
}
