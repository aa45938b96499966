// The calls that wait for a person, oldest first.

import { watchApprovals } from '../../lib/approvals.js'
import { fill, h, keyed } from '../../lib/dom.js'
import { count } from '../../lib/format.js'
import { approvalCard } from '../../ui/approval.js'
import { badge, empty, page } from '../../ui/parts.js'
import { countInTitle, forever } from '../../ui/shell.js'

/** @import { ApprovalRequest } from '../../lib/approvals.js' */

const MAX_CARDS = 50

/** @type {import('../../lib/router.js').View} */
export function open(signal) {
  const list = h('div', { class: 'approvals stack' })
  const summary = h('span', { class: 'muted', role: 'status' })
  const advice = ['A call waits here when a gate asks about it, such as an ', h('code', {}, 'ask'), ' rule of the ', h('code', {}, 'rules'), ' plugin.']
  const none = empty('shield', 'Nothing waits for approval', ...advice)
  const show = keyed(list, (/** @type {ApprovalRequest} */ request) => request.id, (request) => ({ element: approvalCard(request) }))
  watchApprovals(signal, (requests) => {
    show(requests.slice(0, MAX_CARDS))
    none.hidden = requests.length > 0
    fill(summary, none.hidden && `${count(requests.length, 'call')} waiting`, requests.length > MAX_CARDS && `; these are the oldest ${MAX_CARDS}`)
  })
  return { element: page('Approvals', summary, list, none) }
}

/** @param {HTMLAnchorElement} link */
export function decorate(link) {
  const waiting = link.appendChild(badge('', 'warn'))
  watchApprovals(forever, ({ length }) => {
    fill(waiting, length).hidden = length === 0
    countInTitle(length)
  })
}
