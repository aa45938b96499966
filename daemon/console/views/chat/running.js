// Which sessions' agents are running in this daemon.

import { callService } from '../../lib/api.js'
import { coalesced, watchEvents } from './following.js'

/** @typedef {ReturnType<typeof followRunning>} Running */

/** @param {AbortSignal} signal */
export function followRunning(signal) {
  const changes = new EventTarget()
  /** @type {Set<string>} */
  let listed = new Set()
  /** @type {Map<string, boolean>} What was heard since the list was asked for, which may be newer than it. */
  const heard = new Map()
  const tell = () => changes.dispatchEvent(new Event('change'))
  const ask = coalesced(async () => {
    for (const [session, isRunning] of heard) listed[isRunning ? 'add' : 'delete'](session)
    heard.clear()
    listed = new Set(await callService('agents', 'running', {}, { signal }))
    tell()
  })
  /** @param {{ session: string, status: string }} activity */
  const onStatus = ({ session, status }) => {
    heard.set(session, status === 'running')
    tell()
  }
  watchEvents({ 'agent/status': onStatus, 'agent/loop-started': ask }, signal, ask)
  return { changes, has: (/** @type {string} */ session) => heard.get(session) ?? listed.has(session) }
}
