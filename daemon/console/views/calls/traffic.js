// What has been seen of the calls. It outlives the view, and so for a while does the watching.

import { watch } from '../../lib/api.js'
import { Tally, tallyOf } from './tally.js'

/** @import { Call } from './call.js' */
/** @import { Counts } from './tally.js' */
/** @typedef {{ from: number, to: number, rows: Record<string, Counts>, calls: Call[], leftOut: number }} Batch */

export const HISTORY_SECONDS = 180
/** How long the watching goes on after the view is left or the tab is hidden. */
const LINGER_MS = 120e3
/** Of the calls that went well, and again of the others, so that a flood of the first cannot wash out the second. */
const MAX_KEPT = 150

export const traffic = {
  /** @type {Call[]} the last to end comes first */
  calls: [],
  leftOut: 0,
  /** @type {Map<number, { all: Tally, rows: Map<string, Tally> }>} only the seconds that were watched */
  seconds: new Map(),
  /** The second that is still being counted. */
  now: 0,
}

const changes = new EventTarget()
/** @type {AbortController | undefined} */
let watching
let lingering = 0

/** @param {Batch} batch */
function absorb({ from, to, rows, calls, leftOut }) {
  const time = Math.floor((from + to) / 2000)
  const second = traffic.seconds.get(time) ?? { all: new Tally(), rows: new Map() }
  traffic.seconds.set(time, second)
  for (const [row, counts] of Object.entries(rows)) {
    second.all.count(counts)
    tallyOf(second.rows, row).count(counts)
  }
  traffic.now = Math.floor(to / 1000)
  for (const old of traffic.seconds.keys()) if (old < traffic.now - HISTORY_SECONDS) traffic.seconds.delete(old)

  const kept = { plain: 0, notable: 0 }
  const fits = (/** @type {Call} */ call) => kept[call.error || call.ruledBy ? 'notable' : 'plain']++ < MAX_KEPT
  traffic.calls = [...calls.reverse(), ...traffic.calls].filter(fits)
  traffic.leftOut += leftOut
  changes.dispatchEvent(new Event('change'))
}

/** @param {boolean} isWanted */
function want(isWanted) {
  clearTimeout(lingering)
  if (!isWanted) {
    lingering = setTimeout(() => watching?.abort(), LINGER_MS)
  } else if (!watching || watching.signal.aborted) {
    watching = new AbortController()
    watch('watch_calls', {}, watching.signal, absorb)
  }
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} listener
 */
export function watchTraffic(signal, listener) {
  changes.addEventListener('change', listener, { signal })
  document.addEventListener('visibilitychange', () => want(!document.hidden), { signal })
  signal.addEventListener('abort', () => want(false))
  want(!document.hidden)
}
