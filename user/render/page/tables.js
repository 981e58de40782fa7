// SPDX-License-Identifier: GPL-2.0-or-later
// Tables that sort, tables that explain a row of another, and annotated listings.

function sortKey(kind, cell) {
  if (kind === "text") return cell;
  if (kind === "share") return cell.startsWith("<") ? 0 : parseFloat(cell);
  return BigInt(cell.replace(/,/g, ""));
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

// The id of a function's listing, or null. Without its file, the name must be the only such.
function listingOf(name, dso) {
  const index = report.listings.findIndex(listing =>
    listing.name === name && (!dso || fileWords(listing.dso || "") === fileWords(dso)));
  if (index < 0) return null;
  return dso || report.flame.functions.filter(other => other.name === name).length < 2 ?
    `listing-${index}` : null;
}

function addCell(row, columns, column, index) {
  const text = column.cells[index], dsos = columns.find(other => other.name === "dso");
  const listing = ["name", "sym"].includes(column.name) && listingOf(text, dsos && dsos.cells[index]);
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

// Returns the rows, in their first order.
function addTable(card, { title, footnote, columns }) {
  const table = add(addScroller(card, title), "table");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const rows = (columns.length ? columns[0].cells : []).map(() => add(body, "tr"));

  for (const [index, column] of columns.entries()) {
    addHeading(head, column, sign => sortRows(body, rows, sortedBy(columns, index), sign));
    rows.forEach((row, i) => addCell(row, columns, column, i));
  }
  if (footnote) add(card, "p", footnote);
  return rows;
}

// A narrow window shows only a table's first columns.
function withNameFirst(grid) {
  return { ...grid, columns: [...grid.columns].sort((a, b) => (b.name === "name") - (a.name === "name")) };
}

// One card below the table shows the details of the row that was chosen, at first the first.
function addDetails(parent, rows, grids) {
  const card = add(parent, "div", "", "card wide");
  const show = grid => {
    card.replaceChildren();
    add(card, "h3", grid.title);
    addTable(card, grid);
    rows.forEach((row, index) => row.classList.toggle("chosen", index === grid.detailsOf - 1));
  };

  card.id = "details";
  add(rows[0].closest("table").tHead.rows[0], "th");
  for (const grid of grids) {
    const row = rows[grid.detailsOf - 1];
    add(add(row, "td", "", "details"), "a", "details").href = "#details";
    row.onclick = event => {
      event.preventDefault();
      show(grid);
      card.scrollIntoView({ block: "nearest" });
    };
  }
  show(grids[0]);
}

function addTables(parent, grids) {
  const details = grids.filter(grid => grid.detailsOf);

  grids.forEach((grid, index) => {
    if (grid.detailsOf) return;
    const rows = addTable(addCard(parent, grid.title), grid);
    if (details.length && details[0] === grids[index + 1]) addDetails(parent, rows, details);
  });
}

// A row without a count is a line of source, which the instructions below it belong to.
function addListing({ name, dso, total, footnote, columns }, index) {
  const counts = columns[0].cells.map(cell => Number(cell.replace(/,/g, "")));
  const most = Math.max(...counts);
  const card = addCard(byId("listings"), name, `${dso ? fileWords(dso) + ", " : ""}` +
    `${counted(total, "instruction")}, ${shareWords(total, report.flame.total)}`, true);
  const table = add(addScroller(card, name), "table", "", "listing");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");

  card.id = `listing-${index}`;
  for (const column of columns) add(head, "th", column.name, column.kind);
  counts.forEach((count, i) => {
    const row = add(body, "tr", "", !columns[0].cells[i] ? "source" : count ? "" : "idle");
    for (const column of columns) add(row, "td", column.cells[i], column.kind);
    row.firstChild.classList.add("share");
    row.firstChild.style.setProperty("--share", `${100 * count / most}%`);
  });
  if (footnote) add(card, "p", footnote);
  card.ontoggle = () => {
    const hottest = body.rows[counts.indexOf(most)];
    table.parentNode.scrollTop = hottest.offsetTop - table.parentNode.clientHeight / 2;
  };
  return card;
}

// The hottest function that has source lines is open, or else the hottest.
function addListings(listings) {
  const cards = listings.map(addListing);
  const first = cards.find((_, i) => listings[i].lines) || cards[0];
  if (first) first.open = true;
}
