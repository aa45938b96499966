// Content blocks: those of MCP, and the agent's own.

import { h } from '../../lib/dom.js'
import { pretty } from '../../lib/json.js'
import { folded, harmless, longList, longText, outsideLink, withoutEscapes } from '../text.js'

/**
 * @typedef {object} Block
 * @property {string} type
 * @property {string} [text]
 * @property {string} [data] in base64
 * @property {string} [mimeType]
 * @property {string} [uri]
 * @property {string} [name]
 * @property {{ uri?: string, text?: string }} [resource]
 */

const PICTURE = /^image\/(png|jpeg|gif|webp|avif|bmp|svg\+xml)$/

/** @param {unknown} blocks */
export function contentBlocks(blocks) {
  const element = longList(Array.isArray(blocks) ? blocks : [], drawBlock, 'block')
  element.classList.add('content-blocks')
  return element
}

/** @param {Block | null} block */
function drawBlock(block) {
  const { type, text, data, uri, name, resource } = block ?? {}
  const kind = String(block?.mimeType)
  if (type === 'text' && typeof text === 'string') return longText(withoutEscapes(text))
  if (type === 'image' && typeof data === 'string' && PICTURE.test(kind)) {
    return h('img', { src: `data:${kind};base64,${data}`, alt: 'An image from the tool' })
  }
  if (type === 'resource_link' && typeof uri === 'string') {
    return h('p', {}, typeof name === 'string' && `${harmless(name)}: `, outsideLink(uri, harmless(uri)))
  }
  if (type === 'resource' && typeof resource?.text === 'string') {
    return h('div', {}, h('p', { class: 'mono muted' }, harmless(String(resource.uri))), longText(resource.text))
  }
  return folded(`A block of the type ${harmless(String(type)).slice(0, 40)}`, () => longText(pretty(block)))
}
