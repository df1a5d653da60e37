/* Passes a request to the database untouched, under the client's own login. All may yield. */
#ifndef PAIL_PROXY_RELAY_H
#define PAIL_PROXY_RELAY_H

#include "proxy/exchange.h"

/* Gives the reply, which may be an error. After a change of the schema it waits for agreement. */
Status relay_send(Exchange *exchange, Reply *reply, Error *error);

/* For tables that are not pail's. Nothing may have yielded since the atlas was taken. */
Status relay_answer(Exchange *exchange, Error *error);

/* Moves the caller to a link that has the keyspace in use. */
Status relay_use(Exchange *exchange, const Recipe *recipe, Error *error);

/* Fails with the database's own error if it would not take the statement. */
Status relay_check_statement(Exchange *exchange, const Recipe *recipe, Error *error);

#endif
