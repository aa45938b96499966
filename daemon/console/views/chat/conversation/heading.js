// The top of a conversation: its folder, preset, model and tokens, and what keeps it from going on.

import { callService } from '../../../lib/api.js'
import { assign, fill, h } from '../../../lib/dom.js'
import { count } from '../../../lib/format.js'
import { oneAtATime } from '../../../lib/lifetime.js'
import { DISCONNECTED } from '../../../lib/link.js'
import { linkTo } from '../../../lib/router.js'
import { badge, button } from '../../../ui/parts.js'
import { coalesced, watchEvents } from '../following.js'
import { backToList } from '../sessions.js'
import { modelChoice } from '../setup/models.js'
import { explained } from './endings.js'

/** @import { Failure } from '../log/events.js' */

/**
 * @typedef {object} Status
 * @property {{ cwd: string, preset?: string }} header
 * @property {string} model
 * @property {Record<`${'input' | 'output' | 'cacheRead' | 'cacheWrite'}Tokens`, number>} usage
 * @property {number} contextTokens
 * @property {number} contextWindow
 */

/**
 * @param {string} session
 * @param {AbortSignal} signal
 * @param {() => unknown} readAgain
 */
export function heading(session, signal, readAgain) {
  const facts = h('div', { class: 'chat-facts' }, h('h2', { class: 'clip' }, session))
  const planning = assign(badge('Plan mode', 'warn'), { hidden: true })
  const trouble = h('div', { class: 'notice warn', role: 'alert', hidden: true })
  const settings = h('div', { class: 'chat-settings', hidden: true })
  /** @type {{ opening?: Failure, reading?: Failure }} */
  const failures = {}
  /** @type {string | undefined} */
  let model
  const nextChoice = oneAtATime(signal)

  /**
   * @param {keyof typeof failures} attempt
   * @param {Failure} [failure]
   */
  const report = (attempt, failure) => {
    failures[attempt] = failure?.code === DISCONNECTED ? undefined : failure
    const worst = failures.reading ?? failures.opening
    trouble.hidden = !worst
    if (worst) fill(trouble, h('div', {}, explained(worst)), button('Check again', () => Promise.all([refresh(), readAgain()])))
  }
  /**
   * Opening a session also closes a turn that a crash left open.
   * @param {string} [wanted] the model from now on
   */
  const open = async (wanted) => {
    /** @type {Status} */
    const status = await callService('agents', 'open', { session, model: wanted }, { signal })
    model = status.model
    fill(facts, describe(status))
    report('opening')
  }
  const refresh = coalesced(() => open().catch((failure) => report('opening', failure)))
  watchEvents({ 'agent/loop-started': refresh }, signal, refresh)

  const toggle = () => {
    settings.hidden = !settings.hidden
    change.ariaExpanded = String(!settings.hidden)
    const shown = nextChoice()
    const options = { current: model, onChoose: open, onKey: refresh }
    fill(settings, !settings.hidden && modelChoice(shown, options).element)
  }
  const fork = async () => {
    const copy = await callService('sessions', 'fork', { session })
    location.hash = linkTo('chat', copy.id)
  }
  const change = assign(button('Model', toggle, { kind: 'plain' }), { 'aria-expanded': 'false' })
  const bar = h('header', {}, backToList(), facts, planning, change, button('Fork', fork, { kind: 'plain' }))
  return { element: h('div', { class: 'chat-heading' }, bar, settings, trouble), planning, refresh, report }
}

/** @param {Status} status */
function describe({ header: { cwd, preset }, model, usage, contextTokens, contextWindow }) {
  const read = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens
  const full = Math.round((100 * contextTokens) / contextWindow)
  // Some servers report no usage.
  const tokens = read > 0 && `${count(read)} tokens in, ${count(usage.outputTokens)} out`
  const setting = [cwd.split('/').at(-1), preset, tokens, `${full}% of the context`].filter(Boolean).join(' · ')
  return [h('h2', { class: 'clip' }, model), h('small', { class: 'muted', title: cwd }, setting)]
}
