// Chat: a client of the services `agents`, `sessions`, `commands` and `llm/*`.

import { whenLost } from '../../lib/api.js'
import { assign, h } from '../../lib/dom.js'
import { oneAtATime } from '../../lib/lifetime.js'
import { linkTo } from '../../lib/router.js'
import { watchServices } from '../../lib/services.js'
import { button, page } from '../../ui/parts.js'
import { forever } from '../../ui/shell.js'
import { conversation } from './conversation/conversation.js'
import { followRunning } from './running.js'
import { sessionList } from './sessions.js'
import { newChat } from './setup/new-chat.js'

/** @import { View } from '../../lib/router.js' */

const NEW = 'new'

/** @param {HTMLAnchorElement} link */
export function decorate(link) {
  link.hidden = true
  watchServices(forever, (names) => (link.hidden = !names.includes('agents')))
  // A daemon that stops takes its agent away first, but the page that is open should keep its place.
  whenLost(() => (link.hidden &&= !link.ariaCurrent))
}

/** @type {View} */
export function open(signal) {
  const start = button('New chat', () => (location.hash = linkTo('chat', NEW)), { icon: 'plus' })
  const panes = h('div', { class: 'split chat' }, h('p', { class: 'muted' }, 'Waiting for the plugins to start…'))
  /** @type {string | undefined} */
  let chosen
  /** @type {((item: string | undefined) => void) | undefined} */
  let show
  watchServices(signal, (names) => {
    if (show) return
    if (names.includes('agents')) (show = fillPanes(panes, signal))(chosen)
    else if (location.hash.startsWith(linkTo('chat'))) location.replace(linkTo('plugins'))
  })
  return { element: page('Chat', start, panes), select: (item) => ((chosen = item), show?.(item)) }
}

/**
 * Gives the function that shows a session, or a new chat.
 * @param {HTMLElement} panes
 * @param {AbortSignal} signal
 */
function fillPanes(panes, signal) {
  const running = followRunning(signal)
  const list = sessionList(running, signal)
  const nextPane = oneAtATime(signal)
  panes.replaceChildren(list.element, h('div'))
  return (/** @type {string | undefined} */ item) => {
    const shown = nextPane()
    const pane = item && item !== NEW ? conversation(item, running, shown) : newChat(shown)
    assign(panes, { 'data-chosen': item !== undefined }).lastElementChild?.replaceWith(pane)
    list.mark(item)
    // On a touch screen, that would bring up a keyboard over the conversation.
    if (matchMedia('(pointer: fine)').matches) pane.querySelector('textarea')?.focus()
  }
}
