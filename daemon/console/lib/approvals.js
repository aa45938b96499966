// The calls that wait for a person, over one subscription for the whole page.

import { watch, whenLost } from './api.js'

/** @typedef {{ client: string, session?: string, preset?: string, cwd: string }} CallContext */

/**
 * @typedef {object} ApprovalRequest
 * @property {string} id
 * @property {string} tool
 * @property {unknown} arguments
 * @property {string} [reason]
 * @property {string} askedBy
 * @property {CallContext} context
 * @property {number} expiresAt
 */

/** @type {ApprovalRequest[]} */
let requests = []
let subscribed = false
const changes = new EventTarget()

/** @param {{ waiting: string[], added: ApprovalRequest[] }} item */
function update({ waiting, added }) {
  const known = new Map([...requests, ...added].map((request) => [request.id, request]))
  requests = waiting.flatMap((id) => known.get(id) ?? [])
  changes.dispatchEvent(new Event('change'))
}

/**
 * @param {AbortSignal} signal
 * @param {(requests: ApprovalRequest[]) => void} listener gets all that wait, oldest first, now and at each change
 */
export function watchApprovals(signal, listener) {
  if (!subscribed) {
    subscribed = true
    watch('watch_approvals', {}, new AbortController().signal, update)
    whenLost(() => update({ waiting: [], added: [] }))
  }
  changes.addEventListener('change', () => listener(requests), { signal })
  listener(requests)
}
