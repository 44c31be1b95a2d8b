#include "target/container/json-walk.h"

#include <glib.h>
#include <string.h>

static const char *skip_space(const char *text)
{
    return text ? text + strspn(text, " \t\r\n") : NULL;
}

/* What follows `mark`, if that comes next. */
static const char *skip_mark(const char *text, char mark)
{
    text = skip_space(text);
    return text && *text == mark ? skip_space(text + 1) : NULL;
}

static const char *skip_string(const char *text)
{
    if (!text || *text != '"')
        return NULL;
    for (text++; *text && *text != '"'; text++)
        text += *text == '\\' && text[1];
    return *text ? text + 1 : NULL;
}

/* Stops at the comma or bracket that ends it. */
static const char *skip_value(const char *text)
{
    for (size_t depth = 0; text && *text;) {
        if (!depth && strchr(",]}", *text))
            return text;
        if (*text == '[' || *text == '{')
            depth++;
        else if (*text == ']' || *text == '}')
            depth--;
        text = *text == '"' ? skip_string(text) : text + 1;
    }
    return NULL;
}

const char *bc_json_walk_next(const char *element)
{
    return skip_mark(skip_value(element), ',');
}

const char *bc_json_walk_first(const char *array)
{
    const char *first = skip_mark(array, '[');
    return first && *first != ']' ? first : NULL;
}

const char *bc_json_walk_member(const char *object, const char *key)
{
    for (const char *member = skip_mark(object, '{'); member; member = bc_json_walk_next(member)) {
        g_autofree char *name = bc_json_walk_text(member);
        if (g_strcmp0(name, key) == 0)
            return skip_mark(skip_string(member), ':');
    }
    return NULL;
}

char *bc_json_walk_text(const char *string)
{
    const char *end = skip_string(string);
    if (!end || memchr(string, '\\', end - string))
        return NULL;
    return g_strndup(string + 1, end - string - 2);
}
