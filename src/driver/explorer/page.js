// The page's state (a function, a pass, a view, and a chosen line or place), and all that follows from it.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const places = data.places.map(([line, column, endLine, endColumn]) => ({ line, column, endLine, endColumn }));
data.places.forEach(([, , , , caller], index) => (places[index].caller = places[caller]));
const rowsOf = (numbers) => numbers.map((number) => ({ text: data.lines[number][0], place: places[data.lines[number][1]] }));
const viewButtons = [...document.querySelectorAll("[data-view]")];

const state = { function: null, pass: data.passes.length - 1, view: "stages", line: null, place: null, lanes: [], codeWidth: "" };

// The place, and then each call that it was inlined at.
function outward(place) {
  return place ? [place, ...outward(place.caller)] : [];
}

// "exact" for the chosen operation, "near" for the rest of its source line and for what was inlined there.
function kinship(place) {
  const isChosen = (other) => ["line", "column", "endLine", "endColumn"].every((key) => other[key] === state.place[key]);
  if (state.place ? outward(place).some(isChosen) : place && place.line === state.line) return "exact";
  return outward(place).some(({ line }) => line === state.line) ? "near" : "";
}

function drawRow({ text, place, change }) {
  const gutter = element("span", "gutter", `${place?.line ?? ""}${{ added: "+", removed: "−" }[change] ?? " "}`);
  return element("div", `row ${kinship(place)} ${change ?? (place ? "" : "inert")}`, gutter, element("span", "text", text));
}

function drawSourceRow({ text, line }) {
  const { place } = state;
  let parts = [text];
  if (place?.line === line) {
    const characters = [...text];
    const [start, end] = [place.column - 1, place.endLine === line ? place.endColumn - 1 : characters.length];
    const part = (...bounds) => characters.slice(...bounds).join("");
    parts = [part(0, start), element("mark", "", part(start, end)), part(end)];
  }
  const light = line === state.line ? (place ? "near" : "exact") : outward(place).some((call) => call.line === line) ? "near" : "";
  return element("div", `row ${light}`, element("span", "gutter", `${line} `), element("span", "text", ...parts));
}

function drawRangeRow(row, index) {
  const made = drawRow(row);
  made.lastChild.classList.add("code");
  made.lastChild.style.width = state.codeWidth;
  made.lastChild.title = row.text;
  made.append(...state.lanes.map((lane) => laneCell(lane, index)));
  return made;
}

const chooseRow = (row, from) => choose(row.place?.line ?? null, row.place ?? null, from);
const source = new Listing("source", drawSourceRow, (row, from) => chooseSourceLine(row.line, from));
const [anf, ir, assembly] = ["anf", "ir", "assembly"].map((id) => new Listing(id, drawRow, chooseRow));
const ranges = new Listing("ranges", drawRangeRow, chooseRow);

// Lights up the counterparts of the choice, and brings the first into sight in each pane but `from`.
function choose(line, place, from) {
  Object.assign(state, { line, place });
  for (const listing of [anf, ir, assembly, ranges]) {
    const first = (kind) => listing.rows.findIndex((row) => kinship(row.place) === kind);
    listing.reveal(listing === from ? -1 : [first("exact"), first("near")].find((index) => index >= 0) ?? -1);
  }
  source.reveal(from === source || line === null ? -1 : line - 1);
  for (const drawn of document.querySelectorAll("[data-row]")) drawn.setAttribute("class", kinship(drawn.row.place));
  if (from === source) document.querySelector("section:not([hidden]) svg .exact")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const calls = outward(place).slice(1).map((call) => `, inlined at line ${call.line}`).join("");
  byId("status").textContent = line === null
    ? "Choose a line in any pane to see its counterparts."
    : `Line ${line}${place ? `, column ${place.column}` : ""}${calls}`;
}

// A line that has no part in the current function leads to the function that it belongs to.
function chooseSourceLine(line, from) {
  const has = (numbers) => numbers.some((number) => places[data.lines[number][1]]?.line === line);
  const isHere = has(state.function.anf) || has(versionsSoFar().at(-1)?.lines ?? []);
  const owner = isHere ? null : data.functions.find((candidate) => has(candidate.anf));
  Object.assign(state, { line, place: null });
  if (owner) showFunction(owner, from);
  else choose(line, null, from);
}

function versionsSoFar() {
  return state.function.versions.filter((version) => version.pass <= state.pass);
}

// Why the function has no code after pass number `pass`.
function absence(pass) {
  const { symbol, versions } = state.function;
  if (versions[0].pass > pass) return `${symbol} does not exist yet: ${data.passes[versions[0].pass]} makes it.`;
  const variants = data.functions.filter((other) => other.symbol.startsWith(`${symbol}.`) && other.assembly.length);
  const pointer = variants.length ? ` See also ${variants.map((other) => other.symbol).join(", ")}.` : "";
  return `${data.passes[versions.at(-1).pass]} removed ${symbol}: each call of it was inlined, or replaced, or never made.${pointer}`;
}

function showIr() {
  const [version, previous] = versionsSoFar().reverse();
  const hasChanged = version?.pass === state.pass && previous;
  const rows = rowsOf(version?.lines ?? []);
  const marked = hasChanged ? difference(rowsOf(previous.lines), rows) : rows;
  const count = (change) => marked.filter((row) => row.change === change).length;
  const summary = hasChanged ? `+${count("added")} −${count("removed")}` : version?.pass === state.pass ? "new" : "no change";
  byId("ir-title").replaceChildren(`IR after ${data.passes[state.pass]}`, element("small", "", summary));
  ir.show(byId("changes").checked ? marked : rows, absence(state.pass));
}

function showRanges({ rows, values }) {
  const code = rowsOf(rows);
  state.lanes = lanesOf(values);
  state.codeWidth = `${Math.min(44, code.reduce((most, row) => Math.max(most, row.text.length), 0) + 2)}ch`;
  const corner = drawRow({ text: "" });
  corner.lastChild.style.cssText = `flex: none; width: ${state.codeWidth}`;
  corner.append(...state.lanes.map(({ location }) => element("b", "lane", location.replace(/[[\] ]/g, ""))));
  ranges.heading.replaceChildren(corner);
  ranges.show(code, absence(Infinity));
  const visit = (row, place) => {
    chooseRow({ place });
    ranges.box.focus();
    ranges.reveal(row);
  };
  byId("spills").replaceChildren();
  if (code.length) spillItems(values, places, visit).forEach((item) => byId("spills").append(item));
}

const views = {
  stages({ anf: steps, assembly: code, symbol }) {
    anf.show(rowsOf(steps), `The optimiser made ${symbol}, so it has no ANF.`);
    showIr();
    assembly.show(rowsOf(code), absence(Infinity));
  },
  flow() {
    const version = versionsSoFar().at(-1);
    byId("flow-title").textContent = `Control flow after ${data.passes[state.pass]}`;
    return version?.lines.length ? controlFlowGraph(rowsOf(version.lines), version.blocks) : element("p", "note", absence(state.pass));
  },
  ranges: ({ allocation }) => showRanges(allocation ?? { rows: [], values: [] }),
  interference: ({ allocation }) => (allocation ? interferenceGraph(allocation) : element("p", "note", absence(Infinity))),
  dependences: ({ anf: steps, dependences }) => dependenceGraph(rowsOf(steps), dependences),
};

// The nearest pass in this direction that changes the function.
function neighbouringPass(direction) {
  const passes = state.function.versions.map(({ pass }) => pass);
  return direction < 0 ? passes.findLast((pass) => pass < state.pass) : passes.find((pass) => pass > state.pass);
}

function show(changes, from) {
  Object.assign(state, changes);
  for (const section of document.querySelectorAll("[data-in]")) section.hidden = section.dataset.in !== state.view;
  for (const button of viewButtons) button.ariaPressed = button.dataset.view === state.view;
  byId("pass").selectedIndex = state.pass;
  byId("earlier").disabled = neighbouringPass(-1) === undefined;
  byId("later").disabled = neighbouringPass(1) === undefined;
  document.querySelectorAll(".drawing").forEach((pane) => pane.replaceChildren());
  const drawing = views[state.view](state.function);
  if (drawing) {
    const pane = byId(state.view);
    pane.append(drawing);
    pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2;
  }
  choose(state.line, state.place, from);
}

function showFunction(chosen, from) {
  const changing = new Set(chosen.versions.map(({ pass }) => pass));
  byId("function").selectedIndex = data.functions.indexOf(chosen);
  byId("pass").replaceChildren(...data.passes.map((name, pass) => new Option(`${pass} ${name}${changing.has(pass) ? " •" : ""}`)));
  for (const listing of [anf, ir, assembly, ranges]) listing.box.scrollTop = 0;
  show({ function: chosen }, from);
}

// Turns to a function by its number, and to where it starts in the source.
function visitFunction(number) {
  const chosen = data.functions.at(number % data.functions.length);
  Object.assign(state, { line: null, place: null });
  showFunction(chosen);
  const start = rowsOf([...chosen.anf, ...chosen.versions[0].lines]).find((row) => row.place);
  if (!start) return;
  source.box.scrollTop = (start.place.line - 3) * ROW_HEIGHT;
  source.reveal(start.place.line - 1);
}

function showPass(pass) {
  if (pass === undefined) return;
  show({ pass });
  ir.reveal(ir.rows.findIndex((row) => row.change));
}

const shortcuts = {
  "[": () => showPass(neighbouringPass(-1)),
  "]": () => showPass(neighbouringPass(1)),
  ",": () => visitFunction(byId("function").selectedIndex - 1),
  ".": () => visitFunction(byId("function").selectedIndex + 1),
  Escape: () => choose(null, null),
};
viewButtons.forEach((button, index) => (button.onclick = shortcuts[index + 1] = () => show({ view: button.dataset.view })));
byId("earlier").onclick = shortcuts["["];
byId("later").onclick = shortcuts["]"];
byId("pass").onchange = (event) => showPass(event.target.selectedIndex);
byId("function").onchange = (event) => visitFunction(event.target.selectedIndex);
byId("changes").onchange = () => show({});
document.addEventListener("keydown", (event) => {
  // Some keyboards need AltGr for a bracket, which shows as Ctrl and Alt together.
  if (event.metaKey || event.ctrlKey !== event.altKey || !Object.hasOwn(shortcuts, event.key)) return;
  event.preventDefault();
  shortcuts[event.key]();
});
document.addEventListener("click", (event) => {
  const drawn = event.target.closest("[data-row]");
  if (drawn) chooseRow(drawn.row);
});

document.title = `${data.file} · Hatch`;
Object.assign(byId("file"), { textContent: data.file.split("/").at(-1), title: data.file });
for (const { symbol, assembly: code } of data.functions) byId("function").add(new Option(code.length ? symbol : `${symbol} (removed)`));
source.show(data.source.map((text, index) => ({ text, line: index + 1 })));
// The page opens on the first function of the source that has every stage.
const openings = data.functions.map((it) => (it.assembly.length && rowsOf(it.anf.slice(0, 1))[0]?.place?.line) || Infinity);
visitFunction(openings.indexOf(openings.reduce((first, line) => Math.min(first, line))));
