// SPDX-License-Identifier: GPL-2.0-or-later
// Where each partition lies in physical memory.

function addLayout(layout) {
  if (!layout) {
    add(byId("layout"), "p", "There is no memory map; give one with --map.");
    return;
  }
  const { starts, lanes } = layout, height = lanes.length * 18;

  addCanvas(addCard(byId("layout")), "Partitions in physical memory", height + 34, (pen, width) => {
    const plot = new Plot(pen, 205, 0, width, height, starts.length, lanes.length);
    lanes.forEach((lane, row) => {
      write(pen, lane.name, 0, plot.y(row + 0.5), "left", "--text");
      write(pen, sizeWords(lane.size), plot.left - 8, plot.y(row + 0.5), "right");
      const ink = style(lane.name.startsWith("partition") ? "--accent" : "--faint");
      lane.percents.forEach((percent, column) => {
        pen.globalAlpha = percent && 0.2 + 0.008 * percent;
        plot.fill(column, row, ink, 2);
      });
      pen.globalAlpha = 1;
    });
    const stride = Math.ceil(starts.length * 150 / Math.max(150, width - plot.left));
    for (let column = 0; column + stride * 0.8 <= starts.length; column += stride) {
      write(pen, starts[column], plot.x(column) + 4, height + 10, "left");
      pen.fillRect(plot.x(column), height, 1, 14);
    }
    write(pen, "physical address, with holes left out", width, height + 27, "right");
    return plot;
  }, (column, row) =>
    `${lanes[row].name}: ${sizeWords(lanes[row].size)} ` +
    `in ${counted(lanes[row].ranges, "range")}\n` +
    `${lanes[row].percents[column]}% of the memory from ${starts[column]}`);
}
