// What the graph is made of. An edge goes from a provider to the name of its service, and on to each row that needs it.

/** @import { Row } from '../roster.js' */
/** @import { Box } from './layers.js' */
/** @typedef {Box & { ids: string[], columns: number, cell: number }} Block one row, or a grid of rows that are wired alike */
/** @typedef {Box & { service: string, providers: string[], isOptional: boolean }} Label */
/** @typedef {{ from: Block | Label, to: Block | Label, isOptional: boolean, isInCycle?: boolean }} Link */
/** @typedef {{ boxes: (Block | Label)[], links: Link[] }} Island */

export const NODE = { height: 40, gap: 8, letter: 7.3, longestName: 22 }
/** More rows than this that hang on the same services are drawn as a grid, with one edge for each service. */
const CROWD = 6
const CROWD_COLUMNS = 4

/** @param {string} name */
export function shortened(name) {
  return name.length > NODE.longestName ? `${name.slice(0, NODE.longestName - 1)}…` : name
}

/**
 * @param {string[]} ids
 * @param {(cell: number) => number} columnsFor
 * @returns {Block}
 */
export function block(ids, columnsFor = () => 1) {
  const cell = Math.max(9, ...ids.map((id) => shortened(id).length)) * NODE.letter + 36
  const columns = Math.max(1, Math.min(ids.length, columnsFor(cell + NODE.gap)))
  const [width, height] = [columns * (cell + NODE.gap), Math.ceil(ids.length / columns) * (NODE.height + NODE.gap)]
  return { ids, columns, cell, width: width - NODE.gap, height: height - NODE.gap, x: 0, y: 0 }
}

/**
 * @param {Row[]} rows
 * @returns {{ islands: Island[], alone: string[] }}
 */
export function shapeOf(rows) {
  const providers = new Set(rows.flatMap((row) => row.needs.flatMap((need) => need.providers)))
  /** @param {Row} row */
  const isWired = (row) => providers.has(row.id) || row.needs.length > 0
  const alike = Map.groupBy(rows.filter(isWired), (row) => (providers.has(row.id) ? row : JSON.stringify(row.needs)))
  const groups = [...alike.values()].flatMap((group) => (group.length > CROWD ? [group] : group.map((row) => [row])))
  const blocks = groups.map((group) => block(group.map((row) => row.id), () => CROWD_COLUMNS))
  const blockOf = new Map(blocks.map((block) => [block.ids[0], block]))

  /** @type {Map<string, Label>} */
  const labels = new Map()
  /** @type {Link[]} */
  const links = []
  groups.forEach(([{ needs, parts }], index) => {
    const optional = parts.filter((part) => part.need === 'optional').map((part) => part.name)
    for (const [key, same] of Map.groupBy(needs, (need) => JSON.stringify([need.service, need.providers]))) {
      const [{ service, providers }] = same
      let label = labels.get(key)
      if (!label) {
        label = { service, providers, isOptional: true, width: shortened(service).length * NODE.letter + 14, height: 20, x: 0, y: 0 }
        labels.set(key, label)
        for (const id of providers) links.push({ from: /** @type {Block} */ (blockOf.get(id)), to: label, isOptional: false })
      }
      const isOptional = same.every(({ part }) => part !== null && optional.includes(part))
      label.isOptional &&= isOptional
      links.push({ from: label, to: blocks[index], isOptional })
    }
  })
  markCycles(links.filter((link) => !link.isOptional))
  return { islands: islandsOf(blocks, links), alone: rows.filter((row) => !isWired(row)).map((row) => row.id) }
}

/**
 * @template T
 * @param {T} start
 * @param {(from: T) => T[]} next
 */
function reach(start, next) {
  const found = new Set([start])
  for (const item of found) next(item).forEach((further) => found.add(further))
  return found
}

/** @param {Link[]} links */
function markCycles(links) {
  const outgoing = Map.groupBy(links, (link) => link.from)
  for (const [to, arriving] of Map.groupBy(links, (link) => link.to)) {
    const downstream = reach(to, (box) => outgoing.get(box)?.map((link) => link.to) ?? [])
    for (const link of arriving) link.isInCycle = downstream.has(link.from)
  }
}

/**
 * @param {Block[]} blocks
 * @param {Link[]} links
 */
function islandsOf(blocks, links) {
  const [outgoing, incoming] = [Map.groupBy(links, (link) => link.from), Map.groupBy(links, (link) => link.to)]
  /** @param {Block | Label} box */
  const neighbours = (box) => [...(outgoing.get(box) ?? []), ...(incoming.get(box) ?? [])].flatMap((link) => [link.from, link.to])
  const unplaced = new Set(blocks)
  return Array.from(unplaced.values(), (first) => {
    // The layout opens a cycle after its first box. If that is a name, the edge that leads back ends at a row.
    const boxes = [...reach(/** @type {Block | Label} */ (first), neighbours)].sort((a, b) => Number('ids' in a) - Number('ids' in b))
    for (const box of boxes) if ('ids' in box) unplaced.delete(box)
    return { boxes, links: boxes.flatMap((box) => outgoing.get(box) ?? []) }
  })
}
