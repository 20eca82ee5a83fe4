// Instructions to paste, and the steps that several of them share. A step is a caption, a name and a text to copy.
// The token is never written out.
import { serverUrl } from "./api.js";
import { h } from "./dom.js";
import { manualLink } from "./manual.js";
import { button, code, load, note } from "./widgets.js";

/** A terminal would act on a pasted control character, so that is spelled out. */
export function shell(text) {
  if (/^[\w./:]+$/.test(text)) return text;
  const spell = (control) => `'$'${encodeURIComponent(control).replaceAll("%", "\\x")}''`;
  return `'${text.replaceAll("'", `'\\''`).replace(/\p{Cc}/gu, spell)}'`;
}

/** JSON leaves some control characters as they are, and at Python's prompt DEL erases the quote before it. */
export const python = (value) =>
  JSON.stringify(value).replace(/\p{Cc}/gu, (control) => `\\x${control.codePointAt(0).toString(16)}`);

export const lines = (...all) => all.filter((line) => line !== false).join("\n");
export const needsToken = (lake) => lake.caller.caller !== null;

export const tokenStep = (lake) =>
  needsToken(lake) && ["In a shell, with your token in place of YOUR_TOKEN:", "token", "export TARN_TOKEN=YOUR_TOKEN"];

export const pipStep = (requirement) => [
  "Install it, once:",
  "install",
  `python3 -m venv tarn-env && . tarn-env/bin/activate\npip install ${shell(requirement)}`,
];

/** No registry has the client, so it comes from the server. */
export const clientStep = (extras = "") => pipStep(`tarn-client${extras} @ ${serverUrl}/ui/tarn-client.tar.gz`);

export const packageStep = () => [
  [
    "The server’s program is also its client. On another machine, install ",
    manualLink("its package", "operators/deploying#installing"),
    ":",
  ],
  "package",
  "sudo apt-get install ./tarn_*.deb",
];

export const tarnCommand = (lake, command) => `tarn ${command} --url ${shell(serverUrl)} --lake ${shell(lake.name)}`;

export function curlCommand(lake, route, body) {
  const authorization = needsToken(lake) ? ' -H "Authorization: Bearer $TARN_TOKEN"' : "";
  const data = body ? ` \\\n  -d ${shell(JSON.stringify(body))}` : "";
  return `curl ${shell(`${serverUrl}${lake.root}/${route}`)}${authorization}${data}`;
}

/** A Python program that calls `opening`, with the token as one more argument. */
export function pythonStep(lake, imports, opening, ...statements) {
  const token = needsToken(lake) ? ', token=os.environ["TARN_TOKEN"]' : "";
  const program = lines(needsToken(lake) && "import os", imports, "", `${opening}${token})`, ...statements);
  return ["Then, in python:", "snippet", program];
}

export const clientProgram = (lake, statement) =>
  pythonStep(lake, "import tarn", `lake = tarn.Client(${python(serverUrl)}, lake=${python(lake.name)}`, statement);

/** A button for each tool. Its function gives, or resolves to, steps, of which those with only a caption are remarks. */
export function instructions(tools) {
  const holder = h("div", { class: "steps" });
  const draw = (tool, steps) =>
    steps.filter(Boolean).map(([caption, name, text]) => [note(caption), name && code(`${tool} ${name}`, text)]);
  const buttons = Object.entries(tools).map(([tool, make]) =>
    button(tool, (event) => {
      buttons.forEach((other) => (other.ariaPressed = other === event.target));
      load(holder, async () => draw(tool, await make()));
    }),
  );
  buttons[0].click();
  return [h("div", { class: "switch", role: "group", "aria-label": "Tool" }, buttons), holder];
}
