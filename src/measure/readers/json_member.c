#include "measure/readers/json_member.h"

#include "base/number.h"

json_object *json_member(json_object *object, const char *key, json_type type)
{
    json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, type) ? member : NULL;
}

const char *json_member_text(json_object *object, const char *key)
{
    json_object *member = json_member(object, key, json_type_string);
    return member ? json_object_get_string(member) : "";
}

/* NULL for a container, which would be written out in full. */
static const char *scalar_text(json_object *object, const char *key)
{
    json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, json_type_array) ||
                   json_object_is_type(member, json_type_object)
               ? NULL
               : json_object_get_string(member);
}

bool json_member_whole(json_object *object, const char *key, uint64_t max, uint64_t *value)
{
    const char *text = scalar_text(object, key);
    return text && number_parse_whole(text, max, value) == NUMBER_OK;
}

bool json_member_real(json_object *object, const char *key, double *value)
{
    const char *text = scalar_text(object, key);
    return text && number_parse_real(text, value, NULL) == NUMBER_OK;
}
