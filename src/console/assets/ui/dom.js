// Builds nodes and updates them in place. Nothing here parses markup, so data always stays text.

/** @import {Attributes, Child} from "../types.js" */

const HANDLERS = ["onclick", "oninput", "onchange"];
/** @type {WeakMap<Node, {inputs: string, render: () => Child}>} */
const recipes = new WeakMap();

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? document.createTextNode(child) : child];
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, `${value}`);
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Leaves an empty element for `patch` to fill, which it spares itself while `inputs` stay the same.
 * @param {HTMLElement} element
 * @param {unknown} inputs All that `render` depends on, as JSON.
 * @param {() => Child} render
 */
export function lazy(element, inputs, render) {
  element.toggleAttribute("data-lazy", true);
  recipes.set(element, { inputs: JSON.stringify(inputs), render });
  return element;
}

/** @param {Node} fresh */
function fillLazy(fresh) {
  const parts = fresh instanceof Element ? [fresh, ...fresh.querySelectorAll("[data-lazy]")] : [];
  for (const part of parts) if (!part.hasChildNodes()) fill(part, {}, recipes.get(part)?.render());
  return fresh;
}

/** @param {string} selector Of an element of index.html. */
export function byQuery(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Makes the children of `parent` look like `children`. It keeps the nodes that it can, and with them
 * the focus, selections and scroll positions. `data-key` tells like siblings apart. A child that is
 * there already is left as it is.
 * @param {Element} parent
 * @param {...Child} children
 */
export function patch(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of parent.childNodes) {
    const identity = identityOf(old);
    if (!spare.get(identity)?.push(old)) spare.set(identity, [old]);
  }
  const wanted = nodesOf(children).map((fresh) => {
    const old = spare.get(identityOf(fresh))?.shift();
    if (old && old !== fresh) copy(fresh, old);
    return old ?? fillLazy(fresh);
  });
  for (const old of [...spare.values()].flat()) old.remove();
  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  // Moving a node drops its focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {Node} node */
function identityOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0]}`;
}

/**
 * @param {Node} fresh
 * @param {Node} old
 */
function copy(fresh, old) {
  if (!(fresh instanceof Element && old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const recipe = recipes.get(fresh);
  if (recipe) {
    if (recipe.inputs === recipes.get(old)?.inputs) return;
    recipes.set(old, recipe);
    fillLazy(fresh);
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  // Read first, since a select forgets its value when its options move out.
  const names = [...HANDLERS, ...(fresh.matches("input, select, textarea") ? ["value", "checked"] : [])];
  const values = names.map((name) => Reflect.get(fresh, name));
  patch(old, [...fresh.childNodes]);
  names.forEach((name, index) => {
    if (Reflect.get(old, name) !== values[index]) Reflect.set(old, name, values[index]);
  });
}

/**
 * An element that shows `render()`, and shows it anew on `redraw()`.
 * @param {string} className
 * @param {() => Child} render
 */
export function region(className, render) {
  const element = h("div", { class: className });
  return { element, redraw: () => patch(element, render()) };
}
