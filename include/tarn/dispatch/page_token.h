/*
 * A page cursor as the text of `next_page_token`: its numbers, and a checksum over them and the list's name. The
 * checksum catches a token that is damaged or belongs to another list. It is no secret, because a forged token reaches
 * nothing that a query cannot.
 */
#ifndef TARN_DISPATCH_PAGE_TOKEN_H
#define TARN_DISPATCH_PAGE_TOKEN_H

#include "tarn/base/arena.h"
#include "tarn/lake/page.h"

const char *page_token_format(Arena *arena, const char *list, const PageCursor *cursor);
/* False unless page_token_format made exactly this token for `list`. */
bool page_token_parse(Arena *arena, const char *list, const char *token, PageCursor *cursor);

#endif
