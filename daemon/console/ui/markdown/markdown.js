// Markdown that may still be growing. Only its last blocks are parsed again, and only those that differ are drawn.

import { whenConnected } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { DISCONNECTED, Fault } from '../../lib/link.js'
import { longText } from '../text.js'
import { draw } from './draw.js'
import { MAX_LENGTH, parse } from './parse.js'

/** What is added to a text can still join its last block to the one before. */
const OPEN_BLOCKS = 2
/** After each parse comes a rest in proportion to it, so that one endless block takes a fixed share of the time. */
const CHARACTERS_PER_MS = 100

/** @returns {{ element: HTMLElement, set(text: string): void }} */
export function markdown() {
  const element = h('div', { class: 'markdown' })
  /** @type {{ at: number, shape: string, drawn: ChildNode }[]} */
  let blocks = []
  let [wanted, shown, hasDefinitions] = ['', '', false]

  /**
   * Gives how much it has parsed.
   * @param {string} text
   * @param {number} kept how many blocks stay as they are
   * @returns {Promise<number>}
   */
  async function update(text, kept) {
    const from = kept && blocks[kept].at
    const parsed = await parse(text.slice(from))
    hasDefinitions = parsed.hasDefinitions
    if (hasDefinitions && kept) return update(text, 0)
    if (blocks.length === 0) fill(element)
    const old = blocks.splice(kept)
    parsed.blocks.forEach(({ at, node }, index) => {
      const [shape, before] = [JSON.stringify(node), old.at(index)]
      const drawn = before?.shape === shape ? before.drawn : draw(node)
      if (!before) element.append(drawn)
      else if (before.drawn !== drawn) before.drawn.replaceWith(drawn)
      blocks.push({ at: from + at, shape, drawn })
    })
    old.slice(parsed.blocks.length).forEach(({ drawn }) => drawn.remove())
    return text.length - from
  }

  /** @param {string} text */
  function showPlain(text) {
    blocks = []
    fill(element, longText(text))
    return text.length / CHARACTERS_PER_MS
  }

  async function catchUp() {
    element.ariaBusy = 'true'
    try {
      while (shown !== wanted) {
        const text = wanted
        const kept = hasDefinitions || !text.startsWith(shown) ? 0 : Math.max(0, blocks.length - OPEN_BLOCKS)
        const work = text.length > MAX_LENGTH ? showPlain(text) : await update(text, kept)
        shown = text
        await new Promise((resolve) => setTimeout(resolve, work / CHARACTERS_PER_MS))
      }
    } catch (error) {
      showPlain(wanted)
      shown = ''
      if (!(error instanceof Fault && error.code === DISCONNECTED)) throw error
      await reconnection()
      return await catchUp()
    } finally {
      element.ariaBusy = null
    }
  }

  return {
    element,
    set(text) {
      wanted = text
      if (!element.ariaBusy) catchUp()
    },
  }
}

async function reconnection() {
  const over = new AbortController()
  // The link may not have been reported lost yet.
  await new Promise((resolve) => setTimeout(resolve))
  await new Promise((resolve) => whenConnected(over.signal, () => resolve(undefined)))
  over.abort()
}
