#include "command/outputs.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/surroundings.h"

static bool names_file(const char *text, const struct stat *file)
{
    /* Such a name means the preset or the text, even where a file has it too. */
    if (surroundings_held_file(text) || embedded_find_preset("models", text) ||
        embedded_find_preset("clusters", text))
        return false;
    struct stat status;
    int result = g_str_equal(text, "-") ? fstat(STDIN_FILENO, &status) : stat(text, &status);
    return result == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

/* By its help, so that a new flag for a file cannot be forgotten here. */
static bool is_input(const Command *command, const Field *field)
{
    for (const Output *output = command->outputs; output && output->flag; output++)
        if (g_str_equal(field->name, output->flag) || g_strcmp0(field->name, output->updates) == 0)
            return false;
    return field->value_name &&
           (strstr(field->value_name, "FILE") || g_str_equal(field->value_name, "LOG"));
}

/* Files that are read by way of another, or of a folder, are kept safe by their kind. */
static const char *input_that_is(const Invocation *invocation, const struct stat *file)
{
    for (char **argument = invocation->arguments; *argument; argument++)
        if (names_file(*argument, file))
            return *argument;
    for (guint i = 0; i < invocation->typed->len; i++) {
        const TypedFlag *flag = &g_array_index(invocation->typed, TypedFlag, i);
        if (is_input(invocation->command, flag->field) && names_file(flag->text, file))
            return flag->text;
    }
    return NULL;
}

bool outputs_check_path(const Invocation *invocation, const char *path, FileKind kind,
                        GError **error)
{
    struct stat earlier;
    if (stat(path, &earlier) != 0 || !S_ISREG(earlier.st_mode))
        return true;
    const char *input = input_that_is(invocation, &earlier);
    if (input)
        return fail(error, ERROR_WRITE,
                    "%s: the output would replace the input %s; expected another name", path,
                    input);
    /* The superuser may write to any file, but a mode without w still says "keep this". */
    if (access(path, W_OK) != 0 || !(earlier.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return fail(error, ERROR_WRITE,
                    "%s: the file is read-only, so it is not replaced; expected another name",
                    path);
    return earlier.st_size == 0 || file_is_of_kind(path, kind) ||
           fail(error, ERROR_WRITE,
                "%s: the file is not %s, so it is not replaced; expected another name, or the "
                "file to be removed first",
                path, file_kind_name(kind));
}

static bool check_output(const Invocation *invocation, const Output *output, const char *path,
                         GError **error)
{
    if (!output->files)
        return g_str_equal(path, "-") || outputs_check_path(invocation, path, output->kind, error);
    for (const OutFile *file = output->files; file->name; file++) {
        g_autofree char *inner = g_build_filename(path, file->name, NULL);
        if (!outputs_check_path(invocation, inner, file->kind, error))
            return false;
    }
    return out_folder_check(path, error);
}

bool outputs_check(const Invocation *invocation, GError **error)
{
    for (const Output *output = invocation->command->outputs; output && output->flag; output++) {
        const char *path = g_hash_table_lookup(invocation->given, output->flag);
        if (path && !check_output(invocation, output, path, error))
            return false;
    }
    return true;
}
