/*
 * Runs each request on a fiber of its own, and keeps finished requests so that their memory is
 * reused.
 */
#ifndef PAIL_PROXY_SERVER_REQUEST_RUNNER_H
#define PAIL_PROXY_SERVER_REQUEST_RUNNER_H

#include "proxy/request.h"

/* Copies the frame, and answers it on a fiber of its own. `size` is for client_end_request. */
Status request_start(Client *client, Frame frame, size_t *size, Error *error);

void requests_free_idle(Worker *worker);

#endif
