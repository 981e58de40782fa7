// SPDX-License-Identifier: GPL-2.0-or-later
// Fills the page. A section with nothing to show goes, and the others get a link at the top.

function fillSection(name, wanted, fill) {
  const section = byId(`${name}-section`);
  if (!wanted) {
    section.remove();
    return;
  }
  add(byId("nav"), "a", section.dataset.link).href = `#${section.id}`;
  fill(byId(name));
}

const hasCalls = report.flame.nodes.some(([depth]) => depth);
const callTables = [...report.threads, ...hasCalls ? report.calls.map(withNameFirst) : []];

document.title += `: ${report.title}`;
byId("title").textContent = report.title;
for (const [name, text] of report.facts) {
  const fact = add(byId("facts"), "div");
  add(fact, "dt", name);
  add(fact, "dd", text);
}
report.listings.slice(0, 3).forEach(({ name, dso, total }, index) => {
  const lead = byId("hottest");
  lead.append(index ? ", " : "Hottest: ");
  addLink(lead, functionWords(name.length > 60 ? bareName(name).slice(0, 60) : name, dso),
    `listing-${index}`);
  lead.append(` ${shareWords(total, report.flame.total)}`);
});
for (const text of report.warnings) add(byId("warnings"), "li", text);
addEventListener("scroll", hideTip, true);
fillSection("asked", report.asked.length, parent => addTables(parent, report.asked));
fillSection("flame", hasCalls, () => addFlame(report.flame));
fillSection("calls", callTables.length, parent => addTables(parent, callTables));
fillSection("listings", report.listings.length, () => addListings(report.listings));
fillSection("overview", report.overview.length, parent => addTables(parent, report.overview));
fillSection("heat", true, () => addHeatMaps(report.heat));
fillSection("layout", true, () => addLayout(report.layout));

// What gets the focus must not lie under the links, which take several lines in a narrow window.
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${byId("nav").offsetHeight + 8}px`;
}).observe(byId("nav"));
addEventListener("hashchange", openTarget);
addEventListener("load", openTarget);
