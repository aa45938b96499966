// The counts: charts of all plugins or of one, and a table that compares them.

import { fill, h, keyed } from '../../lib/dom.js'
import { count, duration } from '../../lib/format.js'
import { button } from '../../ui/parts.js'
import { chart } from './chart.js'
import { Tally, tallyOf } from './tally.js'
import { HISTORY_SECONDS } from './traffic.js'

/** @typedef {Pick<typeof import('./traffic.js').traffic, 'seconds' | 'now'>} History */

/** @param {string} row */
export function rowName(row) {
  return row || '(no such tool)'
}

export function charts() {
  const rate = chart('Calls a second', count, [{ tone: 'accent' }])
  const errors = chart('Errors a second', count, [{ tone: 'bad' }])
  const latency = chart('Latency', duration, [{ name: 'p50', tone: 'busy' }, { name: 'p99', tone: 'warn' }])
  return {
    element: h('div', { class: 'charts' }, rate.element, errors.element, latency.element),
    /**
     * @param {History} history
     * @param {string | undefined} row
     */
    show({ seconds, now }, row) {
      const span = seconds.keys().some((time) => time < now - 61) ? HISTORY_SECONDS : 60
      const tallies = Array.from({ length: span + 1 }, (_, index) => {
        const second = seconds.get(now - 1 - span + index)
        return second && (row === undefined ? second.all : (second.rows.get(row) ?? new Tally()))
      })
      rate.show(tallies.map((tally) => tally?.calls))
      errors.show(tallies.map((tally) => tally?.errors))
      latency.show(...[0.5, 0.99].map((share) => tallies.map((tally) => tally?.percentile(share))))
    },
  }
}

/** @param {(row: string) => void} choose */
export function pluginTable(choose) {
  const body = h('tbody')
  const head = h('tr', {}, ['Plugin', 'Calls', 'Errors', 'p50', 'p99'].map((name) => h('th', { scope: 'col' }, name)))
  const showRows = keyed(body, (/** @type {[string, Tally]} */ [row]) => row, ([row]) => {
    const cells = [h('td'), h('td'), h('td'), h('td')]
    /** @param {[string, Tally]} entry */
    const update = ([, tally]) => {
      const times = [0.5, 0.99].map((share) => duration(tally.percentile(share) ?? 0))
      ;[count(tally.calls), count(tally.errors), ...times].forEach((text, index) => fill(cells[index], text))
      cells[1].className = tally.errors ? 'failing' : 'muted'
    }
    return { element: h('tr', {}, h('td', {}, button(rowName(row), () => choose(row), { kind: 'plain' })), cells), update }
  })
  return {
    element: h('table', { class: 'call-totals', 'aria-label': 'Calls by plugin' }, h('thead', {}, head), body),
    /**
     * @param {History} history
     * @param {string} filter
     */
    show({ seconds }, filter) {
      /** @type {Map<string, Tally>} */
      const totals = new Map()
      for (const second of seconds.values()) second.rows.forEach((tally, row) => tallyOf(totals, row).absorb(tally))
      showRows([...totals].filter(([row]) => row.toLowerCase().includes(filter)).sort(([, a], [, b]) => b.calls - a.calls))
    },
  }
}
