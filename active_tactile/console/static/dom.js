// Elements are only ever built from nodes and text, so no name can become markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** One child for each item, in no set order. Those that stay are not made and laid out again. */
export function keepChildren(parent, items, make) {
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const child of [...parent.children]) {
    if (!wanted.delete(child.madeFrom)) child.remove();
  }
  for (const [madeFrom, item] of wanted) parent.append(Object.assign(make(item), { madeFrom }));
}

/** Leaves equal text alone, which a screen reader would otherwise announce again. */
export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");
export const percent = (probability) => `${Math.round(100 * probability)}%`;
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
