// A list of any length, of which only the rows in sight exist.

import { fill, h, keyed, oncePerFrame } from '../lib/dom.js'

const SPARE_ROWS = 8
const CONTROL = 'a[href], button, [tabindex]'

/**
 * A row is drawn again only if its item is another object. The arrow keys, Page Up, Page Down, Home and End move the
 * focus, which goes to a row's first link or button if it has one. Tab leaves the list.
 * @template T
 * @param {{ rowHeight: number, draw: (item: T) => HTMLElement, label: string }} options `rowHeight` is in pixels
 */
export function windowedList({ rowHeight, draw, label }) {
  const sheet = h('div', { role: 'list', 'aria-label': label })
  const element = h('div', { class: 'windowed' }, sheet)
  /** @type {T[]} */
  let items = []
  /** The row from which Tab left the list, and to which it comes back. */
  let left = -1

  const focused = () => {
    const row = [...sheet.children].find((row) => row.contains(document.activeElement))
    return row ? Number(row.ariaPosInSet) - 1 : -1
  }
  /** @param {number} index */
  const focus = (index) => {
    const row = /** @type {HTMLElement | null} */ (sheet.querySelector(`:scope > [aria-posinset="${index + 1}"]`))
    const control = /** @type {HTMLElement | null | undefined} */ (row?.querySelector(CONTROL))
    ;(control ?? row)?.focus({ preventScroll: true })
  }

  const showRows = keyed(sheet, (/** @type {number} */ index) => items[index], (first) => {
    const row = fill(h('div', { role: 'listitem', tabindex: -1 }), draw(items[first]))
    row.style.height = `${rowHeight}px`
    /** @param {number} index */
    const update = (index) => {
      row.style.top = `${index * rowHeight}px`
      row.ariaPosInSet = String(index + 1)
      row.ariaSetSize = String(items.length)
    }
    return { element: row, update }
  })

  function render() {
    sheet.style.height = `${items.length * rowHeight}px`
    const from = Math.max(0, Math.floor(element.scrollTop / rowHeight) - SPARE_ROWS)
    const to = Math.min(items.length, from + Math.ceil(Math.min(element.clientHeight, innerHeight) / rowHeight) + 2 * SPARE_ROWS)
    const [indices, held] = [Array.from({ length: to - from }, (_, offset) => from + offset), focused()]
    // The row that has the focus stays, however far it is scrolled away.
    if (held >= 0 && held < from) indices.unshift(held)
    if (held >= to && held < items.length) indices.push(held)
    showRows(indices)
    if (held >= 0 && focused() < 0) focus(held)
  }

  /** @param {number} index */
  function reveal(index) {
    const top = index * rowHeight
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + rowHeight - element.clientHeight))
    render()
  }

  element.addEventListener('keydown', (event) => {
    if (event.key === 'Tab') {
      // The browser goes on from there, and so out of the list.
      const edge = event.shiftKey ? sheet.firstElementChild : sheet.lastElementChild
      const from = focused()
      focus(Number(edge?.ariaPosInSet) - 1)
      left = from
      return
    }
    const page = Math.floor(element.clientHeight / rowHeight)
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key]
    if (!step || items.length === 0) return
    event.preventDefault()
    const index = Math.max(0, Math.min(items.length - 1, focused() + step))
    reveal(index)
    focus(index)
  })
  element.addEventListener('focusin', () => {
    const back = left
    left = -1
    if (back >= 0 && sheet.querySelector(':focus-visible')) focus(back)
  })
  const soon = oncePerFrame(render)
  element.addEventListener('scroll', soon)
  new ResizeObserver(soon).observe(element)

  return {
    element,
    /** Scrolls as little as brings the item at this index into sight. */
    reveal,
    /** @param {T[]} next */
    show(next) {
      items = next
      render()
    },
  }
}
