// The graph as SVG. Islands fill the width like words on a page, and rows with no edges come last.

import { svg } from '../../../lib/dom.js'
import { linkTo } from '../../../lib/router.js'
import { layOut } from './layers.js'
import { NODE, block, shapeOf, shortened } from './shape.js'

/** @import { Row } from '../roster.js' */
/** @import { Box } from './layers.js' */
/** @import { Block, Label, Link } from './shape.js' */
/** @typedef {{ element: SVGElement, state: SVGElement }} RowNode */
/** @typedef {{ element: SVGElement, providers: string[], users: string[] }} Wire an edge, or a service's name */

const SPACE = { x: 36, y: 22, margin: 6 }
/** A wider graph scrolls, since its text would be too small to read. */
const LEAST_SCALE = 0.75

/**
 * @param {Row[]} rows
 * @param {number} room the width that there is
 */
export function drawGraph(rows, room) {
  const { islands, alone } = shapeOf(rows)
  const placed = islands.map((island) => ({ ...island, ...layOut(island.boxes, island.links) }))
  const width = Math.max(room - 2 * SPACE.margin, ...placed.map((island) => island.width))
  /** @type {Map<string, RowNode>} */
  const nodes = new Map()
  /** @type {Wire[]} */
  const wires = []
  const element = svg('svg', { role: 'group', 'aria-label': 'Dependency graph' }, arrowHead())
  let [x, y, bottom] = [0, 0, -SPACE.y]

  for (const island of placed.sort((a, b) => b.height - a.height)) {
    if (x + island.width > width) [x, y] = [0, bottom + SPACE.y]
    const edges = island.links.map((link, index) => edge(link, island.routes[index]))
    const labels = island.boxes.filter((box) => 'service' in box).map(label)
    const blocks = island.boxes.filter((box) => 'ids' in box).map((box) => grid(box, nodes, box.ids.length > 1))
    wires.push(...edges, ...labels)
    element.append(svg('g', { transform: `translate(${x} ${y})` }, blocks, [...edges, ...labels].map((wire) => wire.element)))
    x += island.width + SPACE.x
    bottom = Math.max(bottom, y + island.height)
  }
  if (alone.length > 0) {
    const rest = block(alone, (cell) => Math.floor((Math.min(width, room / LEAST_SCALE) + NODE.gap) / cell))
    const top = bottom + SPACE.y + (placed.length > 0 ? 18 : 0)
    if (placed.length > 0) element.append(svg('text', { class: 'caption', y: top - 9 }, 'On their own'))
    element.append(grid({ ...rest, x: rest.width / 2, y: top + rest.height / 2 }, nodes, false))
    bottom = top + rest.height
  }
  const size = [width, Math.max(0, bottom)].map((length) => length + 2 * SPACE.margin)
  element.setAttribute('viewBox', `${-SPACE.margin} ${-SPACE.margin} ${size.join(' ')}`)
  element.style.width = `${Math.max(room, size[0] * LEAST_SCALE)}px`
  return { element, nodes, wires }
}

function arrowHead() {
  const shape = { viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: 'userSpaceOnUse' }
  return svg('marker', { id: 'arrow', orient: 'auto-start-reverse', ...shape }, svg('path', { d: 'M0 0L8 4L0 8z' }))
}

/** @param {Box} box */
function corner({ x, y, width, height }) {
  return `translate(${x - width / 2} ${y - height / 2})`
}

/**
 * @param {Block} block
 * @param {Map<string, RowNode>} nodes to which its rows are added
 * @param {boolean} isFramed
 */
function grid(block, nodes, isFramed) {
  const { ids, columns, cell, width, height } = block
  const frame = isFramed && svg('rect', { class: 'crowd', x: -4, y: -4, width: width + 8, height: height + 8, rx: 12 })
  const members = ids.map((id, index) => {
    const transform = `translate(${(index % columns) * (cell + NODE.gap)} ${Math.floor(index / columns) * (NODE.height + NODE.gap)})`
    const state = svg('text', { class: 'state', x: 25, y: 32 })
    // The table has the same links, for the keyboard.
    const element = svg('a', { href: linkTo('plugins', id), tabindex: -1, transform },
      svg('title', {}, id),
      svg('rect', { width: cell, height: NODE.height, rx: 9 }),
      svg('circle', { cx: 14, cy: 14, r: 4 }),
      svg('text', { x: 25, y: 18 }, shortened(id)),
      state,
    )
    nodes.set(id, { element, state })
    return element
  })
  return svg('g', { transform: corner(block) }, frame, members)
}

/**
 * @param {Label} box
 * @returns {Wire}
 */
function label(box) {
  const { service, providers, width, height, isOptional } = box
  const isMissing = providers.length === 0
  const kinds = ['service', isMissing && 'missing', isOptional && 'optional']
  const element = svg('g', { class: kinds.filter(Boolean).join(' '), transform: corner(box) },
    svg('title', {}, isMissing ? `No row provides ${service}` : `${service}, from ${providers.join(' or ')}`),
    svg('rect', { width, height, rx: height / 2 }),
    svg('text', { x: width / 2, y: 14 }, shortened(service)),
  )
  return { element, providers, users: [] }
}

/**
 * @param {Link} link
 * @param {Box[]} route
 * @returns {Wire}
 */
function edge({ from, to, isOptional, isInCycle }, route) {
  const steps = route.slice(1).map((box, index) => {
    const last = route[index]
    const [start, end] = [last.x + last.width / 2, box.x - box.width / 2]
    const bend = Math.max(start, end - 34)
    return `${index === 0 ? `M${start} ${last.y}` : ''}H${bend}C${(bend + end) / 2} ${last.y} ${(bend + end) / 2} ${box.y} ${end} ${box.y}`
  })
  const providers = 'ids' in from ? from.ids : from.providers
  const kinds = ['edge', isOptional && 'optional', isInCycle && 'cycle', providers.length === 0 && 'missing']
  const arrow = { [route[0] === to ? 'marker-start' : 'marker-end']: 'ids' in to && 'url(#arrow)' }
  const element = svg('path', { class: kinds.filter(Boolean).join(' '), d: steps.join(''), ...arrow })
  if (isInCycle) element.append(svg('title', {}, 'Part of a cycle'))
  return { element, providers, users: 'ids' in to ? to.ids : [] }
}
