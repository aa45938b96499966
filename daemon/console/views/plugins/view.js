// The Plugins view: every row, drawn and listed, beside the one that is open.

import { assign, fill, h, oncePerFrame } from '../../lib/dom.js'
import { linkTo } from '../../lib/router.js'
import { empty, page, searchBox } from '../../ui/parts.js'
import { rowDetail } from './detail.js'
import { dependencyGraph } from './graph/graph.js'
import { logPane } from './logs.js'
import { reloading } from './operations.js'
import { switcher } from './pieces.js'
import { Roster } from './roster.js'
import { rowTable, summary } from './table.js'

/** @type {import('../../lib/router.js').View} */
export function open(signal) {
  let filter = ''
  /** @type {string | undefined} */
  let chosen
  const redraw = oncePerFrame(draw)
  const roster = new Roster(signal, (transitions) => {
    graph.replay(transitions)
    redraw()
  })
  const [graph, table, totals, reload] = [dependencyGraph(roster, signal), rowTable(roster), summary(roster), reloading()]
  const side = sidePanel(roster, signal)
  const lists = h('div', { class: 'panel' }, switcher({ Rows: () => table.element, 'All logs': (open) => logPane(undefined, open) }, signal))
  const advice = ['Run ', h('code', {}, 'plugd plugin add base'), ' for files, a shell and the web, or add a row to your config.']
  const none = empty('plug', 'No plugins yet', advice)
  const body = h('div', { class: 'split plugins', hidden: true }, h('div', { class: 'stack' }, reload.notices, none, graph.element, lists), side.element)

  function draw() {
    if (!roster.configuration) return
    assign(body, { hidden: false, 'data-chosen': chosen !== undefined })
    graph.element.hidden = lists.hidden = roster.rows.size === 0
    none.hidden = roster.rows.size > 0
    reload.show(roster.configuration)
    totals.show()
    side.show(chosen)
    table.show(filter, chosen)
    graph.show(filter, chosen)
  }

  const search = searchBox('Filter the rows', (text) => {
    filter = text
    redraw()
  })
  return {
    element: page('Plugins', [totals.element, search, reload.button], body),
    select(id) {
      chosen = id
      redraw()
    },
  }
}

/**
 * @param {Roster} roster
 * @param {AbortSignal} signal
 */
function sidePanel(roster, signal) {
  const element = h('div')
  const back = h('a', { href: linkTo('plugins') }, 'See all rows')
  const missing = h('div', { class: 'panel' }, empty('plug', 'There is no such row', 'A reload may have removed it. ', back))
  /** @type {{ id: string, closing: AbortController, detail: ReturnType<typeof rowDetail> } | undefined} */
  let open
  /** @param {string | undefined} id */
  const show = (id) => {
    const row = id === undefined ? undefined : roster.rows.get(id)
    if (open && open.id !== row?.id) {
      open.closing.abort()
      open = undefined
    }
    if (!row) return missing.parentNode || fill(element, missing)
    if (!open) {
      const closing = new AbortController()
      open = { id: row.id, closing, detail: rowDetail(roster, row.id, AbortSignal.any([signal, closing.signal])) }
      fill(element, open.detail.element)
      open.detail.focus()
    }
    open.detail.show(row)
  }
  return { element, show }
}
