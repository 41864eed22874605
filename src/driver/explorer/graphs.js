// Draws a directed graph in layers, after Sugiyama: each node goes below all that lead to it, an edge gets a
// waypoint in every layer that it crosses, and each layer is sorted by where its neighbours are.

const CHARACTER_WIDTH = 7.55;
const LONGEST_LABEL = 52;
const GAP = { across: 16, down: 38 };
// A picture with more nodes and waypoints than this explains nothing.
const MOST_POINTS = 4000;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function tooLarge(stage) {
  return element("p", "note", `This graph is too large to draw here. Give --emit=${stage} to Graphviz.`);
}

function shortened(text) {
  return text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;
}

// Gives the layers, and sets each edge's `route` from its upper end to its lower. `null` if it is too large.
function layer(boxes, edges) {
  const spans = edges.map((edge) => ({ edge, ends: [edge.from, edge.to].sort((a, b) => a - b) }));
  for (const { ends: [upper, lower] } of spans.sort((a, b) => a.ends[0] - b.ends[0])) {
    if (upper !== lower) boxes[lower].depth = Math.max(boxes[lower].depth, boxes[upper].depth + 1);
  }
  const points = [...boxes];
  for (const { edge, ends } of spans) {
    const [upper, lower] = ends.map((end) => boxes[end]);
    edge.route = [upper];
    for (let depth = upper.depth + 1; depth <= lower.depth; depth++) {
      const next = depth === lower.depth ? lower : { depth, width: 0, height: 0, above: [], below: [] };
      if (next !== lower) points.push(next);
      next.above.push(edge.route.at(-1));
      edge.route.at(-1).below.push(next);
      edge.route.push(next);
    }
    if (points.length > MOST_POINTS) return null;
  }
  return Object.values(Object.groupBy(points, (point) => point.depth));
}

// Moves the points of a layer toward their neighbours on one side, as far as they can go without touching.
function settle(points, side) {
  const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
  for (const point of points) point.wish = point[side].length ? mean(point[side].map(({ x }) => x)) : point.x ?? 0;
  points.sort((a, b) => a.wish - b.wish);
  let edge = -Infinity;
  for (const point of points) {
    point.x = Math.max(point.wish, edge + point.width / 2);
    edge = point.x + point.width / 2 + GAP.across;
  }
  const drift = mean(points.map((point) => point.x - point.wish));
  for (const point of points) point.x -= drift;
}

// Sets each point's `x` (its middle), `y` and `floor` (that of its layer), and gives the picture's bounds.
function position(layers) {
  for (let sweep = 0; sweep < 3; sweep++) {
    if (sweep > 0) layers.toReversed().forEach((points) => settle(points, "below"));
    layers.forEach((points) => settle(points, "above"));
  }
  let y = GAP.across;
  for (const points of layers) {
    const floor = y + Math.max(...points.map(({ height }) => height));
    for (const point of points) Object.assign(point, { y, floor });
    y = floor + GAP.down;
  }
  const sides = layers.flat().flatMap(({ x, width }) => [x - width / 2, x + width / 2]);
  const left = Math.min(...sides) - 2 * GAP.down;
  return { left, width: Math.max(...sides) + 2 * GAP.down - left, height: y };
}

function arrow({ from, to, label, kind, route }) {
  const [first, last] = [route[0], route.at(-1)];
  const goesBack = to <= from;
  const attributes = { class: `edge ${goesBack ? "back" : kind}` };
  if (first === last) {
    const [x, top, bottom] = [first.x + first.width / 2, first.y + 8, first.y + first.height - 8];
    const d = `M${x},${bottom} C${x + GAP.down},${bottom} ${x + GAP.down},${top} ${x},${top}`;
    return [shape("path", { ...attributes, d, "marker-end": "url(#head)" })];
  }
  // An edge meets a box on the side that it comes from, so that several stay apart.
  const port = (point, other) => {
    const lean = Math.max(-point.width / 3, Math.min(point.width / 3, (other.x - point.x) / 4));
    return point.x + lean + (goesBack && point.width ? 12 : 0);
  };
  let d = `M${port(first, route[1])},${first.y + first.height}`;
  route.slice(1).forEach((lower, index) => {
    const upper = route[index];
    const [start, end, middle] = [port(upper, lower), port(lower, upper), lower.y - GAP.down / 2];
    // The straight ends keep the arrowheads upright.
    d += ` V${upper.floor + 5} C${start},${middle} ${end},${middle} ${end},${lower.y - 5} V${lower.y}`;
  });
  const x = (port(first, route[1]) + port(route[1], first)) / 2 + 4;
  return [
    shape("path", { ...attributes, d, [goesBack ? "marker-start" : "marker-end"]: "url(#head)" }),
    shape("text", { class: "label", x, y: first.floor + GAP.down / 2 + 3 }, label),
  ];
}

function boxOfRows({ rows, x, y, width, height }) {
  const lines = rows.map((row, index) => {
    const top = 3 + index * ROW_HEIGHT;
    const line = shape("g", { "data-row": "" },
      shape("rect", { class: "line", x: 1, y: top, width: width - 2, height: ROW_HEIGHT }),
      shape("text", { x: 8, y: top + 14 }, shortened(row.text)));
    return Object.assign(line, { row });
  });
  const box = shape("g", { transform: `translate(${x - width / 2},${y})` }, shape("rect", { class: "box", width, height, rx: 5 }));
  lines.forEach((line) => box.append(line));
  return box;
}

// A node is a list of rows. An edge has `from`, `to`, `label` and `kind`, and goes back if `to` is no later.
function layeredGraph(nodes, edges, stage) {
  const boxes = nodes.map((rows) => ({
    rows, depth: 0, above: [], below: [],
    width: rows.reduce((most, row) => Math.max(most, shortened(row.text).length), 0) * CHARACTER_WIDTH + 16,
    height: rows.length * ROW_HEIGHT + 6,
  }));
  const layers = boxes.length <= MOST_POINTS && layer(boxes, edges);
  if (!layers) return tooLarge(stage);
  const { left, width, height } = position(layers);
  const head = shape("marker",
    { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto-start-reverse" },
    shape("path", { d: "M0,0 L8,4 L0,8 z" }));
  return shape("svg", { width, height, viewBox: `${left} 0 ${width} ${height}` },
    head, ...edges.flatMap(arrow), ...boxes.map(boxOfRows));
}

function controlFlowGraph(rows, blocks) {
  const edges = blocks.flatMap(([, , successors], from) => successors.map(([to, label]) => ({ from, to, label, kind: "" })));
  return layeredGraph(blocks.map(([start, end]) => rows.slice(start, end)), edges, "cfg");
}

// Several dependences between two steps share one arrow.
function dependenceGraph(rows, dependences) {
  const steps = [...new Set(dependences.flatMap(([from, to]) => [from, to]))].sort((a, b) => a - b);
  if (!steps.length) return element("p", "note", "No step of this function's ANF depends on another.");
  const numbers = new Map(steps.map((row, number) => [row, number]));
  const edges = [...Map.groupBy(dependences, ([from, to]) => `${from} ${to}`).values()].map((group) => {
    const [from, to, kind] = group[0];
    return { from: numbers.get(from), to: numbers.get(to), kind, label: [...new Set(group.map(([, , kind]) => kind))].join(", ") };
  });
  const nodes = steps.map((row) => [{ ...rows[row], text: rows[row].text.trim().replace(/ \{$/, "") }]);
  return layeredGraph(nodes, edges, "dag");
}
