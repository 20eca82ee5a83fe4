#include "progress.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "text.h"

#define FIRST_DRAW_MICROS 400000
#define REDRAW_MICROS 100000
#define ERASE_LINE "\r\033[K"

static int64_t due_at = INT64_MAX;
static bool is_drawn;
static volatile sig_atomic_t interrupts, last_signal;

static void count_interrupt(int number)
{
    interrupts += number == SIGINT ? 1 : 2;
    last_signal = number;
}

void progress_start(void)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM};

    if (isatty(STDERR_FILENO))
        due_at = clock_monotonic_micros() + FIRST_DRAW_MICROS;
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction before;

        /* A shell has its background commands ignore Ctrl-C. */
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = count_interrupt}, NULL);
    }
}

bool progress_is_due(void)
{
    return clock_monotonic_micros() >= due_at;
}

void progress_draw(const char *text)
{
    Arena *arena = arena_new();

    fprintf(stderr, ERASE_LINE "%s",
            terminal_shorten(arena, terminal_escape(arena, bytes_of(text)), terminal_columns(stderr) - 1));
    is_drawn = true;
    due_at = clock_monotonic_micros() + REDRAW_MICROS;
    arena_free(arena);
}

void progress_clear(void)
{
    if (is_drawn)
        fputs(ERASE_LINE, stderr);
    is_drawn = false;
}

int interrupt_count(void)
{
    return interrupts;
}

bool interrupt_sleep(int64_t micros)
{
    if (interrupts == 0)
        nanosleep(&(struct timespec){.tv_sec = micros / 1000000, .tv_nsec = micros % 1000000 * 1000}, NULL);
    return interrupts == 0;
}

void interrupt_pass_on(void)
{
    if (interrupts == 0)
        return;
    fflush(stdout);
    (void)signal(last_signal, SIG_DFL);
    raise(last_signal);
}
