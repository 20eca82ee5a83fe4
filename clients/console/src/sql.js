// Names and texts as SQL quotes them.

export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

/** Takes either kind of quotes, or none. */
export const unquote = (text) => (/^["']/.test(text) ? text.slice(1, -1).replaceAll(text[0] + text[0], text[0]) : text);
