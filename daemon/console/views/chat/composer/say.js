// Sending what the person typed: a command, or a message for the model.

import { callService } from '../../../lib/api.js'

/** @typedef {'followup' | 'steer'} Delivery */

/** A path, such as `/etc/hosts`, is not one. */
const COMMAND = /^\/[^\s/]+(\s|$)/

/**
 * A turn that it starts outlives the page. What comes of it, a command's reply too, arrives through the log.
 * @param {string} session
 * @param {string} line
 * @param {Delivery} [delivery]
 */
export async function say(session, line, delivery = 'followup') {
  const text = COMMAND.test(line) ? (await callService('commands', 'run', { session, line })).prompt : line
  if (text) await callService('agents', 'send', { session, content: [{ type: 'text', text }], delivery })
}
