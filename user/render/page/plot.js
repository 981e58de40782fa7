// SPDX-License-Identifier: GPL-2.0-or-later
// Pictures that are grids of cells, read with the pointer or the arrow keys.

const darkness = matchMedia("(prefers-color-scheme: dark)");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const style = name => getComputedStyle(document.documentElement).getPropertyValue(name);

// draw(pen, width) returns a Plot, and describe(column, row) the tip of a cell. Row -1 is above it.
function addCanvas(parent, label, height, draw, describe) {
  const canvas = add(parent, "canvas");
  let plot, cursor;

  canvas.tabIndex = 0;
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", label);
  canvas.style.height = `${height}px`;
  const paint = () => {
    if (!canvas.clientWidth) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style("--mono")}`;
    pen.textBaseline = "middle";
    plot = draw(pen, canvas.clientWidth);
    if (cursor) plot.outline(...cursor);
  };
  new ResizeObserver(paint).observe(canvas);
  addEventListener("load", paint);
  darkness.addEventListener("change", paint);
  canvas.onmousemove = event => {
    const cell = plot && plot.cellAt(event.offsetX, event.offsetY);
    showTip(cell && describe(...cell), event.clientX, event.clientY);
  };
  canvas.onmouseleave = hideTip;
  canvas.onkeydown = event => {
    const move = ARROWS[event.key];
    if (!move) return;
    event.preventDefault();
    cursor = cursor ?
      [clamp(cursor[0] + move[0], plot.columns), clamp(cursor[1] + move[1], plot.rows)] :
      [0, 0];
    paint();
    const y = canvas.getBoundingClientRect().top + plot.y(cursor[1]);
    scrollBy(0, y - Math.max(Math.min(y, innerHeight - 40), byId("nav").offsetHeight + 10));
    showCursor();
  };
  const showCursor = () => {
    const box = canvas.getBoundingClientRect();
    const y = cursor && box.top + plot.y(cursor[1] + 1);
    if (cursor && y > 0 && y < innerHeight)
      showTip(describe(...cursor), box.left + plot.x(cursor[0]), y);
  };
  // Scrolling hides the tip. That of the keyboard's cursor moves along instead.
  document.addEventListener("scroll", showCursor);
  canvas.onblur = () => {
    cursor = null;
    hideTip();
    paint();
  };
}

function write(pen, text, x, y, align, ink = "--faint") {
  pen.fillStyle = style(ink);
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

// A rectangle of equal cells, whose edges fall on whole pixels.
class Plot {
  constructor(pen, left, top, right, bottom, columns, rows) {
    Object.assign(this,
      { pen, left, top, right: Math.max(right, left + 1), bottom, columns, rows });
    pen.fillStyle = style("--page");
    pen.fillRect(left, top, this.right - left, bottom - top);
  }

  x(column) {
    return Math.round(this.left + column * (this.right - this.left) / this.columns);
  }

  y(row) {
    return Math.round(this.top + row * (this.bottom - this.top) / this.rows);
  }

  fill(column, row, ink, inset = 0) {
    const x = this.x(column), y = this.y(row);
    this.pen.fillStyle = ink;
    this.pen.fillRect(x, y + inset, Math.max(1, this.x(column + 1) - x),
      this.y(row + 1) - y - 2 * inset);
  }

  outline(column, row) {
    const x = this.x(column), y = this.y(row);
    this.pen.strokeStyle = style("--accent");
    this.pen.lineWidth = 2;
    this.pen.strokeRect(x - 1, y - 1, this.x(column + 1) - x + 2, this.y(row + 1) - y + 2);
  }

  cellAt(x, y) {
    if (x < this.left || x >= this.right || y >= this.bottom) return null;
    return [Math.floor((x - this.left) * this.columns / (this.right - this.left)),
      y < this.top ? -1 : Math.floor((y - this.top) * this.rows / (this.bottom - this.top))];
  }
}
