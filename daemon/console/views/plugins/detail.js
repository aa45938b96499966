// One row: what can be done to it, how it is wired, and its log, history and config.

import { h } from '../../lib/dom.js'
import { bytes, clock, count, duration } from '../../lib/format.js'
import { closeLink } from '../../ui/parts.js'
import { configForm } from './config.js'
import { logPane } from './logs.js'
import { rowOperations } from './operations.js'
import { redrawn, rowLinks, sentence, stateBadge, switcher } from './pieces.js'
import { microsecondsBetween, trouble } from './roster.js'
import { MEMORY_COUNTED } from './table.js'

/** @import { Child } from '../../lib/dom.js' */
/** @import { Roster, Row, Transition } from './roster.js' */

/**
 * @param {Roster} roster
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function rowDetail(roster, id, signal) {
  const [state, figures, facts] = [h('span'), h('p', { class: 'muted', title: MEMORY_COUNTED }), h('div', { class: 'stack' })]
  const history = h('ol', { class: 'history', 'aria-label': 'Changes of state' })
  const [showState, showFigures] = [redrawn(state, stateBadge), redrawn(figures, String)]
  const [showFacts, showHistory] = [redrawn(facts, factsOf), redrawn(history, changes)]
  const operations = rowOperations(roster, id)
  const title = h('h2', { tabindex: -1 }, id)
  const panes = switcher({ Log: (open) => logPane(id, open), History: () => history, Config: (open) => configForm(id, open) }, signal)
  const head = h('div', {}, h('header', {}, title, state, closeLink('plugins')), figures)
  return {
    element: h('section', { class: 'panel row-detail', 'aria-label': `Row ${id}` }, h('div', { class: 'stack padded' }, head, operations.element, facts), panes),
    focus: () => title.focus({ preventScroll: true }),
    /** @param {Row} row */
    show(row) {
      const size = roster.memory.get(id)
      showState(row.state)
      showFigures([row.pid && `PID ${row.pid}`, size && bytes(size), count(row.restarts, 'restart')].filter(Boolean).join(' · '))
      showFacts({ row, users: row.provides.map((service) => roster.dependentsOf(id, service).map((user) => user.id)) })
      showHistory(roster.history.get(id) ?? [])
      operations.show(row)
    },
  }
}

/** @param {{ row: Row, users: string[][] }} data `users` has the rows that inject each of its services */
function factsOf({ row, users }) {
  /**
   * @param {string} term
   * @param {Child[][]} lines
   */
  const entry = (term, lines) => lines.length > 0 && [h('dt', {}, term), ...lines.map((line) => h('dd', {}, ...line))]
  /** @param {string} text */
  const code = (text) => h('code', {}, text)
  const needs = row.needs.map(({ service, part, providers }) => [
    code(service),
    providers.length > 0 ? [' from ', rowLinks(providers)] : ', which no row provides',
    part && `, for its part ${part}`,
  ])
  const wiring = h('dl', {},
    entry('Runs', [[h('span', { class: 'mono' }, row.command)]]),
    entry('Provides', row.provides.map((service, index) => [code(service), users[index].length > 0 && [' to ', rowLinks(users[index])]])),
    entry('Needs', needs),
    entry('Parts', row.parts.map((part) => [`${part.name} `, stateBadge(part.state), ' ', trouble(part)])),
    entry('Instances', row.instances.map((it) => [`#${it.number} for ${it.client} `, stateBadge(it.state), ' ', it.error ?? (it.pid && `PID ${it.pid}`)])),
  )
  return [
    row.error && h('p', { class: 'notice bad' }, sentence(row.error)),
    row.notes.map((note) => h('p', { class: 'notice warn' }, sentence(note))),
    wiring,
  ]
}

/** @param {Transition[]} transitions */
function changes(transitions) {
  return transitions.map((transition, index) => {
    const { time, part, state } = transition
    const since = index > 0 && h('span', { class: 'muted' }, `+${duration(microsecondsBetween(transitions[index - 1], transition))}`)
    return h('li', {}, h('time', { class: 'mono muted', datetime: time }, clock(Date.parse(time))), stateBadge(state), part && `its part ${part}`, since)
  })
}
