// The views of register allocation: live ranges, the reasons for spills, and the interference graph.

// Slots beyond this many get no column.
const MOST_LANES = 48;
const MOST_DRAWN_VALUES = 300;

function colour(node, value) {
  node.classList.add(value.colour === null ? "slot" : "register");
  // Registers that are next to each other get hues that are far apart.
  node.style.setProperty("--hue", (value.colour * 96) % 360);
  return node;
}

// A lane for each register and then each slot, with the live ranges that it holds in order of their start.
function lanesOf(values) {
  const rank = (value) => (value.colour === null ? 200 + parseInt(value.location.match(/\d+/)) : value.colour + (value.location.startsWith("xmm") ? 100 : 0));
  const locations = Map.groupBy(values.toSorted((a, b) => rank(a) - rank(b)), (value) => value.location);
  return [...locations].slice(0, MOST_LANES).map(([location, occupants]) => ({
    location,
    ranges: occupants.flatMap((value) => value.ranges.map(([start, end]) => ({ value, start, end }))).sort((a, b) => a.start - b.start),
  }));
}

// Where one value ends in the row in which the next starts, the cell shows the new one.
function laneCell(lane, row) {
  const range = lane.ranges.findLast(({ start }) => start <= row);
  if (!range || range.end < row) return element("span", "lane");
  const isFirst = range.start === row;
  const cell = element("span", `lane live${isFirst ? " first" : ""}`, isFirst ? range.value.name : "");
  cell.title = `${range.value.name} in ${lane.location}`;
  return colour(cell, range.value);
}

// Each has a button that calls `visit` with the row where the slot is first written, and the place of the cause.
function spillItems(values, places, visit) {
  const items = values.flatMap(({ name, location, reasons, ranges }) => reasons.map(([reason, number]) => {
    const place = places[number];
    const button = element("button", "", name.slice(1, -1));
    button.onclick = () => visit(ranges.reduce((first, [start]) => Math.min(first, start), Infinity), place);
    return element("li", "", button, ` is spilled to ${location}${place ? ` at line ${place.line}` : ""}: ${reason}.`);
  }));
  return items.length ? items : [element("li", "", "Nothing is spilled: every value stays in a register.")];
}

// The values stand round a circle in the order of their definitions, so that most edges are short.
function interferenceGraph({ values, interferences }) {
  const RADIUS = 23;
  const held = values.filter((value) => value.colour !== null);
  if (!held.length) return element("p", "note", "This function keeps nothing in a register.");
  if (held.length > MOST_DRAWN_VALUES) return tooLarge("interference");
  const ring = Math.max(130, (held.length * (2 * RADIUS + 5)) / (2 * Math.PI));
  const spots = new Map(held.map((value, index) => {
    const angle = (2 * Math.PI * index) / held.length;
    return [value, { x: ring * Math.sin(angle), y: -ring * Math.cos(angle), edges: [] }];
  }));
  const size = 2 * (ring + RADIUS + 10);
  const picture = shape("svg", { viewBox: `${-size / 2} ${-size / 2} ${size} ${size}` });
  // It shrinks to fit the pane, but not so far that its names cannot be read.
  picture.style.cssText = `height: 99%; min-height: ${size * 0.75}px; max-height: ${size * 1.3}px; aspect-ratio: 1`;
  for (const ends of interferences) {
    const [a, b] = ends.map((end) => spots.get(values[end]));
    // It bends toward the centre, or it would hide behind the values between its ends.
    const edge = shape("path", { class: "rivalry", d: `M${a.x},${a.y} Q${(a.x + b.x) / 4},${(a.y + b.y) / 4} ${b.x},${b.y}` });
    [a, b].forEach((spot) => spot.edges.push(edge));
    picture.append(edge);
  }
  for (const [value, { x, y, edges }] of spots) {
    const node = shape("g", { class: "value", transform: `translate(${x},${y})`, tabindex: 0 },
      shape("title", {}, `${value.name} in ${value.location} interferes with ${edges.length}`),
      shape("circle", { r: RADIUS }),
      shape("text", { y: -2, "font-weight": "bold" }, value.name),
      shape("text", { y: 11 }, value.location));
    for (const [event, isLit] of Object.entries({ mouseenter: true, focus: true, mouseleave: false, blur: false })) {
      node.addEventListener(event, () => edges.forEach((edge) => edge.classList.toggle("lit", isLit)));
    }
    picture.append(colour(node, value));
  }
  return picture;
}
