// The table of rows, and the summary above it.

import { assign, h, keyed } from '../../lib/dom.js'
import { bytes, count } from '../../lib/format.js'
import { badge } from '../../ui/parts.js'
import { redrawn, rowLink, sentence, stateBadge } from './pieces.js'
import { TONES, matches, trouble } from './roster.js'

/** @import { Roster, Row } from './roster.js' */

export const MEMORY_COUNTED = 'PSS of the plugin, its keeper, its instances and all that they have started'

/** @param {Roster} roster */
export function rowTable(roster) {
  /** @type {string | undefined} */
  let chosen
  const columns = ['Row', 'State', 'PID', 'Memory', 'Restarts', 'Notes']
  const heads = columns.map((name) => h('th', { scope: 'col', title: name === 'Memory' && MEMORY_COUNTED }, name))
  const [body, none] = [h('tbody'), h('p', { class: 'muted padded' }, 'No row matches the filter.')]
  const showRows = keyed(body, (/** @type {Row} */ row) => row.id, ({ id }) => {
    const [state, pid, memory, restarts, notes] = columns.slice(1).map(() => h('td'))
    const link = rowLink(id)
    const element = h('tr', {}, h('th', { scope: 'row' }, link), state, pid, memory, restarts, notes)
    const [showState, showNotes] = [redrawn(state, stateBadge), redrawn(notes, remarks)]
    const [showPid, showMemory, showRestarts] = [pid, memory, restarts].map((cell) => redrawn(cell, String))
    /** @param {Row} row */
    const update = (row) => {
      const size = roster.memory.get(id)
      showState(row.state)
      showPid(row.pid ?? '–')
      showMemory(size ? bytes(size) : '–')
      showRestarts(row.restarts)
      showNotes(row)
      assign(link, { 'aria-current': id === chosen && 'true' })
    }
    return { element, update }
  })
  return {
    element: h('div', {}, h('table', { class: 'rows', 'aria-label': 'Rows' }, h('thead', {}, h('tr', {}, heads)), body), none),
    /**
     * @param {string} filter
     * @param {string | undefined} id of the row that is open
     */
    show(filter, id) {
      const rows = [...roster.rows.values()].filter((row) => matches(row, filter))
      // A detail that closes would take the focus with it.
      const opener = id === undefined && document.activeElement === document.body && body.querySelector('a[aria-current]')
      chosen = id
      showRows(rows)
      if (opener instanceof HTMLElement) opener.focus()
      none.hidden = rows.length > 0
    },
  }
}

/** @param {Row} row */
function remarks(row) {
  const down = row.state === 'active' ? row.parts.filter((part) => part.state !== 'active' && (part.need !== 'optional' || part.error)) : []
  const why = trouble(row) ?? row.notes[0]
  const facts = [
    row.provides.length > 0 && `Provides ${row.provides.join(', ')}`,
    row.parts.length > 0 && count(row.parts.length, 'part') + (down.length > 0 ? ` (${down.length} not active)` : ''),
    row.instances.length > 0 && count(row.instances.length, 'instance'),
  ]
  const text = why ? sentence(why) : facts.filter(Boolean).join(' · ')
  return h('div', { class: `clip ${trouble(row) ? TONES[row.state] : 'quiet'}`, title: why }, row.gate && [badge('gate'), ' '], text)
}

/** @param {Roster} roster */
export function summary(roster) {
  const element = h('div', { class: 'controls roster-summary', role: 'group', 'aria-label': 'Summary' })
  const draw = redrawn(element, (/** @type {{ states: Row['state'][], total: number }} */ { states, total }) => [
    Array.from(Map.groupBy(states, (state) => state), ([state, all]) => badge(`${count(all.length)} ${state}`, TONES[state])),
    total > 0 && h('span', { class: 'muted', title: MEMORY_COUNTED }, bytes(total)),
  ])
  const show = () => {
    const total = [...roster.memory.values()].reduce((sum, size) => sum + size, 0)
    draw({ states: Array.from(roster.rows.values(), (row) => row.state).sort(), total })
  }
  return { element, show }
}
