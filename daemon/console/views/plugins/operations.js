// Restarting, stopping, starting and reloading, and what a person is asked or told about them.

import { request } from '../../lib/api.js'
import { assign, fill, h } from '../../lib/dom.js'
import { count } from '../../lib/format.js'
import { button, toast } from '../../ui/parts.js'
import { redrawn, sentence } from './pieces.js'

/** @import { Child } from '../../lib/dom.js' */
/** @import { Configuration, Roster, Row } from './roster.js' */

const CALLED_OFF = 'the restart was called off'

/**
 * @param {'warn' | 'bad'} tone
 * @param {string} text
 * @param {Child[]} buttons
 */
function notice(tone, text, ...buttons) {
  const controls = buttons.length > 0 && h('div', { class: 'controls' }, ...buttons)
  return h('div', { class: `notice ${tone} with-buttons`, role: 'alert' }, h('p', {}, sentence(text)), controls)
}

/**
 * Puts the cause of a failure in `outcome`, with an offer of force if work was in the way.
 * @param {HTMLElement} outcome
 * @param {string} method
 * @param {object} params
 */
async function attempt(outcome, method, params) {
  fill(outcome)
  try {
    await request(method, params)
  } catch (error) {
    const { message } = /** @type {Error} */ (error)
    const force = button(`Force the ${method}`, () => attempt(outcome, method, { ...params, force: true }), { kind: 'danger' })
    fill(outcome, notice('bad', message, message.includes(CALLED_OFF) && force, button('Dismiss', () => fill(outcome))))
  }
}

/**
 * @param {Roster} roster
 * @param {string} id
 */
export function rowOperations(roster, id) {
  const outcome = h('div', { class: 'outcome' })
  const stopNow = () => attempt(outcome, 'stop', { id })
  const askFirst = () => {
    const dependents = roster.dependentsOf(id).length
    const question =
      `${id} is a gate, or may be one. Stopping it lifts its policy: ` +
      'calls that it would deny, hold for approval, change or record will run without it.' +
      (dependents > 0 ? ` It also takes its services from ${count(dependents, 'row')}.` : '')
    const keep = button('Keep it', () => (fill(outcome), stop.focus()))
    fill(outcome, notice('warn', question, button('Stop and lift the gate', stopNow, { kind: 'danger' }), keep))
    keep.focus()
  }
  const restart = button('Restart', () => attempt(outcome, 'restart', { id }), { icon: 'restart' })
  const stop = button('Stop', () => (roster.rows.get(id)?.gate ? askFirst() : stopNow()), { icon: 'stop', kind: 'danger' })
  const start = button('Start', () => attempt(outcome, 'start', { id }), { icon: 'play', kind: 'primary' })
  return {
    element: [h('div', { class: 'controls' }, restart, stop, start), outcome],
    /** @param {Row} row */
    show({ state }) {
      const [isStopped, focused] = [state === 'stopped', document.activeElement]
      assign(restart, { hidden: isStopped })
      assign(stop, { hidden: isStopped })
      assign(start, { hidden: !isStopped })
      if (focused === (isStopped ? stop : start)) (isStopped ? start : stop).focus()
    },
  }
}

/** The button that reloads, and the notices about the configuration. A reload that fails is among them. */
export function reloading() {
  /** @param {boolean} force */
  const reload = async (force) => {
    /** @type {Record<string, string[]>} */
    const report = await request('reload', { force })
    const changes = ['added', 'changed', 'removed'].filter((kind) => report[kind].length > 0)
    toast(['Reloaded.', ...changes.map((kind) => `${count(report[kind].length, 'row')} ${kind}.`)].join(' '), 'good')
  }
  const notices = h('div', { class: 'stack outcome' })
  const show = redrawn(notices, (/** @type {Configuration} */ { warnings, unapplied }) => {
    const skipped = warnings.length > 0 && notice('warn', warnings.join('\n'))
    if (!unapplied) return skipped
    const { waits, cause } = unapplied
    const what = waits ? 'A change waits for you' : 'The reload failed, and the previous configuration is still running'
    const again = button(waits ? 'Apply the change' : 'Try again', () => reload(false))
    const force = cause.includes(CALLED_OFF) && button('Force the reload', () => reload(true), { kind: 'danger' })
    return [notice(waits ? 'warn' : 'bad', `${what}: ${cause}`, again, force), skipped]
  })
  return { button: button('Reload', () => reload(false), { icon: 'restart' }), notices, show }
}
