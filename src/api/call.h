/* What the command line needs of a call, beyond the public header. */
#pragma once

#include "command/command.h"
#include "stepsim.h"

/* Those of the library. Ends in NULL. */
extern const Command *const library_commands[];

/* A call of any command, whose format is that of --format. */
StepsimCall *call_new_for(const Command *command);

Invocation *call_invocation(StepsimCall *call);

/* Ends the call with an error, which it takes, unless it already has one. Returns its status. */
StepsimStatus call_fail(StepsimCall *call, GError *error);

/* NULL with an error, where `commands` have none of that name. */
const Command *command_find(const Command *const *commands, const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepsimCall, stepsim_call_free)
