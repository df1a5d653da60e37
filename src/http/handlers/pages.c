/* Routes for the files that are built in: the dashboard and the OpenAPI document. */
#include "http/assets.h"
#include "http/handlers/handlers.h"

static const char *type_of(const char *name)
{
    static const Parameter types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".json", "application/json"},
    };
    const char *extension = strrchr(name, '.');

    for (size_t i = 0; extension != NULL && i < COUNT_OF(types); i++) {
        if (strcmp(extension, types[i].name) == 0) {
            return types[i].value;
        }
    }
    return "application/octet-stream";
}

static Status send_asset(Call *call, const char *name, Error *error)
{
    for (const Asset *asset = assets; asset->name != NULL; asset++) {
        if (strcmp(asset->name, name) == 0) {
            call->type = type_of(name);
            buffer_add(&call->body, asset->content);
            return STATUS_OK;
        }
    }
    return REFUSE(call, NOT_FOUND, error, "there is no such file");
}

Status pages_index(Call *call, Error *error)
{
    return send_asset(call, "index.html", error);
}

Status pages_asset(Call *call, Error *error)
{
    return send_asset(call, parameter_text(&call->parameters, "name"), error);
}

Status pages_openapi(Call *call, Error *error)
{
    return send_asset(call, "openapi.json", error);
}
