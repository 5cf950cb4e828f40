// Elements are built from nodes and never from HTML, so that text stays text.

export const find = (selector, root = document) => root.querySelector(selector);

/** `el("span.name", {title}, "text", child)`. `style` is an object; children that are false or null are left out. */
export function el(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag || "div");
  node.className = classes.filter(Boolean).join(" ");
  if (children[0]?.constructor === Object) {
    const { style = {}, data = {}, ...properties } = children.shift();
    Object.assign(node, properties);
    Object.assign(node.dataset, data);
    for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** A sentence of arena's own, in which a command stands between backticks. */
export const sentence = (text) => el("p", text.split(/`(arena [^`]*)`/).map((part, at) => (at % 2 ? el("code", part) : part)));

/** Makes `parent` hold one child for each item, and builds only those whose key is new: a click survives a redraw. */
export function reconcile(parent, items, keyOf, build) {
  const old = new Map([...parent.children].map((child) => [child.key, child]));
  const wanted = items.map((item) => {
    const key = keyOf(item);
    const kept = old.get(key);
    old.delete(key);
    return kept ?? Object.assign(build(item), { key });
  });
  const staying = new Set(wanted);
  for (const child of [...parent.children]) if (!staying.has(child)) child.remove();
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

/** A name that gives way before its number, or else before its last `letters`: seats often differ only there. */
export function seatName(name, letters = 4) {
  const cut = name.match(/[-_ ]#?\d{1,5}$/)?.index ?? [...name].slice(0, -letters || undefined).join("").length;
  return el("span.seat-name", el("span.name", name.slice(0, cut)), el("span", name.slice(cut)));
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Buttons of which one is on. `choose` gets its `data-NAME`. */
export function tabs(root, name, choose) {
  const buttons = root.querySelectorAll(`[data-${name}]`);
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) other.classList.toggle("on", other === button);
      choose(button.dataset[name]);
    };
  }
}

/** An element's `width` and `height`, kept fresh. To ask the element while drawing would lay the page out each time. */
export function sizeOf(node, onChange) {
  const size = { width: node.clientWidth, height: node.clientHeight };
  new ResizeObserver(() => {
    Object.assign(size, { width: node.clientWidth, height: node.clientHeight });
    onChange();
  }).observe(node);
  return size;
}

/** Sizes a canvas to its box, and returns a context that draws in CSS pixels. */
export function prepare(canvas, { width, height }, options) {
  const [wide, high] = [width, height].map((size) => Math.max(1, Math.round(size * devicePixelRatio)));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const pen = canvas.getContext("2d", options);
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return pen;
}
