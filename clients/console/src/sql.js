// Names and texts as SQL quotes them.

export const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;
export const backticks = (name) => `\`${name.replaceAll("`", "``")}\``;

/** Takes either kind of quotes, or none. */
export const unquote = (text) => (/^["']/.test(text) ? text.slice(1, -1).replaceAll(text[0] + text[0], text[0]) : text);

/** The schemas and the last name in a name that the server has spelled. */
export const nameParts = (name) => name.match(/"(?:[^"]|"")*"|[^.]+/g).map(unquote);
