/* Writes a move's rows to archive objects, one bucket at a time. */
#ifndef PAIL_MOVE_PASS_ARCHIVE_COPY_H
#define PAIL_MOVE_PASS_ARCHIVE_COPY_H

#include "move/pass/move_page.h"

/*
 * Writes the next bucket that has rows to an object, and sets the page's `draft` to the object's
 * record. Not inside a request. May yield.
 */
Status archive_move_page(MovePage *page, int64_t folder_id, Error *error);

#endif
