// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph, with callers above their callees. Only the frames that can be seen are elements.

const FRAME_HEIGHT = 18;
const LEVELS_ABOVE = 6; // of the frame that is zoomed to
const LEVELS_BELOW = 64;
const MOST_CALLERS = 100;
const NARROWEST = 2; // pixels

// The root, and then each frame before its callees. `start` is in instructions from the left.
function flameFrames({ nodes, functions, total }) {
  const frames = [{ name: "all", total, self: 0, depth: 0, start: 0, next: 0, callees: [] }];
  const path = [frames[0]];

  for (const [depth, number, cost, self, calls] of nodes) {
    const caller = path[depth];
    const frame = { ...functions[number], total: cost, self, calls, caller, depth: depth + 1,
      start: caller.next, next: caller.next, callees: [] };
    caller.next += cost;
    caller.callees.push(frame);
    frames.push(path[depth + 1] = frame);
  }
  return frames;
}

function frameKind({ name, dso }) {
  if (!dso) return name.startsWith("0xc0") && name.length === 18 ? "kernel" : "other";
  if (/\.so(\.|$)|^\[vdso/.test(dso)) return "library";
  return dso.includes("/") ? "program" : "kernel";
}

function describeFrame(frame) {
  const { name, dso, total, self, calls, start, next } = frame, all = report.flame.total;
  const cut = total - self - (next - start);
  return [functionWords(name, dso),
    `${counted(total, "instruction")}, ${shareWords(total, all)}`,
    frame.caller && `${grouped(self)} of its own, ${counted(calls, "call")}`,
    cut > 0 && `${grouped(cut)} in callees that the page leaves out`].filter(Boolean);
}

// Of "void geo::sort<int>(int*) const", "geo::sort"
function bareName(name) {
  let bare = name.replace(/\(anonymous namespace\)::/g, "").replace(/(?<!operator)\(.*/, "");
  for (let before; before !== bare;) [before, bare] = [bare, bare.replace(/<[^<>]*>/g, "")];
  return bare.includes("operator") ? bare : bare.slice(bare.lastIndexOf(" ") + 1);
}

function showCallers(matches, whole) {
  const card = byId("flame-callers"), byName = new Map();

  for (const { caller, calls, total } of matches) {
    const key = `${caller.name} ${caller.dso}`;
    const sum = byName.get(key) ||
      { name: caller.caller ? caller.name : "(unknown)", dso: caller.dso, calls: 0, total: 0 };
    byName.set(key, { ...sum, calls: sum.calls + calls, total: sum.total + total });
  }
  card.replaceChildren();
  if (!matches.length) return;
  const rows = [...byName.values()].sort((a, b) => b.total - a.total),
    shown = rows.slice(0, MOST_CALLERS);
  const column = (name, kind, cell) => ({ name, kind, cells: shown.map(cell) });
  add(card, "h3", "Callers of the matches, and what those calls cost");
  addTable(card, { title: "Callers",
    footnote: rows.length > shown.length &&
      `and ${counted(rows.length - shown.length, "cheaper caller")}`,
    columns: [column("share", "share", row => shareWords(row.total, whole)),
      column("total", "number", row => grouped(row.total)),
      column("calls", "number", row => grouped(row.calls)),
      column("name", "text", row => row.name),
      column("dso", "text", row => row.dso ? fileWords(row.dso) : null)] });
}

class Flame {
  constructor(graph, frames) {
    Object.assign(this, { graph, frames, zoomed: frames[0], chosen: frames[0], matches: [] });
    this.elements = new Map();
    graph.onkeydown = event => this.press(event);
    graph.onmouseleave = hideTip;
    new ResizeObserver(() => graph.clientWidth !== this.width && this.draw()).observe(graph);
  }

  place(frame, level, left, width) {
    const element =
      add(this.graph, "button", width * this.width > 24 ? frame.name : "", frameKind(frame));
    element.tabIndex = -1;
    element.setAttribute("aria-label", frame.name);
    element.classList.toggle("above", frame.depth < this.zoomed.depth);
    element.classList.toggle("match", Boolean(frame.matches));
    Object.assign(element.style,
      { top: `${level * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%` });
    element.onclick = () => this.zoom(frame);
    element.onmousemove = event =>
      showTip(describeFrame(frame).join("\n"), event.clientX, event.clientY);
    this.elements.set(frame, element);
    this.levels = Math.max(this.levels, level + 1);
    return element;
  }

  placeTree(frame, level) {
    const { start, total, depth } = this.zoomed;
    const element = this.place(frame, level, (frame.start - start) / total, frame.total / total);
    const wide = frame.callees.filter(callee => callee.total / total * this.width >= NARROWEST);

    if (frame.depth - depth < LEVELS_BELOW)
      for (const callee of wide) this.placeTree(callee, level + 1);
    else if (wide.length) this.deeper = element.textContent = `${frame.name} \u2026`;
  }

  draw() {
    const focused = this.graph.contains(document.activeElement), above = [];

    for (let at = this.zoomed.caller; at; at = at.caller)
      if (above.length < LEVELS_ABOVE || !at.caller) above.unshift(at);
    Object.assign(this, { width: this.graph.clientWidth, levels: 0, deeper: null });
    this.graph.replaceChildren();
    this.elements.clear();
    above.forEach((frame, level) => this.place(frame, level, 0, 1));
    if (above.length < this.zoomed.depth)
      this.graph.firstChild.textContent =
        `all, then ${counted(this.zoomed.depth - above.length, "more frame")}`;
    this.placeTree(this.zoomed, above.length);
    this.graph.style.height = `${this.levels * FRAME_HEIGHT}px`;
    this.choose(this.elements.has(this.chosen) ? this.chosen : this.zoomed, focused);
  }

  // The chosen frame is the graph's one tab stop, and the line below the graph describes it.
  choose(frame, focus) {
    const status = byId("flame-status"), listing = listingOf(frame.name, frame.dso);

    for (const [other, element] of this.elements) element.tabIndex = other === frame ? 0 : -1;
    this.chosen = frame;
    status.textContent = describeFrame(frame).join(" \u00b7 ") + " ";
    if (listing) addLink(status, "listing", listing);
    if (this.deeper) add(status, "span", " Frames with \u2026 go deeper: zoom to see.");
    if (!focus) return;
    this.elements.get(frame).focus({ preventScroll: true });
    this.elements.get(frame).scrollIntoView({ block: "nearest" });
    status.scrollIntoView({ block: "nearest" });
  }

  zoom(frame) {
    this.zoomed = this.chosen = frame;
    hideTip();
    this.draw();
    this.graph.parentNode.scrollTop = 0;
  }

  press(event) {
    const drawn = [...this.elements.keys()], { chosen } = this;
    const level = drawn.filter(frame => frame.depth === chosen.depth), at = level.indexOf(chosen);
    const before = drawn[drawn.indexOf(chosen) - 1], after = drawn[drawn.indexOf(chosen) + 1];
    const moves = { ArrowLeft: level[at - 1], ArrowRight: level[at + 1],
      ArrowUp: this.elements.has(chosen.caller) ? chosen.caller : before,
      ArrowDown: after && after.depth > chosen.depth && after };

    if (event.key === "Enter") this.zoom(chosen);
    else if (event.key in moves) this.choose(moves[event.key] || chosen, true);
    else return;
    event.preventDefault();
  }

  // A function that has this very name hides those that only contain it, unless all are `wanted`.
  // `matches` has the outermost frames, so that recursion counts once.
  search(text, wanted) {
    const sought = text.trim().toLowerCase(), found = byId("flame-found");
    const names = [...new Set(report.flame.functions.map(({ name }) => name))]
      .filter(name => sought && name.toLowerCase().includes(sought));
    const exact =
      names.filter(name => [name, bareName(name)].some(form => form.toLowerCase() === sought));
    const chosen = new Set(exact.length && !wanted ? exact : names);

    for (const frame of this.frames.slice(1)) {
      frame.matches = chosen.has(frame.name);
      frame.inMatch = frame.caller.matches || frame.caller.inMatch;
    }
    this.matches = this.frames.filter(frame => frame.matches && !frame.inMatch)
      .sort((a, b) => b.total - a.total);
    const total = this.matches.reduce((sum, frame) => sum + frame.total, 0);
    found.textContent = !sought ? "" : !total ? "no frame matches" :
      `${report.flame.omitted ? "at least " : ""}${counted(total, "instruction")}, ` +
      `${shareWords(total, report.flame.total)}, in ${counted(this.matches.length, "stack")}` +
      (chosen.size > 1 ? ` of ${counted(chosen.size, "function")}` : "");
    if (chosen.size < names.length)
      add(found, "button", `Add ${counted(names.length - chosen.size, "longer name")}`).onclick =
        () => this.search(text, true);
    showCallers(this.matches, total);
    this.graph.classList.toggle("searched", Boolean(sought));
    this.draw();
  }

  zoomToNextMatch() {
    if (this.matches.length)
      this.zoom(this.matches[(this.matches.indexOf(this.zoomed) + 1) % this.matches.length]);
  }
}

function addFlame(data) {
  const flame = new Flame(byId("flame"), flameFrames(data)), search = byId("flame-search");

  search.oninput = () => flame.search(search.value);
  search.onkeydown = event => {
    if (event.key === "Enter") flame.zoomToNextMatch();
  };
  // The browser's own Escape would clear the search at once.
  byId("flame-card").onkeydown = event => {
    if (event.key !== "Escape" || flame.zoomed === flame.frames[0]) return;
    event.preventDefault();
    flame.zoom(flame.frames[0]);
  };
  byId("flame-reset").onclick = () => {
    flame.search(search.value = "");
    flame.zoom(flame.frames[0]);
  };
  addEventListener("keydown", event => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  if (data.omitted)
    add(byId("flame-card"), "p",
      `The page leaves out the ${counted(data.omitted, "cheapest stack")}; ` +
      "htmtap report --tree has all.");
  flame.draw();
}
