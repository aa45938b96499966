// What a session's log holds, as far as the chat shows it. docs/sessions.md has all of it.

/**
 * @typedef {{ type: string, text?: string, name?: string, content?: Block[], isError?: boolean }} Block
 * @typedef {{ content: Block[] }} Message
 * @typedef {{ code?: string, message: string }} Failure
 * @typedef {{ type: string, index: number, text?: string, name?: string, block?: Block }} Chunk
 * @typedef {{ message: Message, source?: string, delivery?: 'followup' | 'steer' | 'inject' }} Mail
 * @typedef {{ content: string, status: 'pending' | 'in_progress' | 'completed' }} Todo
 * @typedef {{ type: string, seq: number, data: any }} LogEvent the shape of `data` depends on the type
 */

export const CHUNK = 'assistant/chunk'

/** After each of these, chunks belong to a new reply. */
export const REPLY_BOUNDS = ['turn/start', 'turn/end', 'assistant/message', 'llm/retry']

/** @param {Message} message */
export function textOf({ content }) {
  return content.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('\n')
}
