/* Who is calling, from which web page, and what they may see. Nothing here yields. */
#ifndef PAIL_HTTP_ACCESS_H
#define PAIL_HTTP_ACCESS_H

#include "http/call.h"

/* Refuses a web page elsewhere, unless the settings allow it. Anyone may link to a public page. */
Status access_check_page(Call *call, bool is_public, Error *error);

/* Sets the call's bearer, who must have the role. */
Status access_identify(Call *call, Role needed, Error *error);

/* By the table's full name. */
bool access_allows_table(const Bearer *bearer, const char *name);

/* The request's tenant, or the only one that its token has. NULL if there is none. */
Status access_tenant(Call *call, bool is_required, const Cell **tenant, Error *error);

/* For a token that is limited to a tenant, this must be that one. */
Status access_check_tenant(Call *call, const Cell *tenant, Error *error);

#endif
