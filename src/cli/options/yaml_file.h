/* Loads the YAML, or JSON, that people write. Input made to be slow or huge once loaded is refused before that. */
#pragma once

#include "base/error.h"

#include <yaml.h>

/* The file's one document, which may be empty. With its aliases expanded it is finite, at most 32 levels deep and no
 * larger than `limit` bytes. On success call yaml_document_delete(). The error does not name the file. */
bool yaml_file_load(const char *path, size_t limit, yaml_document_t *document, struct error *err);

static inline size_t yaml_line(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

/* NULL if the node is no scalar. */
static inline const char *yaml_text(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}
