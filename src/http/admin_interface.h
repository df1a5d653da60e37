/* Connects the operator's actions (admin/) to an HTTP call, which is their context. */
#ifndef PAIL_HTTP_ADMIN_INTERFACE_H
#define PAIL_HTTP_ADMIN_INTERFACE_H

#include "admin/admin.h"

extern const AdminInterface http_admin_interface;

#endif
