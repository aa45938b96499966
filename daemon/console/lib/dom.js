// Building elements. A string is always text: the page's policy forbids every way of parsing one as markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An attribute whose value is a function is a listener: `{ onclick }`. One that is false or missing is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(assign(document.createElement(tag), attributes), ...children)
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(assign(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), ...children)
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
export function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value)
    else if (value === false || value == null) element.removeAttribute(name)
    else element.setAttribute(name, value === true ? '' : String(value))
  }
  return element
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren()
  for (const child of children.flat(2)) {
    if (child !== false && child != null) element.append(typeof child === 'number' ? String(child) : child)
  }
  return element
}

/**
 * @template T
 * @typedef {{ element: Element, update?: (item: T) => void }} Entry
 */

/**
 * Gives a function that makes `parent` show a list. An item keeps its element, and so its focus and its selected text.
 * @template T
 * @param {Element} parent
 * @param {(item: T) => unknown} keyOf
 * @param {(item: T) => Entry<T>} create its `update` is called each time that the item is shown, the first too
 * @returns {(items: Iterable<T>) => void}
 */
export function keyed(parent, keyOf, create) {
  /** @type {Map<unknown, Entry<T>>} */
  const entries = new Map()
  return (items) => {
    const wanted = new Map(Array.from(items, (item) => [keyOf(item), item]))
    for (const [key, entry] of entries) {
      if (wanted.has(key)) continue
      entry.element.remove()
      entries.delete(key)
    }
    let place = parent.firstElementChild
    for (const [key, item] of wanted) {
      const entry = entries.get(key) ?? create(item)
      entries.set(key, entry)
      entry.update?.(item)
      if (entry.element === place) place = place.nextElementSibling
      else parent.insertBefore(entry.element, place)
    }
  }
}

/**
 * Gives a function that has `draw` run before the next frame, once however often it is called.
 * @param {() => void} draw
 */
export function oncePerFrame(draw) {
  let due = false
  return () => {
    if (due) return
    due = true
    requestAnimationFrame(() => {
      due = false
      draw()
    })
  }
}

/** @param {Element} element that scrolls. A few pixels short of its end count as there. */
export function isAtEnd(element) {
  return element.scrollHeight - element.scrollTop - element.clientHeight < 8
}
