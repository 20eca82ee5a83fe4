/* Adding a sentence to a snapshot's summary. */
#include "summary.h"

void context_summarize(CommitContext *context, const char *sentence)
{
    context->summary =
        context->summary == NULL ? sentence : arena_printf(context->arena, "%s; %s", context->summary, sentence);
}
