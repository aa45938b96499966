// A layered layout of a connected graph, from left to right. It knows nothing of rows.

/** @typedef {{ width: number, height: number, x: number, y: number }} Box `x` and `y`, its centre, are set here */
/** @typedef {{ from: Box, to: Box }} Edge */
/** @typedef {{ box: Box, layer: number, before: Slot[], after: Slot[] }} Slot a box, or where edges cross a layer */

const GAP = { x: 34, y: 14 }
const SWEEPS = 8

/**
 * Places the boxes, and gives each edge's route: the boxes that it passes through, from left to right.
 * An edge that closes a cycle runs against that direction, so its route begins with its `to`.
 * @param {Box[]} boxes
 * @param {Edge[]} edges
 */
export function layOut(boxes, edges) {
  const order = sorted(boxes, edges)
  const rank = new Map(order.map((box, index) => [box, index]))
  /** @type {Slot[]} */
  const slots = order.map((box) => ({ box, layer: 0, before: [], after: [] }))
  const spans = edges.map(({ from, to }) => [from, to].map((box) => rank.get(box) ?? 0).sort((a, b) => a - b).map((index) => slots[index]))
  assignLayers(slots, spans)
  const routes = routeThroughLayers(slots, spans)

  const layers = [...Map.groupBy(slots, (slot) => slot.layer)].sort(([a], [b]) => a - b).map(([, layer]) => layer)
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    if (sweep % 2) layers.toReversed().forEach((layer) => align(layer, 'after'))
    else layers.forEach((layer) => align(layer, 'before'))
  }
  const top = Math.min(...slots.map(({ box }) => box.y - box.height / 2))
  let left = 0
  for (const layer of layers) {
    const width = Math.max(...layer.map(({ box }) => box.width))
    for (const { box } of layer) {
      box.width ||= width
      box.x = left + box.width / 2
      box.y -= top
    }
    left += width + GAP.x
  }
  return {
    width: left - GAP.x,
    height: Math.max(...slots.map(({ box }) => box.y + box.height / 2)),
    routes: routes.map((route) => route.map(({ box }) => box)),
  }
}

/**
 * An order in which every edge leads forwards, but for one in each cycle.
 * @param {Box[]} boxes
 * @param {Edge[]} edges
 */
function sorted(boxes, edges) {
  const [incoming, seen] = [Map.groupBy(edges, (edge) => edge.to), new Set()]
  /** @type {Box[]} */
  const order = []
  /** @param {Box} box */
  const visit = (box) => {
    if (seen.has(box)) return
    seen.add(box)
    incoming.get(box)?.forEach((edge) => visit(edge.from))
    order.push(box)
  }
  boxes.forEach(visit)
  return order
}

/**
 * Each goes right of all that lead to it, and then as near as it can to what it leads to.
 * @param {Slot[]} slots in order
 * @param {Slot[][]} spans
 */
function assignLayers(slots, spans) {
  const outgoing = Map.groupBy(spans, ([left]) => left)
  for (const slot of slots) {
    for (const [, right] of outgoing.get(slot) ?? []) right.layer = Math.max(right.layer, slot.layer + 1)
  }
  for (const slot of slots.toReversed()) {
    const next = outgoing.get(slot)?.map(([, right]) => right.layer)
    if (next) slot.layer = Math.min(...next) - 1
  }
}

/**
 * Adds a slot wherever an edge crosses a layer, so that it crosses no box. Edges from one box share theirs.
 * @param {Slot[]} slots
 * @param {Slot[][]} spans
 */
function routeThroughLayers(slots, spans) {
  /** @type {Map<Slot, Slot[]>} */
  const trunks = new Map()
  /** @type {(left: Slot, right: Slot) => void} */
  const join = (left, right) => void (left.after.push(right), right.before.push(left))
  return spans.map(([left, right]) => {
    const [trunk, length] = [trunks.get(left) ?? [left], right.layer - left.layer]
    trunks.set(left, trunk)
    while (trunk.length < length) {
      const crossing = { box: { width: 0, height: 2, x: 0, y: 0 }, layer: left.layer + trunk.length, before: [], after: [] }
      join(trunk[trunk.length - 1], crossing)
      trunk.push(crossing)
      slots.push(crossing)
    }
    join(trunk[length - 1], right)
    return [...trunk.slice(0, length), right]
  })
}

/**
 * Moves each slot level with its neighbours on one side. Slots that would overlap form a run, centred on their wishes.
 * @param {Slot[]} layer
 * @param {'before' | 'after'} side
 */
function align(layer, side) {
  for (const { box, [side]: neighbours } of layer) {
    if (neighbours.length > 0) box.y = neighbours.reduce((sum, other) => sum + other.box.y, 0) / neighbours.length
  }
  /** @type {{ boxes: Box[], top: number, height: number }[]} */
  const runs = []
  for (const { box } of layer.sort((a, b) => a.box.y - b.box.y)) {
    let run = { boxes: [box], top: box.y - box.height / 2, height: box.height + GAP.y }
    for (let above = runs.at(-1); above && above.top + above.height > run.top; above = runs.at(-1)) {
      const boxes = [...above.boxes, ...run.boxes]
      const top = (above.top * above.boxes.length + (run.top - above.height) * run.boxes.length) / boxes.length
      run = { boxes, top, height: above.height + run.height }
      runs.pop()
    }
    runs.push(run)
  }
  for (let { boxes, top } of runs) {
    for (const box of boxes) {
      box.y = top + box.height / 2
      top += box.height + GAP.y
    }
  }
}
