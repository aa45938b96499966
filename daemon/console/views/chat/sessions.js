// The list of this workspace's sessions.

import { callService } from '../../lib/api.js'
import { assign, fill, h, keyed } from '../../lib/dom.js'
import { ago } from '../../lib/format.js'
import { every } from '../../lib/lifetime.js'
import { linkTo } from '../../lib/router.js'
import { icon } from '../../ui/icons.js'
import { badge, button, empty } from '../../ui/parts.js'
import { coalesced, watchEvents } from './following.js'
import { sessionSearch } from './search.js'

/** @import { Running } from './running.js' */
/** @typedef {{ id: string, title: string, updatedAt: number, parent?: string, forkedFrom?: string }} Summary */

const PAGE = 100
const MINUTE_MS = 60e3

/**
 * @param {Running} running
 * @param {AbortSignal} signal
 */
export function sessionList(running, signal) {
  /** @type {Summary[]} */
  let sessions = []
  /** @type {string | undefined} */
  let chosen
  let limit = PAGE
  const search = sessionSearch(signal)
  const list = h('ul')
  const none = assign(empty('chat', 'No chats yet', 'Each one that you start is kept here.'), { hidden: true })
  const more = assign(button('Show older chats', () => ((limit += PAGE), load()), { kind: 'plain' }), { hidden: true })

  const show = keyed(list, (/** @type {Summary} */ { id }) => id, ({ id }) => {
    const link = h('a', { href: linkTo('chat', id) })
    /** @param {Summary} session */
    const update = ({ title, updatedAt, parent, forkedFrom }) => {
      const kind = parent ? 'subtask · ' : forkedFrom && 'fork · '
      const facts = h('small', {}, h('span', {}, kind, ago(updatedAt)), running.has(id) && badge('running', 'busy'))
      fill(assign(link, { 'aria-current': id === chosen && 'page' }), h('div', { class: 'clip' }, title || 'Untitled'), facts)
    }
    return { element: h('li', {}, link), update }
  })
  const draw = () => show(sessions)
  const load = coalesced(async () => {
    sessions = await callService('sessions', 'list', { limit }, { signal })
    none.hidden = sessions.length > 0
    more.hidden = sessions.length < limit
    draw()
  })

  /** @param {{ event: { type: string } }} news */
  const onEvent = ({ event }) => ['user/message', 'turn/end'].includes(event.type) && load()
  watchEvents({ 'session/created': load, 'session/event': onEvent }, signal, load)
  running.changes.addEventListener('change', draw, { signal })
  every(MINUTE_MS, signal, draw)
  return {
    element: h('nav', { class: 'chat-sessions', 'aria-label': 'Chats' }, search.box, search.results, list, none, more),
    mark: (/** @type {string | undefined} */ session) => ((chosen = session), search.mark(session), draw()),
  }
}

/** For a screen that is too narrow to show the list as well. */
export function backToList() {
  return h('a', { class: 'chat-back', href: linkTo('chat'), 'aria-label': 'All chats' }, icon('back'))
}
