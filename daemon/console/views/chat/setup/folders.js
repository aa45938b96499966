// Choosing a working folder, with suggestions of what is inside the one that has been typed so far.

import { callService } from '../../../lib/api.js'
import { fill, h } from '../../../lib/dom.js'
import { coalesced } from '../following.js'

/** The service `fs` lists files, so folders are found by those in them: just inside, a level further, or anywhere. */
const PATTERNS = ['*/*', '*/*/*', '*']
const FILES = 1000

/** @param {AbortSignal} signal */
export function folderChoice(signal) {
  const suggestions = h('datalist', { id: 'folders' })
  /** @type {string | undefined} */
  let listed
  const suggest = coalesced(async () => {
    const parent = input.value.slice(0, input.value.lastIndexOf('/') + 1)
    if (parent === listed) return
    listed = parent
    /** @param {string} pattern */
    const search = (pattern) => callService('fs', 'glob', { pattern, path: parent || '.', limit: FILES }, { signal })
    // What has been typed need not exist, and `create` will say so.
    const found = await Promise.all(PATTERNS.map(search)).catch(() => [])
    /** @type {string[]} */
    const files = found.flatMap(({ items }) => items)
    const folders = new Set(files.filter((path) => path.startsWith(parent)).map((path) => path.slice(0, path.indexOf('/', parent.length) + 1)))
    fill(suggestions, [...folders].filter(Boolean).sort().map((value) => h('option', { value })))
  })
  const input = h('input', { list: suggestions.id, placeholder: 'The whole workspace', autocomplete: 'off', spellcheck: 'false', onfocus: suggest, oninput: suggest })
  return { element: h('label', {}, 'Working folder', input, suggestions), read: () => input.value.trim() || undefined }
}
