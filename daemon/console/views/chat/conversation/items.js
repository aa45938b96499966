// How each thing in a conversation looks.

import { fill, h, keyed } from '../../../lib/dom.js'
import { duration } from '../../../lib/format.js'
import { parse } from '../../../lib/json.js'
import { toolCard } from '../../../ui/cards/card.js'
import { contentBlocks } from '../../../ui/cards/content.js'
import { markdown } from '../../../ui/markdown/markdown.js'
import { textOf } from '../log/events.js'
import { ending } from './endings.js'

/** @import { Entry } from '../../../lib/dom.js' */
/** @import { Block, Mail } from '../log/events.js' */
/** @import { Item } from '../log/transcript.js' */

/**
 * @param {Item} item
 * @returns {Entry<Item>}
 */
export function drawItem({ type, data }) {
  switch (type) {
    case 'assistant/message':
      return reply()
    case 'tool/call':
    case 'tool/result':
      return call(data)
    case 'command/run':
    case 'command/done':
      return command(data)
    case 'user/message':
      return { element: data.source ? aside(`From ${data.source}`, textOf(data.message)) : said(data) }
    case 'inbox/discarded':
      return { element: aside('Not delivered', textOf(data.message)) }
    case 'compaction/summary':
      return { element: aside('Earlier messages were summarised', textOf(data.message)) }
    case 'llm/retry':
      return { element: aside(`Retry ${data.attempt}, after ${duration(data.delayMs * 1e3)}`, data.failure.message) }
    default:
      return { element: ending(data) }
  }
}

/** @param {Mail} mail */
function said({ message }) {
  const images = message.content.filter(({ type }) => type !== 'text')
  return h('article', { class: 'chat-said', 'aria-label': 'You' }, textOf(message), images.length > 0 && contentBlocks(images))
}

/**
 * What neither the person nor the model said, folded to a line.
 * @param {string} label
 * @param {string} text
 */
function aside(label, text) {
  const summary = h('summary', { class: 'clip' }, h('b', {}, label), h('span', {}, text.slice(0, 200)))
  return h('details', { class: 'chat-aside' }, summary, h('p', {}, text))
}

/** @returns {Entry<Item>} */
function reply() {
  const element = h('article', { class: 'chat-reply', 'aria-label': 'The agent' })
  const show = keyed(element, (/** @type {[number, Block]} */ [place, { type }]) => `${place} ${type}`, drawBlock)
  /** @type {unknown} */
  let shown
  /** @param {Item} item */
  const update = ({ data }) => {
    if (shown === data) return
    shown = data
    /** @param {Block} block */
    const shows = ({ type, text }) => (type === 'tool-call' ? data.isStreaming : text?.trim())
    show(data.message.content.filter(shows).entries())
  }
  return { element, update }
}

/**
 * @param {[number, Block]} entry
 * @returns {Entry<[number, Block]>}
 */
function drawBlock([, { type, name }]) {
  if (type === 'tool-call') return { element: h('p', { class: 'muted' }, `Preparing ${name ?? 'a call'}…`) }
  const body = markdown()
  const folded = type === 'reasoning' && h('details', { class: 'chat-aside' }, h('summary', {}, h('b', {}, 'Reasoning')), body.element)
  let shown = ''
  return { element: folded || body.element, update: ([, { text = '' }]) => text !== shown && body.set((shown = text)) }
}

/**
 * @param {{ name: string, arguments?: string, card?: any }} data
 * @returns {Entry<Item>}
 */
function call({ name, arguments: written, card }) {
  const shown = toolCard({ name, arguments: parsed(written || '{}'), card: written === undefined ? undefined : card })
  let isFinished = false
  /** @param {Item} item */
  const update = ({ outcome }) => {
    if (!outcome || isFinished) return
    isFinished = true
    const [{ content, isError = false }] = outcome.message.content
    shown.finish({ content, isError, error: outcome.error, meta: outcome.meta, card: outcome.card })
  }
  return { element: shown.element, update }
}

/** @param {string} text */
function parsed(text) {
  try {
    return parse(text)
  } catch {
    return text
  }
}

/**
 * @param {{ name?: string, input?: string }} data
 * @returns {Entry<Item>}
 */
function command({ name, input }) {
  const answer = h('pre', { class: 'muted' }, 'Running…')
  const element = h('article', { class: 'chat-command', 'aria-label': 'A command' }, name && h('b', { class: 'mono' }, `/${name} ${input ?? ''}`), answer)
  /** @param {Item} item */
  const update = ({ outcome }) => {
    if (outcome && answer.className === 'muted') fill(answer, outcome.error?.message ?? outcome.text).className = outcome.error ? 'notice bad' : ''
  }
  return { element, update }
}
