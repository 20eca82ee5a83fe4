// Finding and ordering names as people type and read them.

export const collator = new Intl.Collator("en", { numeric: true });

/** Without case, any engine's quotes, and the spaces and semicolon that come with a pasted name. */
export const fold = (text) =>
  text
    .normalize()
    .toLowerCase()
    .replace(/["'`[\]“”‘’]|;\s*$/g, "")
    .replace(/\s+/g, " ")
    .replace(/ ?\. ?/g, ".")
    .trim();

/**
 * The items that have every typed word in one of their `namesOf`, which are folded. Those with exactly that name come
 * first, and then those with a name that begins so.
 */
export function search(items, typed, namesOf) {
  const wanted = fold(typed);
  if (wanted === "") return items;
  const words = wanted.split(/[ .]/);
  const ranks = [[], [], []];
  for (const item of items) {
    const names = namesOf(item);
    if (names.includes(wanted)) ranks[0].push(item);
    else if (names.some((name) => name.startsWith(wanted))) ranks[1].push(item);
    else if (words.every((word) => names.some((name) => name.includes(word)))) ranks[2].push(item);
  }
  return ranks.flat();
}
