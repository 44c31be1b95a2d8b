/* Picks values out of JSON text without building a tree. GLib's core has no JSON reader.
 *
 * A value is a pointer to its first character. Every function takes NULL, and returns NULL where
 * the text is cut short or the value is of another type, so calls can be nested. */
#pragma once

const char *bc_json_walk_member(const char *object, const char *key);

const char *bc_json_walk_first(const char *array);
const char *bc_json_walk_next(const char *element);

/* A string's text, to be freed. One with an escape gives NULL too: no name of a container has any.
 */
char *bc_json_walk_text(const char *string);
