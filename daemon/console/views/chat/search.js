// Finding chats by what was said in them, through the service `sessionQuery`.

import { callService, whenConnected } from '../../lib/api.js'
import { assign, fill, h } from '../../lib/dom.js'
import { ago } from '../../lib/format.js'
import { linkTo } from '../../lib/router.js'
import { watchServices } from '../../lib/services.js'
import { searchBox } from '../../ui/parts.js'
import { harmless } from '../../ui/text.js'
import { coalesced } from './following.js'

/** @typedef {{ session: string, title: string, time: number, snippet: string }} Hit */
/** @typedef {{ hits: Hit[], total: number, notes: string[] }} Found */

const SERVICE = 'sessionQuery'

/** @param {AbortSignal} signal */
export function sessionSearch(signal) {
  let query = ''
  /** @type {string | undefined} */
  let chosen
  const list = h('ul', { 'aria-label': 'Matching chats' })
  const status = h('p', { class: 'muted', role: 'status' })
  const results = h('div', { class: 'chat-found', hidden: true }, list, status)

  const markChosen = () => {
    for (const link of list.querySelectorAll('a')) assign(link, { 'aria-current': link.dataset['session'] === chosen && 'page' })
  }
  /** @param {Found} found */
  const show = ({ hits, notes }) => {
    fill(list, hits.map(row))
    fill(status, harmless(notes.join(' ')))
    markChosen()
  }
  // One at a time and never cancelled, since the first may be building the index.
  const search = coalesced(async () => {
    const asked = query
    if (!asked) return show({ hits: [], total: 0, notes: [] })
    if (!list.firstChild) fill(status, 'Searching…')
    const found = await find(asked, signal)
    if (asked === query) show(found)
  })
  const box = searchBox('Search chats', (text) => {
    query = text.trim()
    results.hidden = !query
    void search()
  })
  watchServices(signal, (names) => (box.hidden = !query && !names.includes(SERVICE)))
  whenConnected(signal, search)
  return { box, results, mark: (/** @type {string | undefined} */ session) => ((chosen = session), markChosen()) }
}

/**
 * Whatever the person should know is among the notes.
 * @param {string} query
 * @param {AbortSignal} signal
 * @returns {Promise<Found>}
 */
async function find(query, signal) {
  try {
    /** @type {Found} */
    const found = await callService(SERVICE, 'search', { query }, { signal })
    if (found.total === 0) found.notes.unshift('No chat matches. Try fewer words.')
    if (found.total > found.hits.length) found.notes.unshift(`The best ${found.hits.length} of ${found.total}. Add a word to narrow them.`)
    return found
  } catch (error) {
    return { hits: [], total: 0, notes: [`Cannot search: ${error instanceof Error ? error.message : String(error)}`] }
  }
}

/** @param {Hit} hit */
function row({ session, title, time, snippet }) {
  const parts = [h('div', { class: 'clip' }, harmless(title) || 'Untitled'), h('p', {}, harmless(snippet)), h('small', {}, ago(time))]
  return h('li', {}, h('a', { href: linkTo('chat', session), 'data-session': session }, parts))
}
