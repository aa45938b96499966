// A live log. It follows its end, and holds still while the person has scrolled up.

import { watch } from '../../lib/api.js'
import { h, isAtEnd, keyed } from '../../lib/dom.js'
import { clock } from '../../lib/format.js'
import { oneAtATime } from '../../lib/lifetime.js'
import { button } from '../../ui/parts.js'

/** @typedef {{ time: string, row: string, source: string, level: string, text: string }} Line */

const KEPT = { lines: 500, characters: 100_000 }
/** Under a flood, drawing rests this many times as long as it took. */
const REST = 6
/** @type {Record<string, string>} */
const ARROWS = { sent: '← ', received: '→ ' }

/**
 * @param {string | undefined} id of one row, or none for all
 * @param {AbortSignal} signal
 */
export function logPane(id, signal) {
  /** @type {Line[]} */
  let lines = []
  let [follows, isDue] = [true, false]
  const nextWatch = oneAtATime(signal)
  const list = h('div', { class: 'log mono', role: 'log', 'aria-live': 'off', 'aria-label': `Log of ${id ?? 'all rows'}`, tabindex: 0 })
  const show = keyed(list, (/** @type {Line} */ line) => line, (line) => ({ element: lineElement(line, id === undefined) }))

  const draw = () => {
    const [began, newest] = [performance.now(), lines.at(-1)]
    isDue = follows
    if (!follows) return
    show(lines)
    list.scrollTop = list.scrollHeight
    setTimeout(() => {
      isDue = false
      if (lines.at(-1) !== newest) draw()
    }, 50 + (performance.now() - began) * REST)
  }
  /** @param {boolean} wanted */
  const setFollowing = (wanted) => {
    resume.hidden = follows = wanted
    if (!isDue) draw()
  }
  const resume = button('Follow', () => (setFollowing(true), list.focus()))
  list.addEventListener('scroll', () => isAtEnd(list) !== follows && setFollowing(!follows))

  const wire = h('input', { type: 'checkbox', onchange: () => subscribe() })
  const subscribe = () => {
    const params = { id, wire: wire.checked, last: KEPT.lines }
    watch('logs', params, nextWatch(), (/** @type {Line[]} */ batch, isFirst) => {
      lines = latest(isFirst ? batch : lines.concat(batch))
      setFollowing(follows || isFirst)
    })
  }
  resume.hidden = true
  subscribe()
  return h('div', { class: 'log-pane' }, list, h('div', { class: 'controls' }, h('label', { class: 'muted' }, wire, ' Wire frames'), resume))
}

/** @param {Line[]} lines */
function latest(lines) {
  let room = KEPT.characters
  const recent = lines.slice(-KEPT.lines)
  return recent.slice(recent.findLastIndex((line) => (room -= line.text.length) < 0) + 1)
}

/**
 * @param {Line} line
 * @param {boolean} withRow
 */
function lineElement({ time, row, source, level, text }, withRow) {
  const when = h('time', { datetime: time }, clock(Date.parse(time)))
  return h('div', { 'data-level': level, 'data-source': source }, when, ' ', withRow && h('b', {}, `${row} `), ARROWS[source], text)
}
