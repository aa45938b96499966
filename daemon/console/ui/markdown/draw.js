// Elements from the daemon's tree of Markdown.

import { h } from '../../lib/dom.js'
import { codeBlock, harmless, outsideLink } from '../text.js'

/**
 * @typedef {string | Branch} Node
 * @typedef {object} Branch
 * @property {keyof HTMLElementTagNameMap | 'image' | 'task'} tag
 * @property {Node[]} children
 * @property {string} [href]
 * @property {string} [language]
 * @property {number} [start]
 * @property {boolean} [checked]
 * @property {string} [align]
 */

/**
 * @param {Node} node
 * @returns {HTMLElement | Text}
 */
export function draw(node) {
  if (typeof node === 'string') return new Text(harmless(node))
  const { tag, href = '', start, align } = node
  if (tag === 'pre') return codeBlock(node.children.join('').replace(/\n$/, ''), node.language)
  const children = node.children.map(draw)
  switch (tag) {
    case 'a':
      return outsideLink(href, children)
    case 'image':
      return h('span', { class: 'unloaded' }, 'Image', children.length > 0 && [' “', ...children, '”'], ': ', outsideLink(href, href))
    case 'task':
      return h('input', { type: 'checkbox', disabled: true, checked: node.checked, 'aria-label': 'Done' })
    case 'table':
      return h('div', { class: 'wide' }, h('table', {}, children))
    default:
      // A heading in the text ranks below the page's own.
      return h(tag, { start, class: align, 'aria-level': /^h\d/.test(tag) && Number(tag[1]) + 2 }, children)
  }
}
