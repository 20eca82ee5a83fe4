// Whether Iceberg can serve a table, and how its clients read it.
import { pinned, request, serverUrl } from "./api.js";
import { h } from "./dom.js";
import { duckdbSteps, FIRST_ROWS, sparkSteps, TESTED_DUCKDB, trinoSteps } from "./engines.js";
import { bytes } from "./format.js";
import { manualLink } from "./manual.js";
import { literal, nameParts } from "./sql.js";
import { instructions, needsToken, pipStep, python, pythonStep, tokenStep } from "./steps.js";
import { badge, button, load } from "./widgets.js";

const URI = `${serverUrl}/iceberg`;
const NAMESPACE_SEPARATOR = "\x1f";

const refusal = (...reason) => h("p", {}, badge("cannot be served", "bad"), reason);

/** Iceberg's id, as text, for the rows that a table had at its snapshot. Undefined if Iceberg lists none. */
async function icebergSnapshot(lake, table) {
  const parts = nameParts(table.present);
  const steps = [lake.name, "namespaces", parts.slice(0, -1).join(NAMESPACE_SEPARATOR), "tables", parts.at(-1)];
  // An id that an Iceberg client chose has more digits than a number keeps.
  const exactly = (key, value, context) => (key === "snapshot-id" ? (context?.source ?? value) : value);
  const read = async (reply) => JSON.parse(await reply.text(), exactly);
  const [{ metadata }, { items }] = await Promise.all([
    request("GET", `/iceberg/v1/${steps.map(encodeURIComponent).join("/")}`, { signal: lake.signal, read }),
    lake.list("snapshots", { table: table.table, ...pinned(table.snapshot) }, 1),
  ]);
  const lastChange = items[0]?.id ?? table.snapshot.id;
  const isSame = ({ "sequence-number": id }) => lastChange <= id && id <= table.snapshot.id;
  return metadata.snapshots.find(isSame)?.["snapshot-id"];
}

function pyicebergSteps(lake, name, version) {
  // A proxy's prefix hides from PyIceberg the cookie that tells Tarn which snapshot to plan.
  const planning = serverUrl === location.origin ? "" : ', **{"scan-planning-mode": "client"}';
  return [
    pipStep("pyiceberg[pyarrow]"),
    tokenStep(lake),
    pythonStep(
      lake,
      "from pyiceberg.catalog import load_catalog",
      `catalog = load_catalog("lake", uri=${python(URI)}, warehouse=${python(lake.name)}${planning}`,
      `table = catalog.load_table((${nameParts(name)
        .map((part) => python(part))
        .join(", ")}))`,
      `print(table.scan(${version === null ? "" : `snapshot_id=${version}, `}limit=${FIRST_ROWS}).to_arrow())`,
    ),
  ];
}

function clients(lake, name, version) {
  const isOnDisk = lake.info.data_path.startsWith("/");
  const access = needsToken(lake) ? "TOKEN getenv('TARN_TOKEN')" : "AUTHORIZATION_TYPE 'none'";
  const attach = [
    "INSTALL avro; INSTALL httpfs; INSTALL iceberg;",
    `ATTACH ${literal(lake.name)} AS lake (`,
    `  TYPE iceberg, ENDPOINT ${literal(URI)}, ${access}, DEFAULT_SCHEMA 'main');`,
  ];
  const spark = [
    "spark.jars.packages=org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0",
    "spark.sql.catalog.lake=org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.lake.type=rest",
    `spark.sql.catalog.lake.uri=${URI}`,
    `spark.sql.catalog.lake.warehouse=${lake.name}`,
    needsToken(lake) && "spark.sql.catalog.lake.token=YOUR_TOKEN",
    "spark.sql.catalog.lake.cache-enabled=false",
  ];
  const parts = nameParts(name);
  const trino = [
    "connector.name=iceberg",
    "iceberg.catalog.type=rest",
    `iceberg.rest-catalog.uri=${URI}`,
    `iceberg.rest-catalog.warehouse=${lake.name}`,
    needsToken(lake) && "iceberg.rest-catalog.security=OAUTH2\niceberg.rest-catalog.oauth2.token=YOUR_TOKEN",
    "iceberg.rest-catalog.http-headers=User-Agent: Trino",
    parts.length > 2 && "iceberg.rest-catalog.nested-namespace-enabled=true",
    isOnDisk && "fs.local.enabled=true\nlocal.location=/",
  ];
  return instructions({
    PyIceberg: () => pyicebergSteps(lake, name, version),
    "DuckDB iceberg": () =>
      duckdbSteps(TESTED_DUCKDB, "Then, in duckdb:", attach, name, version).toSpliced(1, 0, tokenStep(lake)),
    "Spark iceberg": () => sparkSteps(lake, spark, name, version),
    "Trino iceberg": () => trinoSteps(lake, trino, [parts.slice(0, -1).join("."), parts.at(-1)], version),
  });
}

/** Only on request, since the search has Tarn write the table's Iceberg metadata, which takes long for a large one. */
function pastClients(lake, table) {
  async function find() {
    const version = await icebergSnapshot(lake, table);
    if (version !== undefined) return clients(lake, table.present, version);
    const more = manualLink("What a reader sees", "users/iceberg#what-a-reader-sees");
    return [refusal("Iceberg does not list this snapshot. A tag may bring it back."), more];
  }
  const holder = h("div");
  holder.append(button("Find this snapshot in Iceberg", () => load(holder, find)));
  return holder;
}

/** Iceberg's clients find a table by the name that it has today, and only if it can be served today. */
export async function icebergCard(lake, table, isPast) {
  if (!table.present) return refusal("Iceberg serves no table that has been dropped.");
  const { iceberg } = await lake.get(`tables/${encodeURIComponent(table.present)}`, { check_iceberg: true });
  if (!iceberg.servable) {
    const more = manualLink("Tables that are refused", "users/iceberg#tables-that-are-refused");
    return [refusal(iceberg.refusal), more];
  }
  return [
    h(
      "p",
      {},
      badge("can be served", "good"),
      iceberg.copied_bytes > 0 && `Tarn first makes a copy of ${bytes(iceberg.copied_bytes)} of its files. `,
      "An engine reads the files itself, ",
      lake.info.data_path.startsWith("/")
        ? ["so it must reach ", h("code", {}, lake.info.data_path), "."]
        : ["and may need ", manualLink("settings for the bucket", "users/iceberg-clients#a-lake-in-a-bucket"), "."],
    ),
    isPast ? pastClients(lake, table) : clients(lake, table.present, null),
  ];
}
