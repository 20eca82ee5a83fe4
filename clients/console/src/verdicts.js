// Why a plan keeps or skips each file. Each condition is planned alone, so the reasons are Tarn's own.
import { hasBounds, isAllNull, mayHaveNan } from "./bounds.js";
import { conditions, mentions } from "./filter.js";

const MOST_CONDITIONS = 8;

const ids = (scan) => new Set(scan.files.map(({ id }) => id));
const names = (columns) => columns.map(({ name }) => name).join(", ");

/** A file's partition values, with their keys unless the table has had other keys since. */
export function partitionText(table, file) {
  const keys = file.partition_id === table.partition_id ? table.partition_by : [];
  const label = (key) => (key.transform === "identity" ? key.column : `${key.transform} of ${key.column}`);
  return file.partition_values
    .map((value, i) => `${keys[i] ? `${label(keys[i])} = ` : ""}${value ?? "NULL"}`)
    .join(", ");
}

function whyKept(file, filter, columns, warnings) {
  if (!filter) return "There is no filter";
  const those = (test) => columns.filter((column) => test(file.stats?.[column.name] ?? {}, column));
  const nulls = those((stats, { testsNull }) => testsNull && stats.null_count > 0);
  const blind = those((stats) => !hasBounds(stats) && !isAllNull(stats));
  const nans = those((stats, column) => mayHaveNan(column, stats));
  if (nulls.length > 0 && nulls.length === columns.length)
    return `Its count of NULLs in ${names(nulls)} allows a match`;
  if (blind.length > 0) return `It has no bounds for ${names(blind)}`;
  if (warnings.length > 0) return "Nothing that Tarn can test rules it out";
  return nans.length > 0 ? `Its bounds, or a NaN in ${names(nans)}, allow a match` : "Its bounds allow a match";
}

/** What, other than its least and greatest value, rules a file out in one column. */
function countCause({ name, literals, testsNull }, stats = {}) {
  if (isAllNull(stats)) return `${name} is NULL in every row`;
  if (testsNull && literals.length === 0 && stats.null_count === 0) return `${name} has no NULL`;
  if (literals.length === 1 && /^nan$/i.test(literals[0]) && stats.contains_nan === false) return `${name} has no NaN`;
  return null;
}

/**
 * Plans the filter, and gives the `files`, those that stay first, and a `verdict` on each. One that is skipped has the
 * `condition` that it fails, and as its `reason` any cause but bounds, with the names of the columns that it `explains`.
 */
export async function judgeFiles(lake, table, { filter, columns, warnings, withSkipped }) {
  const split = conditions(filter);
  const parts = split.length > 1 && split.length <= MOST_CONDITIONS ? split : [];
  const stats = columns.map(({ name }) => name);
  const [kept, all = kept, ...byPart] = await lake.plan(
    table,
    { filter, stats },
    ...(withSkipped && filter ? [{ stats }, ...parts.map((part) => ({ filter: part }))] : []),
  );
  const keptIds = ids(kept);
  const skipped = all.files.filter(({ id }) => !keptIds.has(id));
  const tests = [...byPart, kept].map((scan, i) => {
    const condition = parts[i] ?? filter;
    return { condition, columns: mentions(condition, columns), keeps: ids(scan) };
  });
  if (skipped.some((file) => file.partition_values)) {
    const scans = await lake.plan(table, ...tests.map((test) => ({ filter: test.condition, bounds_only: true })));
    scans.forEach((scan, i) => (tests[i].boundsKeep = ids(scan)));
  }
  const isKey = (file, { id }) =>
    file.partition_id === table.partition_id &&
    table.partition_by.some((key) => key.column_id === id && key.transform === "identity");
  function verdict(file) {
    if (keptIds.has(file.id)) return { isKept: true, reason: whyKept(file, filter, columns, warnings), explains: [] };
    const { condition, columns: tested, boundsKeep } = tests.find(({ keeps }) => !keeps.has(file.id));
    const because = (reason, causes) => ({ condition, reason, explains: causes.map(({ name }) => name) });
    if (boundsKeep?.has(file.id) || (tested.length > 0 && tested.every((column) => isKey(file, column))))
      return because(`Its partition is ${partitionText(table, file)}`, tested);
    const cause = (column) => countCause(column, file.stats?.[column.name]);
    const counted = tested.filter(cause);
    return because(counted.map(cause).join(", "), counted);
  }
  return { files: [...kept.files, ...skipped], isPartial: all.summary.partial, verdict };
}
