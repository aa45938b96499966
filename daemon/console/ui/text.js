// Text from a tool or a model, which may be of any length and hold any character.

import { assign, h } from '../lib/dom.js'
import { count } from '../lib/format.js'
import { spell } from './exact.js'
import { button, toast } from './parts.js'

/** @import { Child } from '../lib/dom.js' */

const PAGE = { characters: 20_000, items: 200 }
const UNSEEN = /(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu
const TERMINAL_ESCAPE = /\p{Cc}\[[0-?]*[ -/]*[@-~]/gu

/**
 * Spells out the characters that would hide or reorder what is around them.
 * @param {string} text
 */
export function harmless(text) {
  return text.replace(UNSEEN, spell)
}

/** @param {string} output of a program that thinks it has a terminal */
export function withoutEscapes(output) {
  return output.replace(TERMINAL_ESCAPE, (found) => (found.startsWith('\x1b') ? '' : found)).replace(/\r\n?/g, '\n')
}

/**
 * Puts the first `size` of `total` things in `parent`, and a button that adds as many again.
 * @template {HTMLElement} E
 * @param {E} parent
 * @param {{ total: number, size: number, noun: string }} extent
 * @param {(from: number, to: number) => (Node | string)[]} draw
 */
function inPages(parent, { total, size, noun }, draw) {
  let shown = Math.min(size, total)
  parent.append(...draw(0, shown))
  if (shown === total) return parent
  const label = () => `Show more (${count(total - shown, noun)} left)`
  const more = button(label(), () => {
    more.before(...draw(shown, (shown = Math.min(shown + size, total))))
    more.textContent = label()
    if (shown === total) more.remove()
  })
  parent.append(assign(more, { class: 'more' }))
  return parent
}

/** @param {string} text */
export function longText(text) {
  const extent = { total: text.length, size: PAGE.characters, noun: 'character' }
  return inPages(h('pre', { class: 'long-text' }), extent, (from, to) => [harmless(text.slice(from, to))])
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 * @param {string} noun
 */
export function longList(items, draw, noun) {
  const extent = { total: items.length, size: PAGE.items, noun }
  return inPages(h('div', { class: 'long-list' }), extent, (from, to) => items.slice(from, to).map(draw))
}

/**
 * @param {string} text
 * @param {string} [caption]
 */
export function codeBlock(text, caption = '') {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast('Copied.', 'good'))
  // Only a secure page has a clipboard.
  const bar = h('figcaption', {}, h('span', { class: 'clip' }, harmless(caption)), isSecureContext && button('Copy', copy, { kind: 'plain' }))
  return h('figure', { class: 'code-block' }, bar, longText(text))
}

/**
 * A link that opens in a new tab and says where it leads. Any but one to the web or to mail is only its label.
 * @param {string} address
 * @param {Child[]} label
 */
export function outsideLink(address, ...label) {
  const url = URL.parse(address)
  if (!url || !['http:', 'https:', 'mailto:'].includes(url.protocol)) return h('span', {}, ...label)
  const link = h('a', { href: url.href, title: url.href, target: '_blank', rel: 'noopener noreferrer' }, ...label)
  const place = url.host || url.pathname
  const saysSo = link.textContent === place || (!url.username && [url.href, url.origin].includes(link.textContent ?? ''))
  return h('span', {}, link, !saysSo && h('span', { class: 'destination' }, ` (${place})`))
}

/**
 * A section that is drawn when it is first opened.
 * @param {string} title
 * @param {() => Child} draw
 */
export function folded(title, draw) {
  const element = h('details', { class: 'folded' }, h('summary', {}, title))
  element.addEventListener('toggle', () => element.append(h('div', {}, draw())), { once: true })
  return element
}
