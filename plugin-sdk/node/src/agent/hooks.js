// The events of the loop and of the session log, with the arguments that dsh gives their listeners.

import { fault } from '../link/faults.js'
import { agentNamed } from './agents.js'
import { decodeMessage, encodeMessage, sourceOf } from './messages.js'

/** @typedef {import('../events/stages.js').Shape} Shape */

/** The loop knows a message from its inbox by a number. In the id, that survives a listener's copying. */
const QUEUED = 'queued-'

/** @param {any} mail */
function decodeMail(mail) {
  const message = decodeMessage(mail.message, mail)
  return mail.queued === undefined ? message : Object.freeze({ ...message, id: QUEUED + mail.queued })
}

/** @param {any} message */
function encodeMail(message) {
  const queued = message.id?.startsWith(QUEUED) ? Number(message.id.slice(QUEUED.length)) : undefined
  return { message: encodeMessage(message), source: sourceOf(message), queued }
}

/**
 * A hook whose listener gets one object, with the agent in it.
 * @param {(payload: any, request: import('../link/request.js').Request) => object} fields
 * @param {Partial<Shape>} [rest]
 * @returns {Shape}
 */
const hook = (fields, rest = { observes: true }) => ({
  find: ({ session }) => agentNamed(session),
  args: (payload, request, agent) => [{ agent, ...fields(payload, request) }],
  ...rest,
})

/** @type {Parameters<typeof hook>[0]} */
const place = ({ turn, step }, { signal }) => ({ turn, step, signal })

/** @param {object} payload */
const withoutPlace = (payload) => Object.fromEntries(Object.entries(payload).filter(([key]) => !['session', 'turn', 'step'].includes(key)))

const mail = hook((payload) => ({ message: decodeMail(payload) }))

/** @type {Record<string, (data: any) => object>} For the types of event whose data dsh writes differently. */
const DATA = {
  'user/message': decodeMail,
  'assistant/message': ({ message, usage, partial }) => ({ message: decodeMessage(message, {}), usage, ...(partial && { interrupted: true }) }),
  'tool/result': (data) => ({ ...data, message: decodeMessage(data.message, {}), error: data.error && { name: 'HarnessError', ...data.error } }),
  'turn/end': ({ turn, reason, error }) => ({ turn, reason: { kind: reason, ...(error && { error }) } }),
}

/** @type {Record<string, Shape>} */
export const agentEvents = {
  'agent/pre-step': hook((payload, request) => ({ ...place(payload, request), messages: payload.messages.map(decodeMail) }), {
    wraps: 'must',
    decode: ({ kind, messages, reason }) => (kind === 'enter' ? { kind, messages: messages.map(decodeMail) } : { kind, reason }),
    encode: (entry) => (entry?.kind === 'enter' ? { kind: 'enter', messages: entry.messages.map(encodeMail) } : entry),
  }),
  'agent/request': hook(place, { wraps: 'must', decode: withoutPlace }),
  'agent/request-error': hook((payload, request) => ({ ...place(payload, request), provider: payload.provider, failure: payload.failure }), {
    wraps: 'must',
    decode: (remedy) => (remedy?.kind === 'retry' ? remedy : undefined),
  }),
  'agent/turn-stopping': hook(place),
  'agent/session-start': hook(({ source }) => ({ source })),
  'agent/created': hook(() => ({})),
  'agent/disposed': hook(() => ({})),
  'agent/status': hook(({ status }) => ({ status })),
  'agent/error': hook(({ turn, step, error }) => ({ turn, step, error: fault(error.code ?? 'UNKNOWN', error.message) })),
  'agent/inbox/inserted': mail,
  'agent/inbox/claimed': mail,
  'agent/inbox/discarded': mail,
  'session/created': { find: ({ id }) => agentNamed(id), args: (_header, _request, agent) => [agent.session], observes: true },
  'session/event': {
    find: ({ session }) => agentNamed(session),
    // The log keeps chunks in batches, and dsh gives each an event.
    split: ({ event }) =>
      event.type === 'assistant/chunk' ? event.data.chunks.map((/** @type {unknown} */ chunk) => ({ ...event, data: { chunk } })) : [event],
    args: (event, _request, agent) => [agent.session, Object.hasOwn(DATA, event.type) ? { ...event, data: DATA[event.type](event.data) } : event],
    observes: true,
  },
}
