/* Lists moves with their progress, and steers one: pause, resume, roll back, and so on. */
#ifndef PAIL_ADMIN_MOVES_H
#define PAIL_ADMIN_MOVES_H

#include "admin/move_request.h"
#include "move/record/move_progress.h"

/* The moves of the table, or of all tables for NULL, the oldest first. Ended ones are included. */
Status admin_list_moves(Admin *admin, const Table *table, Moves *moves, Error *error);

Status admin_read_move(Admin *admin, int64_t id, Move *move, Error *error);
Status admin_read_progress(Admin *admin, const Move *move, MoveProgress *progress, Error *error);

typedef enum MoveStep {
    STEP_PAUSE,
    STEP_RESUME,
    STEP_CLOSE,
    STEP_ROLLBACK,
    STEP_RECLAIM,
    STEP_MEND,
    STEP_NONE,
} MoveStep;

/* By MoveStep. That of STEP_NONE is NULL. */
extern const char *const move_step_names[];

typedef struct SteerRequest {
    int64_t id;
    MoveStep step;
    bool destination_wins; /* close or reclaim without comparing the origin again */
    MoveOptions options;   /* only the rate and `runs` count */
} SteerRequest;

/*
 * Sets the move's rate, if one is given, and takes the step. Gives the move as it then is. Pause
 * and resume never run the move. If another step is run, it fails unless it had its effect.
 */
Status admin_steer_move(Admin *admin, const SteerRequest *request, Move *move, Error *error);

#endif
