// SPDX-License-Identifier: GPL-2.0-or-later
// What all parts of the page use. The scripts of this folder are joined into one.
// Names come from the traced system: they enter the page as textContent, never as markup.
/* global BigInt */
"use strict";

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const tip = byId("tip");

function add(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text || "";
  if (className) element.className = className;
  return element;
}

function addCard(parent, title, detail, foldable) {
  const card = add(parent, foldable ? "details" : "div", "", "card");
  if (title) add(add(foldable ? add(card, "summary") : card, "h3", title), "small", detail);
  return card;
}

const grouped = number => number.toLocaleString("en-US");
const counted = (count, one, many = one + "s") => `${grouped(count)} ${count === 1 ? one : many}`;
const hex = number => "0x" + number.toString(16);
const compare = (a, b) => (a > b) - (a < b);
const clamp = (value, count) => Math.max(0, Math.min(value, count - 1));
const fileWords = dso =>
  dso === "[kernel.kallsyms]" ? "kernel" : dso.slice(dso.lastIndexOf("/") + 1);
// A stand-in, such as libc.so.6+0x2a4c0, names its file itself.
const functionWords = (name, dso) =>
  dso && !name.startsWith(`${fileWords(dso)}+`) ? `${name} (${fileWords(dso)})` : name;

// Rounding never turns some into none, nor most into all.
function shareWords(part, whole) {
  const percent = 100 * part / whole;
  if (part && percent < 0.05) return "<0.1%";
  return `${(part < whole ? Math.min(percent, 99.9) : percent).toFixed(1)}%`;
}

function sizeWords(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const unit = Math.max(0, Math.floor(Math.log2(bytes) / 10));
  return `${Number((bytes / 1024 ** unit).toFixed(1))} ${units[unit]}`;
}

// Beside the point, and inside the window
function showTip(text, x, y) {
  tip.textContent = text;
  tip.hidden = !text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - tip.offsetWidth - 20))}px`;
  const top = y + 18 + tip.offsetHeight > innerHeight ? y - 8 - tip.offsetHeight : y + 14;
  tip.style.top = `${Math.max(0, Math.min(top, innerHeight - tip.offsetHeight))}px`;
}

const hideTip = () => showTip(null, 0, 0);

// The address may name a part of the page that is folded.
function openTarget() {
  const target = byId(location.hash.slice(1));
  if (!target) return;
  target.open = true;
  target.scrollIntoView();
}

// A link to a part of the page that may be folded
function addLink(parent, text, target) {
  const link = add(parent, "a", text);
  link.href = `#${target}`;
  link.onclick = () => { byId(target).open = true; };
}
