// Asks the daemon to parse Markdown. Texts that are wanted at the same moment share a request.

import { request } from '../../lib/api.js'

/** @import { Node } from './draw.js' */
/** @typedef {{ blocks: { at: number, node: Node }[], hasDefinitions: boolean }} Parsed */
/** @typedef {{ texts: string[], length: number, answer: Promise<Parsed[]> }} Batch */

/** The daemon takes 4 MiB at once, and a character is at most three bytes. */
export const MAX_LENGTH = 1 << 20

/** @type {Batch | undefined} */
let filling

/** @param {string} text */
export async function parse(text) {
  if (!filling || filling.length + text.length > MAX_LENGTH) filling = newBatch()
  const batch = filling
  const place = batch.texts.push(text.toWellFormed()) - 1
  batch.length += text.length + 16
  return (await batch.answer)[place]
}

function newBatch() {
  const send = () => {
    if (filling === batch) filling = undefined
    return request('markdown', { texts: batch.texts })
  }
  /** @type {Batch} */
  const batch = { texts: [], length: 0, answer: Promise.resolve().then(send) }
  return batch
}
