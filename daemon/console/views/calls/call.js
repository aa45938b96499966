// One call: its line in the list, and its detail.

import { h } from '../../lib/dom.js'
import { bytes, clock, duration } from '../../lib/format.js'
import { parse } from '../../lib/json.js'
import { linkTo } from '../../lib/router.js'
import { exact, exactArguments, facts } from '../../ui/exact.js'
import { badge, closeLink } from '../../ui/parts.js'

/**
 * @typedef {object} Call
 * @property {number} id
 * @property {string} tool
 * @property {string} row empty if there was no such tool
 * @property {import('../../lib/approvals.js').CallContext} context
 * @property {string} arguments the start of their JSON
 * @property {number} argumentBytes
 * @property {{ code?: string, message: string } | null} error
 * @property {keyof typeof RULINGS} ruling
 * @property {string | null} ruledBy
 * @property {number} startedAt
 * @property {Record<typeof STAGES[number][0] | 'totalUs', number>} timings
 */

const STAGES = /** @type {const} */ ([
  ['checkUs', 'Checks'],
  ['preExecuteUs', 'Gates'],
  ['approvalUs', 'Approval'],
  ['guardsUs', 'Guards'],
  ['executeUs', 'Tool'],
  ['postExecuteUs', 'Review'],
])

const RULINGS = {
  none: 'It ended before policy decided',
  allowed: 'Allowed',
  approved: 'Approved',
  denied: 'Denied',
  blocked: 'It ran, and its result was withheld',
}

/**
 * An id is used again after a restart of the daemon.
 * @param {Call} call
 */
export function keyOf(call) {
  return `${call.startedAt}-${call.id}`
}

/** @param {Call} call */
export function outcome({ ruling, error }) {
  if (ruling === 'denied' || ruling === 'blocked') return ruling
  return error ? 'failed' : 'ok'
}

/** @param {Call} call */
function outcomeBadge(call) {
  const word = outcome(call)
  return badge(word, word === 'ok' ? 'good' : word === 'failed' ? 'bad' : 'warn')
}

/**
 * A denied call spends a moment passing the tool's stage, which must not read as if the tool had run.
 * @param {Call} call
 */
function timingsOf({ timings, ruling }) {
  return ruling === 'denied' ? { ...timings, executeUs: 0 } : timings
}

/** @param {Call} call */
function stageBar(call) {
  const timings = timingsOf(call)
  const parts = STAGES.filter(([stage]) => timings[stage] > 0).map(([stage, name]) => {
    const part = h('span', { 'data-stage': name, title: `${name}: ${duration(timings[stage])}` })
    part.style.flexGrow = String(timings[stage])
    return part
  })
  return h('span', { class: 'stage-bar', 'aria-hidden': 'true' }, parts)
}

/** @param {Call} call */
export function callLine(call) {
  return h(
    'a',
    { class: 'call-line', href: linkTo('calls', keyOf(call)) },
    h('span', { class: 'muted wide' }, clock(call.startedAt)),
    h('span', { class: 'mono clip' }, exact(call.tool)),
    h('span', { class: 'clip wide' }, call.row),
    h('span', { class: 'muted clip wide' }, call.context.client),
    h('span', {}, outcomeBadge(call)),
    h('span', { class: 'amount' }, duration(call.timings.totalUs)),
    stageBar(call),
  )
}

/** @param {Call} call */
function argumentsOf(call) {
  try {
    return [exactArguments(parse(call.arguments))]
  } catch {
    return [h('pre', {}, exact(call.arguments)), h('p', { class: 'muted' }, `This is the start of ${bytes(call.argumentBytes)}.`)]
  }
}

/** @param {Call} call */
export function callDetail(call) {
  const [{ context, error }, timings] = [call, timingsOf(call)]
  const stages = STAGES.map(([stage, name]) => h('li', { 'data-stage': name }, name, h('span', {}, timings[stage] ? duration(timings[stage]) : '–')))
  return [
    h('header', {}, h('h2', { class: 'mono', tabindex: -1 }, exact(call.tool)), outcomeBadge(call), closeLink('calls')),
    error && h('p', { class: 'notice bad' }, exact(error.code ? `${error.code}: ${error.message}` : error.message)),
    facts({ Ruling: RULINGS[call.ruling], Gate: call.ruledBy, Plugin: call.row, Client: context.client, Session: context.session, Preset: context.preset, Began: clock(call.startedAt) }),
    h('h3', {}, `${duration(timings.totalUs)} in all`),
    stageBar(call),
    h('ul', { class: 'stages', 'aria-label': 'Stages' }, stages),
    h('h3', {}, 'Arguments'),
    ...argumentsOf(call),
  ]
}
