/* The copy of a move into an archive. Its pages are whole buckets. */
#ifndef PAIL_MOVE_PASS_ARCHIVE_COPY_H
#define PAIL_MOVE_PASS_ARCHIVE_COPY_H

#include "move/pass/move_page.h"

/* Stores the next bucket that has rows as an object, and gives the page its draft. No request. May
 * yield. */
Status archive_move_page(MovePage *move_page, int64_t folder_id, Error *error);

#endif
