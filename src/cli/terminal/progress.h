/* While a command waits: a line of progress on standard error if that is a terminal, and Ctrl-C. */
#ifndef TARN_CLI_TERMINAL_PROGRESS_H
#define TARN_CLI_TERMINAL_PROGRESS_H

#include "tarn/base/common.h"

/* Begins to count interrupts, which then end a blocking call and not the program. */
void progress_start(void);
/* Whether it is time to draw the line: not in a command's first moments, and not too often. */
bool progress_is_due(void);
void progress_draw(const char *text);
void progress_clear(void);

/* How often Ctrl-C has been pressed. SIGTERM counts twice, because its sender will not wait. */
int interrupt_count(void);
/* Returns false if it was interrupted. */
bool interrupt_sleep(int64_t micros);
/* Ends the program by the signal that interrupted it, if any, so that a shell's loop stops too. */
void interrupt_pass_on(void);

#endif
