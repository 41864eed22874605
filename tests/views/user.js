// Plays a user of the explorer. It sends only keys and clicks, and reads only what the page shows.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent.trim());

function expect(found, wanted) {
  if (JSON.stringify(found) !== JSON.stringify(wanted)) throw new Error(`found ${found}, wanted ${wanted}`);
}

function type(pane, ...keys) {
  for (const key of keys) all(pane)[0].dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
}

function play(scenario) {
  const { dataset } = document.documentElement;
  addEventListener("error", (event) => (dataset.verdict = event.message));
  try {
    scenario();
    dataset.verdict ??= "passed";
  } catch (error) {
    dataset.verdict = error.stack;
  }
}

function tour() {
  type("#source", "Home", "ArrowDown");
  expect(texts("#anf .exact .text"), ["let t1: bool = is_tuple tree", "if t1 {"]);
  expect(texts("#ir .exact .text"), ["t1: bool = is_tuple tree", "branch t1, b1, b2"]);
  all("#assembly .row").find((row) => row.textContent.includes("call fn_size")).click();
  expect(texts("#source mark"), ["size (tree[0])"]);
  expect(texts("#ir .exact .text")[0], "t3 = call[size] t2");

  type("body", ..."[[[[[[[[");
  expect(texts("#ir-title"), ["IR after buildnew"]);
  type("body", "]");
  expect(texts("#ir .removed .text"), ["check_element tree, 0", "check_element tree, 1"]);
  type("body", "]");
  expect(texts("#ir .removed .text"), ["check_tuple tree", "check_tuple tree"]);
  expect(texts("#ir .added"), []);

  type("body", "2");
  expect([all("#flow .box").length, texts("#flow .label")], [3, ["yes", "no"]]);
  type("body", "3");
  expect(texts("#spills button"), ["tree", "t3"]);
  all("#spills button")[1].click();
  expect(texts("#source mark"), ["size (tree[1])"]);
  expect(texts("#ranges [aria-selected=true] .text"), ["[t3] = copy t3"]);
  type("body", "4");
  expect(texts("#interference .value text").includes("tree") && all("#interference .rivalry").length > 0, true);
  type("body", "5");
  expect(texts("#dependences .label").includes("RAW"), true);
  type("#source", "End", "ArrowUp");
  expect(all("#function")[0].value, "main");
}

function markup() {
  expect(texts("#source .text"), ["(* <\/script><\!-- <img src=x> /* data */ /* scripts */ &amp; *) input()"]);
  expect([texts("h1"), all("img, b").length], [["<b>.bird"], 0]);
}

function long() {
  type("#source", "End", "ArrowUp");
  for (const pane of ["anf", "ir", "assembly"]) expect(texts(`#${pane} .exact .gutter`)[0], "2000");
  for (const key of "[[23451") {
    type("body", key);
    expect(all(".row").length < 400, true);
  }
}
