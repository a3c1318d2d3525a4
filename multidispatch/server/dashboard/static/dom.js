// Builds elements. Strings only ever become text nodes, so a hostile name is just a name.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

export const badge = (word) => element("span", { class: "badge", "data-tone": word }, word);

export const number = (count) => count.toLocaleString("en");

export function age(timestamp) {
  const seconds = Math.max(0, (Date.now() - Date.parse(timestamp)) / 1000);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit}`;
}

// Shows one child for each item. A child whose item is unchanged is left alone, and a changed one keeps its
// outer element, so that an update takes away neither the focus nor a click that is under way.
export function reconcile(parent, items, keyOf, build) {
  const old = new Map([...parent.children].map((node) => [node.key, node]));
  const nodes = items.map((item) => {
    const key = keyOf(item), fresh = build(item), node = old.get(key);
    old.delete(key);
    if (!node) return Object.assign(fresh, { key });
    patch(node, fresh);
    return node;
  });
  for (const node of old.values()) node.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
}

function patch(node, fresh) {
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const before = [...node.childNodes], after = [...fresh.childNodes];
  if (before.length !== after.length) return node.replaceChildren(...after);
  before.forEach((child, index) => child.isEqualNode(after[index]) || child.replaceWith(after[index]));
}
