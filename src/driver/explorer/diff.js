// What a pass changed. Lines are compared by their place in the source and by their text less the numbers of
// temporaries and blocks, which shift whenever an earlier one goes.

function likeness(row) {
  return `${row.place?.line}:${row.place?.column} ${row.text.replace(/\b([tb])\d+\b|(?<=[a-z_]\w*)\.\d+\b/gi, "$1")}`;
}

// The longest run of `pairs` whose first members rise, by patience sorting.
function longestRise(pairs) {
  const tops = [];
  for (const pair of pairs) {
    let [low, high] = [0, tops.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tops[middle].pair[0] < pair[0]) low = middle + 1;
      else high = middle;
    }
    tops[low] = { pair, before: tops[low - 1] };
  }
  const run = [];
  for (let link = tops.at(-1); link; link = link.before) run.push(link.pair);
  return run.reverse();
}

// The rows of `after`, with those of `before` that went, each marked with its `change`.
function difference(before, after) {
  // A line is tried against the few old ones nearest its own rank among its likes, to keep the work linear.
  const REACH = 12;
  const likes = Map.groupBy(before.keys(), (index) => likeness(before[index]));
  const ranks = new Map();
  const pairs = after.flatMap((row, index) => {
    const key = likeness(row);
    const rank = ranks.get(key) ?? 0;
    ranks.set(key, rank + 1);
    const candidates = (likes.get(key) ?? []).slice(Math.max(0, rank - REACH), rank + REACH);
    return candidates.reverse().map((old) => [old, index]);
  });
  const rows = [];
  let [old, fresh] = [0, 0];
  for (const [keptOld, keptFresh] of [...longestRise(pairs), [before.length, after.length]]) {
    for (; old < keptOld; old++) rows.push({ ...before[old], change: "removed" });
    for (; fresh < keptFresh; fresh++) rows.push({ ...after[fresh], change: "added" });
    if (fresh < after.length) rows.push(after[fresh]);
    [old, fresh] = [old + 1, fresh + 1];
  }
  return rows;
}
