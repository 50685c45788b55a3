/* Files that the build compiles into the program, so that it runs anywhere. */
#pragma once

#include "base/text_reader.h"

typedef struct {
    const char *path; /* from the project's root: configs/gpus/h100.ini */
    const char *text;
} EmbeddedFile;

/* Written by tools/embed.c. Ends in a row with no path. */
extern const EmbeddedFile embedded_files[];

/* The file at `path`, which must be there. */
const EmbeddedFile *embedded_file(const char *path);

TextReader *embedded_open(const EmbeddedFile *file);

/* The preset of that name in configs/FOLDER/, or NULL. Names match as names_match() has it. */
const EmbeddedFile *embedded_find_preset(const char *folder, const char *name);

/* The names of the presets in configs/FOLDER/. The caller frees them with g_strfreev(). */
GStrv embedded_preset_names(const char *folder);
