#include "base/pickle.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/bounds.h"

enum { CHUNK_BYTES = 65536, OP_STOP = 0x2e, MEMO_ENTRY_BYTES = 32 };

struct Pickle {
    PickleValues values;
    json_object *root;
};

typedef struct {
    Place place;
    GByteArray *bytes;
    size_t at;
    size_t opcode_at;
    PickleValues *values;
    GPtrArray *stack; /* this and the memo borrow their values */
    GArray *marks;    /* of guint: heights of the stack */
    GHashTable *memo;
    GError **error;
} Machine;

static bool refuse(const Machine *machine, const char *problem)
{
    return fail_at(machine->error, machine->place,
                   "the pickle %s at byte %zu; expected a whole pickle of plain data", problem,
                   machine->opcode_at);
}

static bool exceed(const Machine *machine, const char *what, uint64_t limit)
{
    return fail_at(machine->error, machine->place, "the pickle has too %s; the limit is %" PRIu64,
                   what, limit);
}

/* NULL past the end. */
static const guint8 *take_bytes(Machine *machine, uint64_t count)
{
    if (count > machine->bytes->len - machine->at) {
        refuse(machine, "is cut off");
        return NULL;
    }
    machine->at += count;
    return machine->bytes->data + machine->at - count;
}

static uint64_t little_endian(const guint8 *bytes, size_t count)
{
    uint64_t value = 0;
    while (count-- > 0)
        value = value << 8 | bytes[count];
    return value;
}

static bool push(Machine *machine, json_object *value)
{
    g_ptr_array_add(machine->stack, value);
    return true;
}

static bool push_new(Machine *machine, json_object *value)
{
    return push(machine, pickle_values_keep(machine->values, value));
}

static guint last_mark(const Machine *machine)
{
    const GArray *marks = machine->marks;
    return marks->len > 0 ? g_array_index(marks, guint, marks->len - 1) : 0;
}

#define TO_MARK UINT64_MAX

/* Where the top `count` values start, or those above the last mark, which goes. `below` more must
 * lie under them. */
static bool find_operands(Machine *machine, uint64_t count, guint below, guint *first)
{
    if (count == TO_MARK && machine->marks->len > 0) {
        count = machine->stack->len - last_mark(machine);
        g_array_set_size(machine->marks, machine->marks->len - 1);
    }
    if (count == TO_MARK || count + below > machine->stack->len - last_mark(machine))
        return refuse(machine, "lacks a value or a mark");
    *first = machine->stack->len - (guint)count;
    return true;
}

static bool do_nothing(G_GNUC_UNUSED Machine *machine, G_GNUC_UNUSED uint64_t argument)
{
    return true;
}

static bool do_mark(Machine *machine, G_GNUC_UNUSED uint64_t argument)
{
    g_array_append_vals(machine->marks, &machine->stack->len, 1);
    return true;
}

static bool do_none(Machine *machine, G_GNUC_UNUSED uint64_t argument)
{
    return push(machine, NULL);
}

static bool do_truth(Machine *machine, uint64_t value)
{
    return push_new(machine, json_object_new_boolean(value != 0));
}

static bool do_integer(Machine *machine, uint64_t bits)
{
    return push_new(machine, json_object_new_int64((int32_t)(uint32_t)bits));
}

static bool do_long(Machine *machine, uint64_t count)
{
    const guint8 *bytes = take_bytes(machine, count);
    if (!bytes)
        return false;
    uint64_t bits = little_endian(bytes, MIN(count, sizeof bits));
    if (count == sizeof bits + 1 && bytes[sizeof bits] == 0)
        return push_new(machine, json_object_new_uint64(bits));
    if (count > sizeof bits)
        return refuse(machine, "has a number of over 64 bits");
    if (count > 0 && count < sizeof bits && bytes[count - 1] >= 0x80)
        bits |= UINT64_MAX << 8 * count;
    return push_new(machine, json_object_new_int64((int64_t)bits));
}

static bool do_real(Machine *machine, uint64_t swapped)
{
    uint64_t bits = GUINT64_SWAP_LE_BE(swapped);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? push_new(machine, json_object_new_double(value)) : push(machine, NULL);
}

static bool do_text(Machine *machine, uint64_t count)
{
    const guint8 *bytes = take_bytes(machine, count);
    if (!bytes)
        return false;
    g_autofree char *text = g_utf8_make_valid((const char *)bytes, (gssize)count);
    if (strlen(text) > LIMIT_JSON_VALUE_BYTES)
        return exceed(machine, "many bytes in a text", LIMIT_JSON_VALUE_BYTES);
    return push_new(machine, json_object_new_string(text));
}

static bool do_dictionary(Machine *machine, G_GNUC_UNUSED uint64_t argument)
{
    return push_new(machine, json_object_new_object());
}

static void move_items(Machine *machine, guint first, json_object *list)
{
    for (guint i = first; i < machine->stack->len; i++)
        pickle_values_append(machine->values, list, machine->stack->pdata[i]);
    g_ptr_array_set_size(machine->stack, (gint)first);
}

static bool do_list(Machine *machine, uint64_t count)
{
    guint first = 0;
    if (!find_operands(machine, count, 0, &first))
        return false;
    json_object *list = json_object_new_array_ext(1);
    move_items(machine, first, list);
    return push_new(machine, list);
}

static bool do_append(Machine *machine, uint64_t count)
{
    guint first = 0;
    if (!find_operands(machine, count, 1, &first))
        return false;
    if (!json_object_is_type(machine->stack->pdata[first - 1], json_type_array))
        return refuse(machine, "adds items to what is no list");
    move_items(machine, first, machine->stack->pdata[first - 1]);
    return true;
}

static bool do_set(Machine *machine, uint64_t count)
{
    guint first = 0;
    if (!find_operands(machine, count, 1, &first))
        return false;
    GPtrArray *stack = machine->stack;
    if (!json_object_is_type(stack->pdata[first - 1], json_type_object) || (stack->len - first) % 2)
        return refuse(machine, "lacks a dictionary or a key's value");
    for (guint i = first; i < stack->len; i += 2) {
        json_object *key = stack->pdata[i];
        if (!json_object_is_type(key, json_type_string) && !json_object_is_type(key, json_type_int))
            return refuse(machine, "has a key that is no text or whole number");
        if (json_object_get_string_len(key) > (int)LIMIT_WORD_BYTES)
            return exceed(machine, "many bytes in a key", LIMIT_WORD_BYTES);
        pickle_values_set(machine->values, stack->pdata[first - 1], json_object_get_string(key),
                          stack->pdata[i + 1]);
    }
    g_ptr_array_set_size(stack, (gint)first);
    return true;
}

static bool do_pop(Machine *machine, uint64_t count)
{
    guint first = 0;
    if (!find_operands(machine, count, 0, &first))
        return false;
    g_ptr_array_set_size(machine->stack, (gint)first);
    return true;
}

static bool do_put(Machine *machine, uint64_t index)
{
    guint top = 0;
    if (!find_operands(machine, 1, 0, &top))
        return false;
    machine->values->held_bytes += MEMO_ENTRY_BYTES;
    g_hash_table_insert(machine->memo, GUINT_TO_POINTER(index), machine->stack->pdata[top]);
    return true;
}

static bool do_memoize(Machine *machine, G_GNUC_UNUSED uint64_t argument)
{
    return do_put(machine, g_hash_table_size(machine->memo));
}

static bool do_get(Machine *machine, uint64_t index)
{
    void *value = NULL;
    return g_hash_table_lookup_extended(machine->memo, GUINT_TO_POINTER(index), NULL, &value)
               ? push(machine, value)
               : refuse(machine, "recalls a value that it never stored");
}

typedef struct {
    const char *name;                                 /* Python's; only of those that are refused */
    bool (*act)(Machine *machine, uint64_t argument); /* NULL for those */
    uint8_t argument_bytes;
    uint64_t argument; /* where none follows the opcode */
} Opcode;

/* clang-format off */
static const Opcode opcodes[256] = {
    [0x80] = {NULL, do_nothing, 1},   [0x95] = {NULL, do_nothing, 8},   ['('] = {NULL, do_mark},
    ['N'] = {NULL, do_none},          [0x88] = {NULL, do_truth, 0, 1},  [0x89] = {NULL, do_truth},
    ['K'] = {NULL, do_integer, 1},    ['M'] = {NULL, do_integer, 2},    ['J'] = {NULL, do_integer, 4},
    [0x8a] = {NULL, do_long, 1},      ['G'] = {NULL, do_real, 8},       ['}'] = {NULL, do_dictionary},
    [0x8c] = {NULL, do_text, 1},      ['X'] = {NULL, do_text, 4},       [0x8d] = {NULL, do_text, 8},
    [']'] = {NULL, do_list},          [')'] = {NULL, do_list},          ['t'] = {NULL, do_list, 0, TO_MARK},
    [0x85] = {NULL, do_list, 0, 1},   [0x86] = {NULL, do_list, 0, 2},   [0x87] = {NULL, do_list, 0, 3},
    ['a'] = {NULL, do_append, 0, 1},  ['e'] = {NULL, do_append, 0, TO_MARK},
    ['s'] = {NULL, do_set, 0, 2},     ['u'] = {NULL, do_set, 0, TO_MARK},
    ['0'] = {NULL, do_pop, 0, 1},     ['1'] = {NULL, do_pop, 0, TO_MARK},
    ['q'] = {NULL, do_put, 1},        ['r'] = {NULL, do_put, 4},        [0x94] = {NULL, do_memoize},
    ['h'] = {NULL, do_get, 1},        ['j'] = {NULL, do_get, 4},

    ['c'] = {"GLOBAL"},    [0x93] = {"STACK_GLOBAL"}, ['R'] = {"REDUCE"},     ['b'] = {"BUILD"},
    ['i'] = {"INST"},      ['o'] = {"OBJ"},           [0x81] = {"NEWOBJ"},    [0x92] = {"NEWOBJ_EX"},
    ['P'] = {"PERSID"},    ['Q'] = {"BINPERSID"},     [0x82] = {"EXT1"},      [0x83] = {"EXT2"},
    [0x84] = {"EXT4"},     ['2'] = {"DUP"},           ['F'] = {"FLOAT"},      ['I'] = {"INT"},
    ['L'] = {"LONG"},      [0x8b] = {"LONG4"},        ['S'] = {"STRING"},     ['T'] = {"BINSTRING"},
    ['V'] = {"UNICODE"},   ['U'] = {"SHORT_BINSTRING"}, ['d'] = {"DICT"},     ['l'] = {"LIST"},
    ['g'] = {"GET"},       ['p'] = {"PUT"},           ['B'] = {"BINBYTES"},   ['C'] = {"SHORT_BINBYTES"},
    [0x8e] = {"BINBYTES8"}, [0x8f] = {"EMPTY_SET"},   [0x90] = {"ADDITEMS"},  [0x91] = {"FROZENSET"},
    [0x96] = {"BYTEARRAY8"}, [0x97] = {"NEXT_BUFFER"}, [0x98] = {"READONLY_BUFFER"},
};
/* clang-format on */

static bool step(Machine *machine, guint8 code)
{
    const Opcode *opcode = &opcodes[code];
    if (!opcode->act)
        return fail_at(machine->error, machine->place,
                       "the pickle has the opcode %s (0x%02x) at byte %zu, which stepsim refuses; "
                       "expected only dictionaries, lists, tuples, texts and numbers",
                       opcode->name ? opcode->name : "of no name", code, machine->opcode_at);
    const guint8 *bytes = take_bytes(machine, opcode->argument_bytes);
    if (!bytes ||
        !opcode->act(machine, opcode->argument + little_endian(bytes, opcode->argument_bytes)))
        return false;
    if (machine->stack->len + machine->marks->len > LIMIT_PICKLE_STACK)
        return exceed(machine, "many values on its stack", LIMIT_PICKLE_STACK);
    if (g_hash_table_size(machine->memo) > LIMIT_PICKLE_MEMO)
        return exceed(machine, "many values in its memo", LIMIT_PICKLE_MEMO);
    return machine->values->held_bytes <= LIMIT_PICKLE_BYTES ||
           exceed(machine, "many bytes of values", LIMIT_PICKLE_BYTES);
}

static bool load(Machine *machine, ByteSource *source)
{
    GByteArray *bytes = machine->bytes;
    for (gssize count = 1; count > 0;) {
        guint length = bytes->len;
        if (length > LIMIT_PICKLE_BYTES)
            return exceed(machine, "many bytes", LIMIT_PICKLE_BYTES);
        g_byte_array_set_size(bytes, length + CHUNK_BYTES);
        count = byte_source_read(source, bytes->data + length, CHUNK_BYTES, machine->error);
        if (count < 0)
            return false;
        g_byte_array_set_size(bytes, length + (guint)count);
    }
    return (bytes->len >= 2 && pickle_starts(bytes->data)) ||
           refuse(machine, "names no protocol from 2 to 5");
}

static bool run(Machine *machine)
{
    for (;;) {
        machine->opcode_at = machine->at;
        const guint8 *code = take_bytes(machine, 1);
        if (code && *code == OP_STOP)
            break;
        if (!code || !step(machine, *code))
            return false;
    }
    if (machine->stack->len != 1 || machine->marks->len > 0)
        return refuse(machine, "does not end with one value");
    if (machine->at < machine->bytes->len)
        return refuse(machine, "is followed by more data");
    PickleExtent extent = pickle_values_untie(machine->stack->pdata[0]);
    if (extent.depth > LIMIT_PICKLE_DEPTH)
        return exceed(machine, "many levels of nesting", LIMIT_PICKLE_DEPTH);
    return extent.bytes <= LIMIT_PICKLE_SPREAD_BYTES ||
           exceed(machine, "many bytes, with each use of a shared value counted",
                  LIMIT_PICKLE_SPREAD_BYTES);
}

Pickle *pickle_read(ByteSource *source, GError **error)
{
    g_autoptr(Pickle) pickle = g_new0(Pickle, 1);
    pickle->values.all = g_ptr_array_new();
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GHashTable) memo = g_hash_table_new(NULL, NULL);
    Machine machine = {
        {byte_source_name(source), 1}, bytes, 0, 0, &pickle->values, stack, marks, memo, error};
    if (!load(&machine, source) || !run(&machine))
        return NULL;
    pickle->root = stack->pdata[0];
    return g_steal_pointer(&pickle);
}

void pickle_free(Pickle *pickle)
{
    pickle_values_clear(&pickle->values);
    g_free(pickle);
}

json_object *pickle_value(const Pickle *pickle)
{
    return pickle->root;
}
