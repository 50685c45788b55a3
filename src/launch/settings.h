/* A framework's own keys and values, flat, whichever syntax they came in. */
#pragma once

#include "base/error.h"

typedef enum { SYNTAX_FLAGS, SYNTAX_YAML, SYNTAX_JSON, SYNTAX_TOML, SYNTAX_LOG } Syntax;

typedef struct {
    /* A nested key's path has dots: model.optim.name. A list's maps and lists are numbered from 0.
     * A flag is named without its dashes, and with underscores. */
    char *key;
    /* A list of plain values has commas between them, and a switch that is given is "true". NULL
     * for null, and where `is_unknown`. */
    char *text;
    Place place;     /* its source is interned */
    bool is_unknown; /* it depends on what the file does not hold, such as a script's $1 */
    bool was_read;   /* by a translation */
    /* Where another framework's key was renamed to this one: that key, borrowed. For messages. */
    const char *renamed_from;
} Setting;

typedef struct {
    const char *source; /* interned */
    Syntax syntax;
    GPtrArray *all;     /* of Setting *, in order */
    GHashTable *by_key; /* the same */
} Settings;

Settings *settings_new(const char *source, Syntax syntax);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Adds a setting, or replaces the value of that key. Returns it. */
Setting *settings_put(Settings *settings, const char *key, const char *text, uint64_t line);

/* The same, with the value and the place of another. */
Setting *settings_put_copy(Settings *settings, const char *key, const Setting *other);
void settings_put_all(Settings *settings, const Settings *others);

/* NULL where the key is absent. */
Setting *settings_find(const Settings *settings, const char *key);

/* Whether it has that key, or any key under it. */
bool settings_have(const Settings *settings, const char *path);

/* Likewise, for any of several paths between bars. */
bool settings_have_any(const Settings *settings, const char *paths);

/* Whether it matches one of the patterns, which may hold * and end in NULL. */
bool key_matches_any(const char *const *patterns, const char *key);

/* Fails once there are more than LIMIT_LAUNCH_KEYS. A reader calls it as it goes. */
bool settings_check_size(const Settings *settings, uint64_t line, GError **error);
