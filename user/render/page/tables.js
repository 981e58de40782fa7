// SPDX-License-Identifier: GPL-2.0-or-later
// Tables that sort, tables that explain a row of another, and annotated listings.

const narrowness = matchMedia("(max-width: 600px)");
const NAME_COLUMNS = ["name", "sym", "function", "place"];

function sortKey(kind, cell) {
  if (kind === "text") return cell;
  if (kind === "share") return cell.startsWith("<") ? 0 : parseFloat(cell);
  return /^([-+]?[\d,]+|0x[\da-f]+)$/.test(cell) ? BigInt(cell.replace(/[,+]/g, "")) : cell;
}

// Unknown values go last, whichever way the column is sorted.
function sortRows(body, rows, { kind, cells }, sign) {
  const keys = cells.map(cell => cell === null ? null : sortKey(kind, cell));
  const order = keys.map((_, i) => i).sort((a, b) =>
    (keys[a] === null) - (keys[b] === null) || sign * compare(keys[a], keys[b]) || a - b);
  for (const i of order) body.appendChild(rows[i]);
}

function addHeading(head, column, sort) {
  const heading = add(head, "th", "", column.kind);
  add(heading, "button", column.name).onclick = () => {
    const was = heading.getAttribute("aria-sort");
    const ascending = was ? was === "descending" : ["text", "address"].includes(column.kind);
    for (const other of head.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    sort(ascending ? 1 : -1);
  };
}

// Shares are rounded, so they are sorted by the counts that follow them.
function sortedBy(columns, index) {
  const next = columns[index + 1];
  return columns[index].kind === "share" && next && next.kind === "number" ? next : columns[index];
}

// The id of a function's listing, or null. No other function may look the same.
function listingOf(name, dso) {
  const fits = other =>
    other.name === name && (!dso || fileWords(other.dso || "") === fileWords(dso));
  const index = report.listings.findIndex(fits);
  return index >= 0 && report.flame.functions.filter(fits).length < 2 ? `listing-${index}` : null;
}

function addCell(row, columns, column, index) {
  const text = column.cells[index], dsos = columns.find(other => other.name === "dso");
  const listing = ["name", "sym", "function"].includes(column.name) &&
    listingOf(text, dsos && dsos.cells[index]);
  const cell = add(row, "td", listing ? "" : text === null ? "-" : text, column.kind);

  if (listing) addLink(cell, text, listing);
  if (text && text.length > 40) cell.title = text;
  if (column.kind === "share") cell.style.setProperty("--share", `${sortKey("share", text)}%`);
}

function addScroller(card, label) {
  const scroller = add(card, "div", "", "scroll");
  scroller.tabIndex = 0;
  scroller.setAttribute("aria-label", label);
  return scroller;
}

// A narrow window shows only a table's first columns, so there the name comes before the numbers.
function placeNames(table) {
  for (const row of table.rows) {
    const name = row.querySelector(".name");
    if (name) row.insertBefore(name, [...row.cells].filter(cell => cell !== name)[
      narrowness.matches ? 0 : table.dataset.name] || null);
  }
}

narrowness.addEventListener("change",
  () => document.querySelectorAll("table[data-name]").forEach(placeNames));

// Returns the rows, in their first order.
function addTable(card, { title, footnote, columns }) {
  const table = add(addScroller(card, title), "table");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const rows = (columns.length ? columns[0].cells : []).map(() => add(body, "tr"));

  for (const [index, column] of columns.entries()) {
    addHeading(head, column, sign => sortRows(body, rows, sortedBy(columns, index), sign));
    rows.forEach((row, i) => addCell(row, columns, column, i));
  }
  const name = [columns.findIndex(column => NAME_COLUMNS.includes(column.name)),
    columns.findIndex(column => column.kind === "text")].find(index => index >= 0);
  if (name !== undefined) {
    for (const row of table.rows) row.cells[name].classList.add("name");
    table.dataset.name = name;
    placeNames(table);
  }
  if (footnote) add(card, "p", footnote);
  return rows;
}

// The table of calls is too wide for most windows.
function withNameFirst(grid) {
  return { ...grid,
    columns: [...grid.columns].sort((a, b) => (b.name === "name") - (a.name === "name")) };
}

// One card below the table shows the details of the row that was chosen, at first the first.
function addDetails(parent, rows, grids) {
  const card = add(parent, "div", "", "card wide");
  const show = number => {
    card.replaceChildren();
    for (const grid of grids.filter(({ detailsOf }) => detailsOf === number)) {
      add(card, "h3", grid.title);
      addTable(card, grid);
    }
    rows.forEach((row, index) => row.classList.toggle("chosen", index === number - 1));
  };

  card.id = "details";
  add(rows[0].closest("table").tHead.rows[0], "th");
  for (const number of new Set(grids.map(grid => grid.detailsOf))) {
    const row = rows[number - 1];
    add(add(row, "td", "", "details"), "a", "details").href = "#details";
    row.onclick = event => {
      if (event.target.closest("td:not(.details) a")) return;
      event.preventDefault();
      show(number);
      card.scrollIntoView({ block: "nearest" });
    };
  }
  show(grids[0].detailsOf);
}

function addTables(parent, grids) {
  const details = grids.filter(grid => grid.detailsOf);

  grids.forEach((grid, index) => {
    if (grid.detailsOf) return;
    const rows = addTable(addCard(parent, grid.title), grid);
    if (details.length && details[0] === grids[index + 1]) addDetails(parent, rows, details);
  });
}

const centre = row => {
  const scroller = row.closest(".scroll");
  scroller.scrollTop = row.offsetTop - scroller.clientHeight / 2;
};

// A branch that ends in "=> 0x8c" leads to the row with that offset.
function linkBranch(row, rows, offsets) {
  const [, text, offset] = row.lastChild.textContent.match(/^( {4}.* => )(0x[0-9a-f]+)$/) || [];
  const target = rows[offsets.indexOf(offset)];
  if (!target) return;
  row.lastChild.textContent = text;
  add(row.lastChild, "button", offset).onclick = () => {
    for (const other of rows) other.classList.toggle("chosen", other === target);
    centre(target);
  };
}

// A row without a count is a line of source, which the instructions below it belong to.
function addListing({ name, dso, total, footnote, columns }, index) {
  const cells = key => (columns.find(column => column.name === key) || { cells: [] }).cells;
  const [counts, lines] =
    ["count", "line"].map(key => cells(key).map(cell => Number(cell.replace(/,/g, ""))));
  const ranked = lines.length ? lines : counts, most = Math.max(...counts),
    hottest = Math.max(...ranked);
  const card = addCard(byId("listings"), name, `${dso ? fileWords(dso) + ", " : ""}` +
    `${counted(total, "instruction")}, ${shareWords(total, report.flame.total)}`, true);
  const table = add(addScroller(card, name), "table", "", "listing");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");

  card.id = `listing-${index}`;
  for (const column of columns) add(head, "th", column.name, column.kind);
  const rows = counts.map((count, i) => {
    const row = add(body, "tr", "", !cells("count")[i] ? "source" : count ? "" : "idle");
    for (const column of columns) {
      const cell = add(row, "td", column.cells[i], column.kind);
      const share = { count: count / most, line: lines[i] / hottest }[column.name];
      if (share === undefined) continue;
      cell.classList.add("share");
      cell.style.setProperty("--share", `${100 * share}%`);
    }
    row.classList.toggle("hottest", lines[i] === hottest);
    return row;
  });
  for (const row of rows) linkBranch(row, rows, cells("symoff"));
  if (footnote) add(card, "p", footnote);
  card.ontoggle = () => centre(rows[ranked.indexOf(hottest)]);
  return card;
}

// The hottest function that has source lines is open, or else the hottest.
function addListings(listings) {
  const cards = listings.map(addListing);
  const first = cards.find((_, i) => listings[i].lines) || cards[0];
  if (first) first.open = true;
}
