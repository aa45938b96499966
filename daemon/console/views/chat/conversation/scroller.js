// A pane that follows the end of its content, unless the person has scrolled up.

import { assign, h, isAtEnd } from '../../../lib/dom.js'
import { button } from '../../../ui/parts.js'

/**
 * @param {HTMLElement} content
 * @param {AbortSignal} signal
 */
export function scroller(content, signal) {
  const pane = h('div', { class: 'chat-scroll', role: 'region', 'aria-label': 'Conversation', tabindex: 0 }, content)
  let [follows, top] = [true, 0]
  const toEnd = () => {
    follows = jump.hidden = true
    pane.scrollTop = pane.scrollHeight
    top = pane.scrollTop
  }
  const jump = assign(button('Jump to the end', toEnd), { class: 'chat-jump', hidden: true })
  const notice = () => {
    // The content may have grown since the scroll, so only a move upwards counts as leaving.
    if (isAtEnd(pane)) follows = true
    else if (pane.scrollTop < top) follows = false
    jump.hidden = follows
    top = pane.scrollTop
  }
  pane.addEventListener('scroll', notice)
  // What the person unfolds must not be scrolled out of sight.
  pane.addEventListener('click', ({ target }) => target instanceof Element && target.closest('summary') && (follows = false))
  const sizes = new ResizeObserver(() => (follows ? toEnd() : notice()))
  for (const element of [pane, content]) sizes.observe(element)
  signal.addEventListener('abort', () => sizes.disconnect())
  /** @param {() => void} prepend */
  const keepingPlace = (prepend) => {
    const below = pane.scrollHeight - pane.scrollTop
    prepend()
    pane.scrollTop = pane.scrollHeight - below
  }
  return { element: h('div', { class: 'chat-scroller' }, pane, jump), toEnd, keepingPlace }
}
