/* Models by their names on the Hugging Face Hub, such as Qwen/Qwen3-8B. Nothing is downloaded. */
#pragma once

#include <stdbool.h>

/* Whether it has the form OWNER/MODEL, and no such file or folder exists. */
bool hub_is_named(const char *name_or_path);

/* Its config.json in the local cache, or NULL. The caller frees it. */
char *hub_cached_config(const char *name);

/* The preset of that model, or NULL. The caller frees it. */
char *hub_preset(const char *name);

/* Likewise for a name without its owner. */
char *hub_preset_of_stem(const char *name);

/* Likewise for a file that is named after its model, as Qwen3-8B.json is. */
char *hub_preset_of_file(const char *file_name);
