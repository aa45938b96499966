// Calling a tool from its form, through the same policy as any other caller.

import { follow, request } from '../../lib/api.js'
import { watchApprovals } from '../../lib/approvals.js'
import { assign, fill, h, keyed } from '../../lib/dom.js'
import { duration } from '../../lib/format.js'
import { pretty } from '../../lib/json.js'
import { approvalCard } from '../../ui/approval.js'
import { toolCard } from '../../ui/cards/card.js'
import { contentBlocks } from '../../ui/cards/content.js'
import { schemaForm } from '../../ui/form/form.js'
import { icon } from '../../ui/icons.js'
import { badge, button } from '../../ui/parts.js'
import { harmless, longText } from '../../ui/text.js'

/** @import { Child } from '../../lib/dom.js' */
/** @import { Result } from '../../ui/cards/card.js' */
/** @typedef {{ name: string, arguments: unknown, preset?: string }} Call */
/** @typedef {Parameters<typeof approvalCard>[0]} Approval */

/**
 * @param {string} name
 * @param {string | undefined} preset
 * @param {AbortSignal} signal cancels a call that is running
 */
export function trial(name, preset, signal) {
  const [fields, outcome] = [h('div'), h('section', { class: 'stack', 'aria-label': 'Result', 'aria-live': 'polite' })]
  const start = h('button', { class: 'primary' }, icon('play'), 'Call')
  const cancel = assign(button('Cancel', () => (running?.abort(), start.focus()), { icon: 'stop' }), { hidden: true })
  /** @type {AbortController | undefined} */
  let running
  /** @type {{ schema: string, form: ReturnType<typeof schemaForm> }} */
  let input

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault()
    if (running) return
    try {
      const call = { name, arguments: input.form.read() ?? {}, preset }
      running = new AbortController()
      ;[start.ariaBusy, cancel.hidden] = ['true', false]
      await run(call, outcome, AbortSignal.any([signal, running.signal]))
    } catch (error) {
      const isCancelled = running?.signal.aborted
      fill(outcome, h('p', { class: `notice ${isCancelled ? 'quiet' : 'bad'}` }, isCancelled ? 'The call was cancelled.' : /** @type {Error} */ (error).message))
    } finally {
      running?.abort()
      ;[running, start.ariaBusy, cancel.hidden] = [undefined, null, true]
    }
  }

  const form = h('form', { class: 'stack', 'aria-label': `Call ${name}`, novalidate: true, onsubmit }, fields, h('div', { class: 'controls' }, start, cancel))
  return {
    element: h('div', { class: 'stack trial' }, form, outcome),
    /** @param {Parameters<typeof schemaForm>[0]} schema */
    use(schema) {
      if (input?.schema === pretty(schema)) return
      input = { schema: pretty(schema), form: schemaForm(schema) }
      fill(fields, input.form.element)
    },
  }
}

/**
 * @param {Call} call
 * @param {HTMLElement} place
 * @param {AbortSignal} signal
 */
async function run(call, place, signal) {
  const [bar, word, approvals] = [h('progress', { 'aria-label': 'Progress' }), h('p', { class: 'muted' }, 'Running…'), ownApprovals(signal)]
  fill(place, h('div', {}, bar, word), approvals.element)
  /** @param {{ progress?: { progress: number, total?: number, message?: string }, approval?: Approval }} update */
  const onUpdate = ({ progress, approval }) => {
    if (approval) approvals.add(approval.id)
    if (progress?.total) assign(bar, { value: progress.progress, max: progress.total })
    if (progress?.message) fill(word, harmless(progress.message.slice(0, 500)))
  }
  const began = performance.now()
  /** @type {{ result: Result }} */
  const { result } = await follow('call', call, { signal, onUpdate })
  const verdict = result.isError ? badge(harmless(result.error?.code ?? 'failed'), 'bad') : badge('done', 'good')
  fill(place,
    h('div', { class: 'controls' }, h('h3', {}, 'Result'), verdict, h('span', { class: 'muted' }, `in ${duration((performance.now() - began) * 1000)}`)),
    result.valueWithheld ? part('Value', h('p', { class: 'muted' }, 'Withheld, since the content was replaced.')) : 'value' in result && part('Value', longText(pretty(result.value))),
    part('Content', contentBlocks(result.content)))
  place.scrollIntoView({ block: 'nearest' })
  // A slow card must not hold up the next call.
  const slot = place.appendChild(h('div'))
  cardOf(call, result).then((card) => slot.replaceWith(part('Card', card)))
}

/**
 * @param {Call} call
 * @param {Result} result
 */
async function cardOf(call, result) {
  // A tool that fails to give a card has the generic one.
  const [before, after] = await Promise.all([call, { ...call, result }].map((params) => request('present', params).catch(() => null)))
  const card = toolCard({ ...call, card: before })
  card.finish({ ...result, card: after })
  return assign(card.element, { open: true })
}

/**
 * @param {string} title
 * @param {Child} body
 */
function part(title, body) {
  return h('section', { 'aria-label': title }, h('h4', {}, title), body)
}

/**
 * The approvals that one call waits for. Each goes once it is answered, here or elsewhere.
 * @param {AbortSignal} signal
 */
function ownApprovals(signal) {
  const [element, ids] = [h('div', { class: 'stack' }), new Set()]
  const show = keyed(element, (/** @type {Approval} */ { id }) => id, (approval) => ({ element: approvalCard(approval) }))
  /** @type {Approval[]} */
  let waiting = []
  const draw = () => show(waiting.filter(({ id }) => ids.has(id)))
  watchApprovals(signal, (requests) => ((waiting = requests), draw()))
  return { element, add: (/** @type {string} */ id) => (ids.add(id), draw()) }
}
