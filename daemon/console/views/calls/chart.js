// A line chart with one point for each second.

import { assign, fill, h, svg } from '../../lib/dom.js'

/** @typedef {(number | undefined)[]} Points the oldest first, with nothing where nothing is known */

const [HEIGHT, TOP, BOTTOM, LEFT, RIGHT] = [124, 8, 104, 54, 6]

/**
 * The top of an axis whose middle is a round number too.
 * @param {number} highest
 */
function roundUp(highest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(highest, 2)))
  return power * ([2, 4, 6, 8].find((step) => step * power >= highest) ?? 10)
}

/**
 * Its heading gives the last values, or those under the pointer.
 * @param {string} title
 * @param {(value: number) => string} format
 * @param {{ name?: string, tone: string }[]} lines
 */
export function chart(title, format, lines) {
  const plot = svg('svg', { height: HEIGHT, role: 'img', 'aria-label': `${title}, over time` })
  const values = h('span', { class: 'values' })
  /** @type {Points[]} */
  let series = []
  /** @type {number | undefined} */
  let pointer
  let width = 0

  function draw() {
    if (!width || !series.length) return
    const last = series[0].length - 1
    const top = roundUp(Math.max(...series.flat().map((value) => value ?? 0)))
    const step = (width - LEFT - RIGHT) / last
    const x = (/** @type {number} */ index) => (LEFT + index * step).toFixed(1)
    const y = (/** @type {number} */ value) => (BOTTOM - (value / top) * (BOTTOM - TOP)).toFixed(1)
    const levels = [0, top / 2, top].map((value) => [
      svg('line', { x1: LEFT, x2: x(last), y1: y(value), y2: y(value) }),
      svg('text', { x: LEFT - 7, y: y(value), dy: '0.32em', 'text-anchor': 'end' }, value ? format(value) : 0),
    ])
    const times = [[0, 'start'], [last / 2, 'middle'], [last, 'end']].map(([index, anchor]) =>
      svg('text', { x: x(+index), y: HEIGHT - 4, 'text-anchor': anchor }, index === last ? 'now' : `−${last - +index} s`),
    )
    // A line of no length has round ends, so a lone point shows as a dot.
    const path = (/** @type {Points} */ points) =>
      points.map((value, index) => (value === undefined ? '' : `${points[index - 1] === undefined ? 'M' : 'L'}${x(index)} ${y(value)}h0`)).join('')
    const pointed = pointer === undefined ? undefined : Math.max(0, Math.min(last, Math.round((pointer - LEFT) / step)))
    const cursor = pointed !== undefined && svg('line', { class: 'cursor', x1: x(pointed), x2: x(pointed), y1: TOP, y2: BOTTOM })
    fill(plot, levels, times, cursor, series.map((points, line) => svg('path', { class: lines[line].tone, d: path(points) })))
    const readings = series.map((points, line) => {
      const value = pointed === undefined ? points.findLast((value) => value !== undefined) : points[pointed]
      return h('span', { class: lines[line].tone }, h('small', {}, lines[line].name), ' ', value === undefined ? '–' : format(value))
    })
    fill(values, readings)
  }

  /** @param {number} [place] */
  const point = (place) => {
    pointer = place
    draw()
  }
  assign(plot, { onpointermove: (event) => point(event.offsetX), onpointerleave: () => point() })
  const element = h('figure', { class: 'chart panel' }, h('figcaption', {}, title, values), plot)
  new ResizeObserver(([{ contentRect }]) => {
    width = contentRect.width
    draw()
  }).observe(element)
  return {
    element,
    /** @param {Points[]} next one for each line */
    show(...next) {
      series = next
      draw()
    },
  }
}
