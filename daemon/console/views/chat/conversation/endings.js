// Why a turn ended early, and what to do about it.

import { h } from '../../../lib/dom.js'

/** @import { Failure } from '../log/events.js' */

/** @type {Record<string, string>} */
const ENDINGS = {
  aborted: 'Stopped.',
  interrupted: 'This turn was interrupted: the agent stopped in the middle of it.',
  blocked: 'A plugin blocked this turn.',
  'max-tokens': 'The reply reached its limit of tokens.',
  'max-steps': 'The turn reached its limit of steps.',
}

/** @type {Record<string, string>} */
const ADVICE = {
  AUTH: 'Enter a valid key under Model, and go on.',
  QUOTA: 'Add credit to the account, or choose another provider under Model.',
  RATE_LIMIT: 'Wait a little, and go on.',
  SERVER: 'The provider has trouble. Go on later, or choose another under Model.',
  TRANSPORT: 'Check the network and the provider’s address, and go on.',
  CONTEXT_WINDOW_EXCEEDED: 'Type /compact, or choose a model with a larger window.',
  INVALID_REQUEST: 'The provider refused the request. Another model may take it.',
  NO_ADAPTER: 'Choose another model or enter a key, under Model.',
  SESSION_BUSY: 'Another plugd holds this session, so it can only be read here. Fork it, or check again when that one has finished.',
  SESSION_DAMAGED: 'Mend that line of the file, and check again.',
  UNKNOWN_SESSION: 'Choose another chat from the list.',
  UNKNOWN_SERVICE: 'Start its row under Plugins.',
}

/** @param {Failure} failure */
export function explained({ code = '', message }) {
  return [h('p', {}, message), Object.hasOwn(ADVICE, code) && h('b', {}, ADVICE[code])]
}

/** @param {{ reason: string, error?: Failure }} end */
export function ending({ reason, error }) {
  if (reason === 'aborted') return h('p', { class: 'muted' }, ENDINGS.aborted)
  if (reason === 'error' && error) return h('div', { class: 'notice bad' }, explained(error))
  return h('div', { class: 'notice warn' }, ENDINGS[reason] ?? reason, reason === 'blocked' && error && explained(error))
}
