// Messages, between the agent's shape and dsh's, in which each has an id and a source.

import { createMessage } from '@deepseek-ai/dsh-llm'

/** @typedef {import('@deepseek-ai/dsh-llm').Message} Message */

/**
 * @param {any} message
 * @param {{source?: string, provider?: string, model?: string}} origin What wrote it, as far as that is known.
 * @returns {Message}
 */
export function decodeMessage({ role, content, replayState }, { source, provider = '', model = '' }) {
  /** @type {any} */
  let from = source ? { kind: 'plugin', plugin: source } : { kind: 'user' }
  if (role === 'assistant') from = { kind: 'model', provider, model, ...(replayState !== undefined && { replayState }) }
  else if (content[0]?.type === 'tool-result') from = { kind: 'tool', callId: content[0].toolCallId }
  return createMessage({ role, content, source: from })
}

/** @param {any} message */
export const encodeMessage = ({ role, content, source }) => ({ role, content, replayState: source?.replayState })

/**
 * What the log names as the writer of a user's message, unless a person wrote it.
 * @param {any} message
 * @returns {string | undefined}
 */
export const sourceOf = ({ source }) => (source?.kind === 'user' ? undefined : (source?.plugin ?? source?.kind ?? 'plugin'))

/** @param {any[]} content */
export const textOf = (content) => content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
