// Where the person writes. A draft stays until it has been sent.

import { assign, fill, h } from '../../../lib/dom.js'
import { button } from '../../../ui/parts.js'
import { explained } from '../conversation/endings.js'
import { completion } from './completion.js'

/** @import { Failure } from '../log/events.js' */
/** @import { Delivery } from './say.js' */

/** What Safari gives the Enter that ends a composition, when `isComposing` is already false. */
const COMPOSING_KEY = 229

/** @type {Map<string, string>} Each is in the tab's storage too, if it fits. */
const drafts = new Map()

/**
 * @param {string} name
 * @param {string} text
 */
export function keepDraft(name, text) {
  drafts.set(name, text)
  sessionStorage.removeItem(`draft ${name}`)
  if (text && text.length < 2 ** 18) sessionStorage.setItem(`draft ${name}`, text)
}

/**
 * @param {string} name what its draft is kept under
 * @param {AbortSignal} signal
 * @param {{ send: (text: string, delivery: Delivery) => Promise<unknown>, stop?: () => Promise<unknown> }} actions
 */
export function composer(name, signal, { send, stop }) {
  const input = h('textarea', { 'aria-label': 'Message', rows: 2, placeholder: 'Write a message, or / for a command' })
  input.value = drafts.get(name) ?? sessionStorage.getItem(`draft ${name}`) ?? ''
  const failure = h('div', { class: 'notice bad', role: 'alert', hidden: true })
  const commands = completion(input, signal)
  let [isRunning, isSending] = [false, false]

  /** @param {Delivery} delivery */
  const submit = async (delivery) => {
    const text = input.value
    if (isSending || !text.trim()) return
    isSending = failure.hidden = true
    try {
      await send(text.trimEnd(), delivery)
      // The person may have typed on.
      if (input.value.startsWith(text)) input.value = input.value.slice(text.length)
      input.dispatchEvent(new Event('input'))
    } catch (error) {
      fill(failure, explained(/** @type {Failure} */ (error))).hidden = false
    }
    isSending = false
    input.focus()
  }
  const sendNow = () => submit(isRunning ? 'steer' : 'followup')
  input.addEventListener('input', () => keepDraft(name, input.value))
  input.addEventListener('keydown', (event) => {
    if (event.isComposing || event.keyCode === COMPOSING_KEY || event.shiftKey) return
    if (commands.takes(event.key)) return event.preventDefault()
    if (event.key !== 'Enter') return
    event.preventDefault()
    sendNow()
  })

  const hint = h('small', { class: 'muted' })
  const queue = assign(button('Queue', () => submit('followup')), { title: 'Send it when this turn has ended' })
  const halt = button('Stop', () => stop?.().then(() => input.focus()), { icon: 'stop', kind: 'danger' })
  /** @param {boolean} running */
  const setRunning = (running) => {
    isRunning = running
    queue.hidden = halt.hidden = !running
    hint.textContent = running ? 'Enter steers the agent at its next step' : 'Enter sends, Shift-Enter breaks the line'
  }
  setRunning(false)
  const controls = h('div', { class: 'controls' }, hint, halt, queue, button('Send', sendNow, { kind: 'primary' }))
  /** For when the cause of a failure has been mended. */
  const resume = () => {
    failure.hidden = true
    input.focus()
  }
  return { element: h('div', { class: 'stack' }, failure, h('div', { class: 'chat-composer' }, commands.element, input, controls)), setRunning, resume }
}
