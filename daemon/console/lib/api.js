// The control API, as the views use it. docs/control-api.md has its methods.

import { DISCONNECTED, Fault, stayConnected } from './link.js'

/** @import { Link } from './link.js' */

/** @type {Link | null} */
let link = null
const changes = new EventTarget()

/** Resolves at the first connection. */
export function connect() {
  return new Promise((resolve) => {
    stayConnected((next) => {
      if (link === next) return
      link = next
      changes.dispatchEvent(new Event(link ? 'connected' : 'lost'))
      resolve(undefined)
    })
  })
}

function current() {
  if (!link) throw new Fault({ code: DISCONNECTED, message: 'plugd is not running.' })
  return link
}

/**
 * Runs `work` now if the daemon is there, and again each time that it comes back.
 * @param {AbortSignal} signal
 * @param {() => unknown} work
 */
export function whenConnected(signal, work) {
  changes.addEventListener('connected', () => work(), { signal })
  if (link && !signal.aborted) work()
}

/** @param {() => void} listener */
export function whenLost(listener) {
  changes.addEventListener('lost', listener)
}

/**
 * @param {string} method
 * @param {object} [params]
 * @returns {Promise<any>}
 */
export async function request(method, params = {}) {
  return current().request(method, params)
}

/**
 * Follows a subscription until `signal`, across restarts of the daemon.
 * @param {string} name
 * @param {object} params
 * @param {AbortSignal} signal
 * @param {(item: any, isFirst: boolean) => void} onItem `isFirst` is true again after each reconnection
 */
export function watch(name, params, signal, onItem) {
  whenConnected(signal, () => {
    let count = 0
    return current().subscribe(name, `${name}_stop`, params, (item) => onItem(item, count++ === 0), signal)
  })
}

/**
 * Makes a call that is a subscription, and gives its last item. `signal` cancels it.
 * @param {'call' | 'service'} name
 * @param {object} params
 * @param {{ signal?: AbortSignal, onUpdate?: (update: any) => void }} options
 * @returns {Promise<any>}
 */
export function follow(name, params, { signal, onUpdate }) {
  return new Promise((resolve, reject) => {
    const [link, done] = [current(), new AbortController()]
    const over = AbortSignal.any([done.signal, link.closed, ...(signal ? [signal] : [])])
    over.throwIfAborted()
    over.addEventListener('abort', () => reject(over.reason))
    /** @param {object} update */
    const onItem = (update) => {
      if (!['result', 'answer', 'fault'].some((key) => key in update)) return onUpdate?.(update)
      resolve(update)
      done.abort()
    }
    link.subscribe(name, `${name}_cancel`, params, onItem, over).catch(reject)
  })
}

/**
 * Calls a method of a plugin's service.
 * @param {string} service
 * @param {string} method
 * @param {unknown} [params]
 * @param {{ signal?: AbortSignal, onChunk?: (chunk: any) => void }} [options]
 * @returns {Promise<any>}
 */
export async function callService(service, method, params = {}, { signal, onChunk } = {}) {
  /** @param {{ chunk?: unknown }} update */
  const onUpdate = (update) => 'chunk' in update && onChunk?.(update.chunk)
  const { answer, fault } = await follow('service', { service, method, params }, { signal, onUpdate })
  if (fault) throw new Fault(fault)
  return answer
}
