/* What the files of one Hugging Face job have in common, since several may state the same thing. */
#pragma once

#include "launch/translation.h"

/* The first of "a|b|c" that has a value, borrowed from the settings; "" where none has. All of them
 * count as read. */
const char *spelling_of(const Settings *settings, const char *spellings);

/* Whether it has a value, and that is not false, no, none or 0. */
bool given_on(Translation *from, const char *key);

/* Also where the value is unknown. */
bool is_stated(const Translation *from, const char *name);
bool is_stated_as(const Translation *from, const char *name, const char *text);

/* States it, unless an earlier file has. */
void state_default(Translation *from, const char *name, const char *text);

/* NULL leaves it to the other files. While none gives one, fp32 is named as not modelled. */
void state_mixed_precision(Translation *from, const char *precision);

/* Adds an item to a list such as `offload`, or takes it out. */
void state_item(Translation *from, const char *name, const char *item, bool is_listed);

/* Transformers' and DeepSpeed's plans for TP do not split the sequence. */
void state_tensor_parallel(Translation *from, const char *key);

/* Adds a key's value to `paths`, if it has one. */
void add_path_of(const Settings *settings, const char *spellings, GPtrArray *paths);

/* As LaunchFormat's `merge`: a command's flags override a file's keys, whichever comes first. */
void merge_under_flags(Settings *first, const Settings *second);

/* Whether a script's command runs a program or a module with `word` in its name. */
bool command_runs(const Settings *settings, const char *word);

/* The YAML that a command names, as an argument or by --config; NULL for none. The caller frees it.
 */
char *command_yaml(const Settings *settings);

/* Whether its verb is `train`, or it runs a module. */
bool command_trains(const Settings *settings);

/* Takes a name that an earlier file has put in `not_modelled` out again. Says whether it was. */
bool state_modelled(Translation *from, const char *name);
