// Elements are only ever built from nodes and text, so no name can become markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Children are replaced only when their `meaning` changes, so that they keep the focus. */
export function keepChildren(id, meaning, make) {
  const [parent, text] = [byId(id), JSON.stringify(meaning)];
  if (parent.meaning === text) return false;
  parent.meaning = text;
  parent.replaceChildren(...make(meaning));
  return true;
}

export const list = (id, texts) => keepChildren(id, texts, () => texts.map((text) => html("li", {}, text)));

/** A list of the nodes' messages, which put commands in backticks. */
export function listMessages(id, texts) {
  const parts = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
  keepChildren(id, texts, () => texts.map((text) => html("li", {}, ...parts(text))));
}

/** Leaves equal text alone, which a screen reader would otherwise announce again. */
export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function show(id, shown) {
  byId(id).hidden = !shown;
}

export function openDialog(id) {
  for (const refusal of byId(id).querySelectorAll(".refusal")) refusal.textContent = "";
  byId(id).showModal();
}

export const button = (label, onclick, attributes = {}) =>
  Object.assign(html("button", attributes, html("bdi", {}, label)), { onclick });

export const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
export const percent = (share) => (share >= 0.995 ? ">99%" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.replace(/^[a-z]+(?![\w/])/, (word) => word[0].toUpperCase() + word.slice(1));
export const sentence = (text) => (text ? capital(text).replace(/(?<![.?!…])$/, ".") : "");
