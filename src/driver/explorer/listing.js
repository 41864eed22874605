// A listing that a user can scroll and step through. Only the rows in sight exist as elements, so a long
// listing costs no more than a short one. Text always enters the page as text, never as markup.

const ROW_HEIGHT = 19;
const SPARE_ROWS = 10;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

class Listing {
  // `draw` gives the element of a row, and `choose` hears of the row that the user picks.
  constructor(id, draw, choose) {
    Object.assign(this, { box: document.getElementById(id), draw, choose, rows: [], cursor: -1, note: "" });
    this.heading = element("div", "lanes");
    this.body = element("div", "rows");
    this.box.append(this.heading, this.body);
    Object.assign(this.box, { className: "listing", tabIndex: 0, role: "listbox" });
    this.box.addEventListener("scroll", () => this.paint());
    this.box.addEventListener("keydown", (event) => this.press(event));
    this.body.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      // Painting would undo a selection of text.
      if (row && getSelection().isCollapsed) this.pick(Number(row.dataset.index));
    });
    new ResizeObserver(() => this.paint()).observe(this.box);
  }

  // `note` stands in for the rows if there are none.
  show(rows, note = "") {
    Object.assign(this, { rows, note, cursor: -1 });
    this.paint();
  }

  rowsInSight() {
    return Math.floor((this.box.clientHeight - this.heading.offsetHeight) / ROW_HEIGHT);
  }

  paint() {
    this.body.style.height = this.rows.length ? `${this.rows.length * ROW_HEIGHT}px` : "";
    this.body.style.width = this.rows.length ? "" : "auto";
    this.body.style.paddingTop = 0;
    const first = Math.max(0, Math.floor(this.box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const drawn = this.rows.slice(first, first + this.rowsInSight() + 2 * SPARE_ROWS).map((row, offset) => {
      const index = first + offset;
      const made = this.draw(row, index);
      Object.assign(made, { id: `${this.box.id}-${index}`, role: "option", ariaSelected: index === this.cursor });
      made.dataset.index = index;
      return made;
    });
    this.body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.body.replaceChildren(...(this.rows.length ? drawn : [element("p", "note", this.note)]));
    this.box.setAttribute("aria-activedescendant", `${this.box.id}-${this.cursor}`);
  }

  // Moves the cursor, and scrolls if that leaves it out of sight.
  reveal(index, rowsAbove = Math.floor(this.rowsInSight() / 3)) {
    const top = this.box.scrollTop / ROW_HEIGHT;
    if (index >= 0) {
      this.cursor = index;
      if (index < top || index + 1 > top + this.rowsInSight()) this.box.scrollTop = (index - rowsAbove) * ROW_HEIGHT;
    }
    this.paint();
  }

  pick(index) {
    this.reveal(index, index < this.cursor ? 0 : this.rowsInSight() - 1);
    this.choose(this.rows[index], this);
  }

  press(event) {
    const page = this.rowsInSight();
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    if (!(event.key in steps) || !this.rows.length) return;
    event.preventDefault();
    this.pick(Math.max(0, Math.min(this.rows.length - 1, this.cursor + steps[event.key])));
  }
}
