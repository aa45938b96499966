// The graph's panel. It is laid out only when the wiring or its width changes, and painted at every change of state.

import { assign, fill, h, oncePerFrame } from '../../../lib/dom.js'
import { count, duration } from '../../../lib/format.js'
import { button } from '../../../ui/parts.js'
import { TONES, matches, microsecondsBetween } from '../roster.js'
import { drawGraph } from './drawing.js'
import { Replay } from './replay.js'

/** @import { Roster, Transition } from '../roster.js' */

/**
 * @param {Roster} roster
 * @param {AbortSignal} signal
 */
export function dependencyGraph(roster, signal) {
  let [filter, wiring, room, drawing] = ['', '', 0, drawGraph([], 0)]
  /** @type {string | undefined} */
  let chosen
  let seeksChosen = false
  const repaint = oncePerFrame(paint)
  const replay = new Replay(paint)
  const [canvas, caption] = [h('div', { class: 'canvas', tabindex: 0, role: 'group', 'aria-label': 'Dependencies' }), h('p', { class: 'muted clip' })]
  const again = button('Replay', () => replay.step.length === 0 && replay.add(replay.run), { icon: 'play', kind: 'plain' })
  const resizing = new ResizeObserver(([{ contentRect }]) => {
    room = Math.floor(contentRect.width)
    repaint()
  })
  resizing.observe(canvas)
  signal.addEventListener('abort', () => resizing.disconnect())

  function paint() {
    if (room === 0) return
    const rows = [...roster.rows.values()]
    const wanted = JSON.stringify([room, rows.map((row) => [row.id, row.needs])])
    if (wanted !== wiring) {
      drawing = drawGraph(rows, room)
      canvas.replaceChildren(drawing.element)
      wiring = wanted
    }
    /** @param {string} id */
    const stateOf = (id) => replay.states.get(id) ?? roster.rows.get(id)?.state ?? 'stopped'
    const moving = new Set(replay.step.map((transition) => transition.row))
    for (const row of rows) {
      const [node, state] = [drawing.nodes.get(row.id), stateOf(row.id)]
      if (!node) continue
      const marks = [moving.has(row.id) && 'moving', row.id === chosen && 'chosen', !matches(row, filter) && 'faded']
      assign(node.element, { class: ['node', TONES[state], ...marks].filter(Boolean).join(' '), 'aria-label': `${row.id}, ${state}` })
      if (node.state.textContent !== state) node.state.textContent = state
    }
    for (const { element, providers, users } of drawing.wires) {
      element.classList.toggle('down', !providers.some((id) => ['active', 'idle'].includes(stateOf(id))))
      element.classList.toggle('near', chosen !== undefined && [...providers, ...users].includes(chosen))
    }
    if (seeksChosen) drawing.nodes.get(chosen ?? '')?.element.scrollIntoView({ block: 'nearest', inline: 'nearest' })
    seeksChosen = false
    fill(caption, describe(replay))
    again.hidden = replay.run.length === 0
  }

  return {
    element: h('div', { class: 'panel graph' }, h('header', {}, h('h2', {}, 'Dependencies'), caption, again), canvas),
    /** @param {Transition[]} transitions */
    replay: (transitions) => replay.add(transitions),
    /**
     * @param {string} text of the filter
     * @param {string | undefined} id of the row that is open
     */
    show(text, id) {
      seeksChosen ||= id !== chosen
      filter = text
      chosen = id
      paint()
    },
  }
}

/** @param {Replay} replay */
function describe({ run, step }) {
  if (run.length === 0) return 'Restart a row to watch it ripple through.'
  const last = step.at(-1) ?? run[run.length - 1]
  const time = duration(microsecondsBetween(run[0], last))
  if (step.length === 0) return `${count(run.length, 'change')} of state in ${time}`
  const who = step.length > 1 ? count(step.length, 'change') : `${last.part ? `${last.part} of ` : ''}${last.row} is ${last.state}`
  return `Slow motion, at ${time}: ${who}`
}
