/*
 * INI files that may be compiled in, under configs/FOLDER/. `base = NAME` in one of them brings in
 * the keys of a preset from the same folder. `what` is the noun for errors: "cluster".
 */
#pragma once

#include "base/field.h"
#include "base/ini.h"

/* A preset alone. Where there is none of that name, the error points at `named_at`. */
Ini *preset_read(const char *folder, const char *what, const char *name, Place named_at,
                 GError **error);

/* The keys that `reader` holds, with those of their base. */
Ini *preset_parse(const char *folder, const char *what, TextReader *reader, unsigned version,
                  GError **error);

/* Whether the user means a preset, perhaps mistyped, rather than a file. */
bool preset_is_named(const char *folder, const char *name_or_path);

/* The preset of that name, or else the file at that path. */
Ini *preset_read_or_file(const char *folder, const char *what, const char *name_or_path,
                         unsigned version, GError **error);

/* The file's name without its folder and ending. The caller frees it. */
char *preset_name_of(const Ini *ini);

/* Whether a key is about the file itself, and so belongs to no table of fields. */
bool preset_is_own_key(const char *key);

/* Appends `key = value  # help` lines. Values equal to those of `inherited`, which may be NULL,
 * are written as comments. */
void preset_append_fields(GString *out, const Field *fields, const void *values,
                          const void *inherited);
