// A tool call: one line while it is closed, and inside, what the tool's cards say of the call and of its result.

import { assign, fill, h } from '../../lib/dom.js'
import { count } from '../../lib/format.js'
import { pretty } from '../../lib/json.js'
import { exactArguments } from '../exact.js'
import { icon } from '../icons.js'
import { codeBlock, folded } from '../text.js'
import { callPart, gist, oneLine, resultPart, scriptCalls } from './kinds.js'
import { ownCard } from './own.js'
import { innerCalls, wellFormed } from './shapes.js'

/** @typedef {{ name: string, arguments: unknown, card?: unknown }} Call `arguments` is a string if it was not JSON */
/**
 * @typedef {object} Result
 * @property {unknown} [content]
 * @property {boolean} [isError]
 * @property {{ code?: string | null } | null} [error] its message is not shown, since policy may have replaced the content
 * @property {unknown} [meta]
 * @property {unknown} [card]
 * @property {unknown} [value]
 * @property {boolean} [valueWithheld]
 */

/** Longer arguments are shown as their JSON, a page at a time. */
const MAX_LAID_OUT = 20_000

/**
 * @param {Call} call
 * @returns {{ element: HTMLDetailsElement, finish(result: Result): void }}
 */
export function toolCard(call) {
  const { name, arguments: given } = call
  const written = () => (typeof given === 'string' ? given : JSON.stringify(given ?? {}))
  const before = wellFormed(call.card)
  const [summary, inside, own] = [h('summary'), h('div', { class: 'stack' }), ownCard(call)]
  const element = h('details', { class: 'tool-card' }, summary)
  /** @type {Result | undefined} */
  let result
  const after = () => (result?.isError ? undefined : wellFormed(result?.card))

  function drawSummary() {
    const calls = innerCalls(result?.meta)
    const [words, isBad] = result?.isError ? [String(result.error?.code ?? 'failed'), true] : calls ? [count(calls.callCount, 'call')] : gist(after())
    const state = !result ? 'running' : isBad ? 'failed' : 'done'
    const mark = h('span', { class: 'mark', role: 'img', 'aria-label': state }, result && icon(isBad ? 'close' : 'check'))
    const title = withoutName(after()?.title ?? before?.title ?? written().replace(/^\{\}$/, ''), name)
    assign(element, { 'data-state': state })
    fill(summary, mark, h('b', { class: 'mono clip' }, oneLine(name)), h('span', { class: 'title clip' }, oneLine(title)), h('span', { class: 'gist clip' }, oneLine(words)))
  }

  function drawInside() {
    if (!element.open || inside.hasChildNodes()) return
    const calls = innerCalls(result?.meta)
    // A change, or a plan, is both the call and its result.
    const isRepeated = after()?.card === 'diff' || (before?.content && pretty(before.content) === pretty(result?.content))
    fill(inside, before && !isRepeated && callPart(before), calls && scriptCalls(calls), result && resultPart(after(), result.content))
    if (element.children.length > 1) return
    const text = written()
    const sent = folded('Arguments', () => (typeof given === 'string' || text.length > MAX_LAID_OUT ? codeBlock(text) : exactArguments(given)))
    sent.open = !before && text !== '{}'
    element.append(h('div', { class: 'stack' }, own.element, inside, sent))
    own.load()
  }

  element.addEventListener('toggle', drawInside)
  drawSummary()
  return {
    element,
    finish(outcome) {
      result = outcome.valueWithheld ? { ...outcome, value: undefined, meta: undefined } : outcome
      own.finish(result)
      drawSummary()
      fill(inside)
      drawInside()
    },
  }
}

/**
 * @param {string} title such as "Read main.rs"
 * @param {string} name
 */
function withoutName(title, name) {
  return title.toLowerCase().startsWith(`${name.toLowerCase()} `) ? title.slice(name.length + 1) : title
}
