#include "gui/record/json-fields.h"

JsonObject *bc_json_fields_parse(const char *text)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    JsonNode *root =
        json_parser_load_from_data(parser, text, -1, NULL) ? json_parser_get_root(parser) : NULL;
    return root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_dup_object(root) : NULL;
}

static JsonNode *member_of(JsonObject *object, const char *name, GType type)
{
    JsonNode *node = json_object_get_member(object, name);
    return node && json_node_get_value_type(node) == type ? node : NULL;
}

const char *bc_json_fields_text(JsonObject *object, const char *name)
{
    JsonNode *node = member_of(object, name, G_TYPE_STRING);
    return node ? json_node_get_string(node) : NULL;
}

int64_t bc_json_fields_integer(JsonObject *object, const char *name)
{
    JsonNode *node = member_of(object, name, G_TYPE_INT64);
    return node ? json_node_get_int(node) : 0;
}

bool bc_json_fields_boolean(JsonObject *object, const char *name)
{
    JsonNode *node = member_of(object, name, G_TYPE_BOOLEAN);
    return node && json_node_get_boolean(node);
}

GPtrArray *bc_json_fields_objects(JsonObject *object, const char *name)
{
    GPtrArray *objects = g_ptr_array_new();
    JsonNode *node = member_of(object, name, JSON_TYPE_ARRAY);
    for (guint i = 0; node && i < json_array_get_length(json_node_get_array(node)); i++) {
        JsonNode *element = json_array_get_element(json_node_get_array(node), i);
        if (JSON_NODE_HOLDS_OBJECT(element))
            g_ptr_array_add(objects, json_node_get_object(element));
    }
    return objects;
}
