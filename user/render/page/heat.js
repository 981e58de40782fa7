// SPDX-License-Identifier: GPL-2.0-or-later
// Heat maps: address against time.

const NAME_WIDTH = 300;
const LABEL_HEIGHT = 13;
const MARKS = new Map(report.heat.marks.map(([column, ...mark]) => [column, mark]));
const COLD_TO_HOT = [[253, 231, 160], [252, 166, 70], [226, 82, 68], [150, 36, 110], [56, 15, 100]];

// The colour of a heat from 0 to 1. On a dark page the brightest is the hottest.
function colour(heat) {
  const at = (darkness.matches ? 0.85 * (1 - heat) : heat) * (COLD_TO_HOT.length - 1);
  const low = Math.min(Math.floor(at), COLD_TO_HOT.length - 2);
  const mix = COLD_TO_HOT[low].map((c, i) => c + (COLD_TO_HOT[low + 1][i] - c) * (at - low));
  return `rgb(${mix.map(Math.round)})`;
}

function drawTimeAxis(plot) {
  const { axis, step, gaps } = report.heat;
  const span = plot.columns * step;
  const least = Math.max(1, span * (20 + 8 * grouped(span).length) / (plot.right - plot.left));
  const unit =
    [1, 2, 5, 10].map(m => m * 10 ** Math.floor(Math.log10(least))).find(u => u >= least);

  for (let at = 0; at < span; at += unit) {
    const x = plot.x(at / step), text = grouped(at);
    write(plot.pen, plot.right - x > 4 * text.length ? text : "", x, plot.bottom + 13, "center");
    plot.pen.fillRect(x, plot.bottom, 1, 4);
  }
  write(plot.pen, axis, plot.left, plot.bottom + 30, "left");
  for (const column of MARKS.keys())
    write(plot.pen, "\u25cf", plot.x(column + 0.5), 6, "center", "--mark");
  for (const column of gaps) write(plot.pen, "\u25bc", plot.x(column + 0.5), 6, "center", "--gap");
}

function drawAddressAxis(plot, starts, size) {
  let free = 0;
  starts.forEach((start, row) => {
    const y = (plot.y(row) + plot.y(row + 1)) / 2;
    if (y >= free) {
      write(plot.pen, hex(start), plot.left - 9, y, "right");
      free = y + 22;
    }
    if (row && starts[row - 1] !== start + size)
      plot.pen.fillRect(plot.left - 5, plot.y(row), 5, 1);
  });
}

function drawScale(plot, most) {
  const right = plot.right - plot.pen.measureText(grouped(most)).width - 5, y = plot.bottom + 46;
  for (let i = 0; i < 64; i++) {
    plot.pen.fillStyle = colour(i / 63);
    plot.pen.fillRect(Math.round(right) - 64 + i, y - 4, 1, 8);
  }
  write(plot.pen, "log 1", right - 69, y, "right");
  write(plot.pen, grouped(most), plot.right, y, "right");
}

// "counters [anon]" or "open (libc.so.6)"
function heatName(map, { number }) {
  if (number >= report.heat.names.length) return "a name that the page has no room for";
  const [name, place] = report.heat.names[number];
  if (!place) return name;
  if (map.code) return name ? functionWords(name, place) : fileWords(place);
  return `${name ? name + " " : ""}[${place.replace(/^file:.*\//, "file:")}]`;
}

// The program's own names come first, however rare, and then those of the busiest rows.
function chooseLabels(rows, room) {
  const labels = pick => rows.map((row, index) => ({ ...pick(row), row: index }))
    .filter(label => label.named).sort((a, b) => b.count - a.count);
  const own = labels(row => row.own).slice(0, Math.ceil(room / 3));
  const others = labels(row => row)
    .filter(label => !own.some(({ row, number }) => row === label.row && number === label.number));

  for (const label of own) label.ink = "--accent";
  for (const label of others.slice(0, 5)) label.ink = "--text";
  return [...own, ...others].slice(0, room).sort((a, b) => a.row - b.row);
}

// Rows are thinner than text, so labels move apart, and a line leads from each to its row.
function drawRowNames(plot, map, rows) {
  const { pen, right, top, bottom } = plot,
    length = Math.floor((NAME_WIDTH - 30) / pen.measureText("0").width);
  const labels = chooseLabels(rows, Math.max(2, Math.floor((bottom - top) / LABEL_HEIGHT / 1.5)));
  const middle = row => (plot.y(row) + plot.y(row + 1)) / 2;

  labels.reduce((free, label) => (label.y = Math.max(free, middle(label.row))) + LABEL_HEIGHT, top);
  labels.reduceRight((free, label) => (label.y = Math.min(free, label.y)) - LABEL_HEIGHT,
    bottom + 2);
  for (const label of labels) {
    const text = `${shareWords(label.named, map.total).padStart(6)} ${heatName(map, label)}`;
    write(pen, text.length > length ? text.slice(0, length - 1) + "\u2026" : text,
      right + 28, label.y, "left", label.ink);
    pen.strokeStyle = pen.fillStyle;
    pen.lineWidth = 1;
    pen.stroke(
      new Path2D(`M ${right + 1} ${middle(label.row)} h 4 L ${right + 22} ${label.y} h 3`));
  }
}

function describeColumn(column) {
  const { unit, step, gaps } = report.heat, [marks, first] = MARKS.get(column) || [];
  return `${unit === "time" ? "ns" : unit} ` +
    `${grouped(column * step)} to ${grouped((column + 1) * step - 1)}` +
    (gaps.includes(column) ? "\n\u25bc part of the trace is missing here" : "") +
    (marks ? `\n\u25cf the program made ${counted(marks, "mark")} here` +
      `${marks > 1 ? ", first" : ":"} ${first}` : "");
}

const heatCount = (map, count) =>
  map.code ? counted(count, "instruction") : counted(count, "access", "accesses");

function describeSum(map, sum) {
  return heatCount(map, sum.count) +
    (sum.named ? `, ${shareWords(sum.named, sum.count)} in ${heatName(map, sum)}` : "");
}

// From the highest address down, each with its cells by column
function heatRows({ rows, cells }) {
  const all = rows.map(([start, count, named, number, own, ownNumber]) =>
    ({ start: BigInt(start), count, named, number, cells: [],
      own: { count: own, named: own, number: ownNumber } }));
  for (let i = 0; i < cells.length; i += 5)
    all[cells[i]].cells[cells[i + 1]] =
      { count: cells[i + 2], named: cells[i + 3], number: cells[i + 4] };
  return all.sort((a, b) => compare(b.start, a.start));
}

function addHeatMap(map, folded) {
  const { step, end } = report.heat;
  const size = BigInt(1) << BigInt(map.shift), rows = heatRows(map);
  const most =
    Math.max(...rows.map(row => row.cells.reduce((top, cell) => Math.max(top, cell.count), 1)));
  const translated = "lp" in map, named = rows.some(row => row.named);
  const title =
    `${translated ? "Partition " + map.lp : "Untranslated"}: ${map.code ? "code" : "data"}`;
  const card = addCard(byId("heat"), title, `${heatCount(map, map.total)}, by ` +
    `${translated ? "logical" : "physical"} address in rows of ${sizeWords(Number(size))}`, folded);
  const height = Math.min(rows.length * 22, Math.max(240, rows.length * 4));

  card.classList.toggle("wide", named);
  addCanvas(card, title, height + 70, (pen, width) => {
    const left = Math.ceil(pen.measureText(hex(rows[0].start)).width) + 12;
    const right = named && width > 2.5 * NAME_WIDTH ? width - NAME_WIDTH : width;
    const plot = new Plot(pen, left, 14, right, 14 + height, Math.ceil(end / step), rows.length);
    rows.forEach(({ cells }, row) => cells.forEach(({ count }, column) =>
      plot.fill(column, row, colour(most > 1 ? Math.log(count) / Math.log(most) : 1))));
    drawAddressAxis(plot, rows.map(row => row.start), size);
    drawTimeAxis(plot);
    drawScale(plot, most);
    if (right < width) drawRowNames(plot, map, rows);
    return plot;
  }, (column, row) => row < 0 ? describeColumn(column) :
    `${hex(rows[row].start)} to ${hex(rows[row].start + size - BigInt(1))}\n` +
    `cell: ${describeSum(map, rows[row].cells[column] || { count: 0 })}\n` +
    `row:  ${describeSum(map, rows[row])}\n${describeColumn(column)}`);
}

function whyNoHeatMaps({ maps, unstamped }) {
  if (!report.delivered)
    return report.filtered ? "The filters kept no record." : "The trace has no records.";
  if (unstamped >= report.delivered) return "The trace has no time stamps; use --axis seq.";
  return maps.length ? null : "No record has a physical address.";
}

// Partitions come busiest first, each with its data and then its code. A map with less than a
// thousandth of the counts is folded.
function addHeatMaps({ maps, omitted }) {
  const order = [...new Set(maps.map(map => map.lp))];
  const parent = byId("heat"), reason = whyNoHeatMaps(report.heat);
  const least = maps.reduce((sum, map) => sum + map.total, 0) / 1000;

  if (reason) {
    add(parent, "p", reason);
    return;
  }
  maps.sort((a, b) => (a.total < least) - (b.total < least) ||
    order.indexOf(a.lp) - order.indexOf(b.lp) || a.code - b.code);
  for (const map of maps) addHeatMap(map, map.total < least);
  if (omitted) add(parent, "p", `${grouped(omitted)} quieter maps are left out; --lp shows them.`);
}
