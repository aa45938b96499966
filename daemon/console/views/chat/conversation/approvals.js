// The calls of a session that wait for the person.

import { watchApprovals } from '../../../lib/approvals.js'
import { h, keyed } from '../../../lib/dom.js'
import { approvalCard } from '../../../ui/approval.js'
import { exact } from '../../../ui/exact.js'
import { markdown } from '../../../ui/markdown/markdown.js'
import { folded } from '../../../ui/text.js'

/** @import { ApprovalRequest } from '../../../lib/approvals.js' */

/**
 * @param {string} session
 * @param {AbortSignal} signal
 * @param {() => void} onChange
 */
export function inlineApprovals(session, signal, onChange) {
  const element = h('div', { class: 'chat-items' })
  const show = keyed(element, (/** @type {ApprovalRequest} */ { id }) => id, (request) => ({ element: approvalCard(request, planIn(request)) }))
  watchApprovals(signal, (requests) => {
    // A call of a nested session names those around it too.
    show(requests.filter(({ context }) => context.session?.split('/').includes(session)))
    onChange()
  })
  return element
}

/**
 * A request with any other argument is shown exactly, so that nothing is approved unseen.
 * @param {ApprovalRequest} request
 */
function planIn(request) {
  const { plan, ...others } = Object(request.arguments)
  if (request.tool !== 'exit_plan_mode' || typeof plan !== 'string' || Object.keys(others).length) return undefined
  const shown = markdown()
  shown.set(plan)
  // Markdown leaves out some of what is written, such as the definition of a link that is not used.
  return h('div', { class: 'stack' }, shown.element, folded('As written', () => h('pre', {}, exact(plan))))
}
