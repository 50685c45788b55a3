#include "launch/launchers.h"

#define ADDRESS(id, name) &name##_launcher,
const Launcher *const launchers[LAUNCHER_COUNT] = {LAUNCHERS(ADDRESS)};

#define NAME(id, name) #name,
const char *const launcher_names[LAUNCHER_COUNT + 1] = {LAUNCHERS(NAME) NULL};

WrittenJob launcher_write(const Launcher *launcher, const JobPlan *plan)
{
    const char *objection = launcher->objection(plan);
    if (objection)
        return (WrittenJob){.objection = g_strdup(objection)};
    return (WrittenJob){launcher->write(plan),
                        g_strdup(launcher->environment ? launcher->environment(plan) : NULL)};
}
