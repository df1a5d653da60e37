#include "cli/terminal.h"

#include "runtime/show.h"
#include "runtime/utf8.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, REDRAW_PERIOD = 100 };

static const char erase_line[] = "\r\033[K";

static const char *shown_activity; /* NULL if no bar is on the screen */
static Millis next_redraw;

void terminal_clear_progress(void)
{
    if (shown_activity != NULL) {
        fputs(erase_line, stderr);
        shown_activity = NULL;
    }
}

static void print_safely(const char *before, const char *text, const char *after)
{
    ScopedBuffer printable = {0};

    utf8_add_printable(&printable, bytes_of_string(text));
    terminal_clear_progress();
    fprintf(stderr, "%s%.*s%s", before, BYTES_ARGS(buffer_bytes(&printable)), after);
}

void terminal_tell(const char *message)
{
    print_safely("pail: ", message, "\n");
}

void terminal_print_result(const char *line)
{
    terminal_clear_progress();
    puts(line);
    fflush(stdout);
}

void terminal_show_progress(const Progress *progress)
{
    bool is_due = progress->activity != shown_activity || clock_steady() >= next_redraw;

    if (!is_due || !isatty(STDERR_FILENO)) {
        return;
    }
    shown_activity = progress->activity;
    next_redraw = clock_after(REDRAW_PERIOD);

    fprintf(stderr, "%s%-9s", erase_line, progress->activity);
    if (progress->total > 0) {
        double share = (double)MIN_OF(progress->done, progress->total) / (double)progress->total;
        char bar[BAR_WIDTH + 1] = {0};

        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        fprintf(stderr, " [%-*s] %3.0f%%", BAR_WIDTH, bar, share * 100);
    }
    if (progress->rows > 0) {
        fprintf(stderr, " %s", show_counted(progress->rows, "row").text);
    }
}

void terminal_show_move_progress(const Move *move, const WorkUnits *units)
{
    bool is_planning = move->phase == PHASE_PLANNED;
    Progress progress = {
        .activity = is_planning ? "planning" : phase_names[move->phase],
        .rows = units->findings.size.rows,
        .done = units->findings.size.rows,
        .total = is_planning || move_pass(move) == PASS_RECLAIM ? 0 : move->findings.size.rows,
    };

    terminal_show_progress(&progress);
}

Status terminal_confirm(const char *action, Error *error)
{
    char answer[16] = {0};

    if (!isatty(STDIN_FILENO)) {
        return FAIL(error, "this would %s, and there is no terminal to ask at: give --yes", action);
    }
    print_safely("This will ", action, ". Go on? [y/N] ");

    Bytes word = bytes_trim(bytes_of_string(fgets(answer, sizeof answer, stdin) ? answer : ""));
    if (!bytes_are_word(word, "y") && !bytes_are_word(word, "yes")) {
        return FAIL(error, "nothing was changed");
    }
    return STATUS_OK;
}
