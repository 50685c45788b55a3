/* Members of a JSON object that another program wrote, which may be absent or of any type. */
#pragma once

#include "base/json_stream.h"

/* NULL unless it is of that type. `object` may be NULL. */
json_object *json_member(json_object *object, const char *key, json_type type);

/* "" unless it is a string. */
const char *json_member_text(json_object *object, const char *key);

/* These leave `value` alone on failure. A number may stand inside a string. */
bool json_member_whole(json_object *object, const char *key, uint64_t max, uint64_t *value);
bool json_member_real(json_object *object, const char *key, double *value);
