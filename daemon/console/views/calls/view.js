// The calls as they end: charts, a list, and the chosen one's detail.

import { assign, fill, h, keyed, oncePerFrame } from '../../lib/dom.js'
import { count } from '../../lib/format.js'
import { linkTo } from '../../lib/router.js'
import { button, empty, page, searchBox, tabs } from '../../ui/parts.js'
import { callDetail, callLine, keyOf, outcome } from './call.js'
import { charts, pluginTable, rowName } from './figures.js'
import { HISTORY_SECONDS, traffic, watchTraffic } from './traffic.js'

/** @import { Call } from './call.js' */

/** @type {import('../../lib/router.js').View} */
export function open(signal) {
  /** @type {{ filter: string, byPlugin: boolean, row?: string, chosen?: string, paused?: typeof traffic }} */
  const state = { filter: '', byPlugin: false }
  /** The counts change once a second, and so are drawn no more often. */
  let drawnSecond = -1
  const redraw = oncePerFrame(draw)
  /** @param {Partial<typeof state>} changes */
  const change = (changes) => {
    Object.assign(state, changes)
    drawnSecond = -1
    redraw()
  }

  const [graphs, totals] = [charts(), pluginTable((row) => (change({ row }), modes.choose('Recent'), plugins.element.focus()))]
  const lines = h('div', { role: 'group', 'aria-label': 'Recent calls' })
  const showLines = keyed(lines, keyOf, (/** @type {Call} */ call) => {
    const element = callLine(call)
    return { element, update: () => assign(element, { 'aria-current': keyOf(call) === state.chosen && 'true' }) }
  })
  const headings = [['Time', 'wide'], ['Tool'], ['Plugin', 'wide'], ['Client', 'wide'], ['Outcome'], ['Took', 'amount'], ['Stages']]
  const list = h('div', {}, h('div', { class: 'call-line', 'aria-hidden': 'true' }, headings.map(([name, kind]) => h('span', { class: kind }, name))), lines)
  const none = empty('pulse', 'No calls yet', 'Calls are listed from the moment that this view is opened. Try one under ', h('a', { href: linkTo('tools') }, 'Tools'), '.')
  const noMatch = empty('search', 'No call matches', 'Try the name of a tool, plugin, client or gate, or “failed” or “denied”.')
  const modes = tabs(['Recent', 'By plugin'], (name) => change({ byPlugin: name === 'By plugin' }))
  const note = modes.element.appendChild(h('span', { class: 'muted' }))
  const scroller = h('div', { class: 'scroller' }, list, totals.element, none, noMatch)
  const detail = h('section', { class: 'call-detail panel padded stack', 'aria-label': 'The call', hidden: true })
  const plugins = pluginChoice((row) => change({ row }))
  const pause = button('Pause', () => {
    change({ paused: state.paused ? undefined : { ...traffic, seconds: new Map(traffic.seconds) } })
    fill(pause, state.paused ? 'Resume' : 'Pause').classList.toggle('primary', !!state.paused)
  })

  /** @param {Call} call */
  function matches(call) {
    const text = [call.tool, call.row, call.context.client, call.ruledBy, call.error?.code, outcome(call)].join(' ').toLowerCase()
    return (state.row ?? call.row) === call.row && state.filter.split(' ').every((word) => text.includes(word))
  }

  function draw() {
    const seen = state.paused ?? traffic
    const calls = state.byPlugin ? [] : seen.calls.filter(matches)
    showLines(calls)
    list.hidden = calls.length === 0
    none.hidden = seen.calls.length > 0
    noMatch.hidden = state.byPlugin || !none.hidden || !list.hidden
    totals.element.hidden = !state.byPlugin || !none.hidden
    const sampled = seen.leftOut > 0 && `A sample, with denials, failures and slow calls first: ${count(seen.leftOut)} left out`
    fill(note, state.byPlugin ? `All calls seen in the last ${HISTORY_SECONDS / 60} minutes` : sampled)
    if (drawnSecond === seen.now) return
    drawnSecond = seen.now
    graphs.show(seen, state.row)
    plugins.show([...seen.seconds.values()].flatMap((second) => [...second.rows.keys()]), state.row)
    if (state.byPlugin) totals.show(seen, state.filter)
  }

  /** @param {string | undefined} chosen */
  function select(chosen) {
    const call = (state.paused ?? traffic).calls.find((call) => keyOf(call) === chosen)
    const hadFocus = detail.contains(document.activeElement)
    fill(detail, call && callDetail(call)).hidden = !call
    if (call) detail.querySelector('h2')?.focus({ preventScroll: true })
    else if (hadFocus) lines.querySelector(/** @type {'a'} */ ('a[aria-current]'))?.focus()
    change({ chosen })
  }

  watchTraffic(signal, () => state.paused || redraw())
  const controls = [searchBox('Filter the calls', (text) => change({ filter: text.trim().toLowerCase() })), plugins.element, pause]
  const table = h('div', { class: 'call-list panel' }, modes.element, scroller)
  return { element: page('Calls', controls, h('div', { class: 'calls' }, graphs.element, table, detail)), select }
}

/** @param {(row: string | undefined) => void} choose */
function pluginChoice(choose) {
  const element = h('select', { 'aria-label': 'Plugin' })
  /** @type {(string | undefined)[]} */
  let offered = []
  const showOptions = keyed(element, (/** @type {string | undefined} */ row) => row, (row) => ({
    element: h('option', {}, row === undefined ? 'All plugins' : rowName(row)),
  }))
  element.addEventListener('change', () => choose(offered[element.selectedIndex]))
  return {
    element,
    /**
     * @param {string[]} rows
     * @param {string | undefined} chosen
     */
    show(rows, chosen) {
      offered = [undefined, ...[...new Set(chosen === undefined ? rows : [chosen, ...rows])].sort()]
      showOptions(offered)
      if (offered[element.selectedIndex] !== chosen) element.selectedIndex = offered.indexOf(chosen)
    },
  }
}
