/* Notes for flags and cluster keys that did nothing. A new one takes a row of `rules`. */
#pragma once

#include "base/ini.h"
#include "command/command.h"
#include "job/lacks.h"

/* For what was typed, and what the cluster's file says of the network. */
void idle_flags_note(const Invocation *invocation, Lacks lacks);

/* For settings that came another way, by the names of their flags; a cluster's key is set.KEY. */
void idle_flags_note_settings(const Ini *settings, Lacks lacks, Notes *notes);

/* For a command that passes every key of the cluster on. */
void idle_flags_note_but_keys(const Invocation *invocation, Lacks lacks);
