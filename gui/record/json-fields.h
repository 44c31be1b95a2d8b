/* Reads bpfcollect's JSON. It may come from another machine, so nothing is taken on trust: a member
 * that is missing, null or of the wrong type is NULL, 0, false or empty. */
#pragma once

#include <json-glib/json-glib.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL unless the text is one object. */
JsonObject *bc_json_fields_parse(const char *text);

const char *bc_json_fields_text(JsonObject *object, const char *name);
int64_t bc_json_fields_integer(JsonObject *object, const char *name);
bool bc_json_fields_boolean(JsonObject *object, const char *name);

/* The objects in an array. They belong to `object`. */
GPtrArray *bc_json_fields_objects(JsonObject *object, const char *name);
