// Small things that several parts of this view show.

import { fill, h } from '../../lib/dom.js'
import { oneAtATime } from '../../lib/lifetime.js'
import { linkTo } from '../../lib/router.js'
import { badge, tabs } from '../../ui/parts.js'
import { TONES } from './roster.js'

/** @import { Child } from '../../lib/dom.js' */
/** @import { State } from './roster.js' */

/** @param {State} state */
export function stateBadge(state) {
  return badge(state, TONES[state])
}

/** @param {string} id */
export function rowLink(id) {
  return h('a', { href: linkTo('plugins', id) }, id)
}

/** @param {string[]} ids */
export function rowLinks(ids) {
  return ids.flatMap((id, index) => [index > 0 && ', ', rowLink(id)])
}

/**
 * Text from the daemon, with the commands that it quotes set as code.
 * @param {string} text
 */
export function sentence(text) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? h('code', {}, piece) : piece))
}

/**
 * Gives a function that fills `element` anew only when its data differs, so that focus and selected text last.
 * @template T
 * @param {Element} element
 * @param {(data: T) => Child} draw
 * @returns {(data: T) => void}
 */
export function redrawn(element, draw) {
  /** @type {string | undefined} */
  let drawn
  return (data) => {
    const text = JSON.stringify(data)
    if (text !== drawn) fill(element, draw(data))
    drawn = text
  }
}

/**
 * Panes of which one is open at a time. The signal of each fires when it is closed.
 * @param {Record<string, (signal: AbortSignal) => Child>} panes
 * @param {AbortSignal} signal
 */
export function switcher(panes, signal) {
  const [names, pane] = [Object.keys(panes), h('div', { class: 'pane' })]
  const nextPane = oneAtATime(signal)
  const choices = tabs(names, (name) => fill(pane, panes[name](nextPane())))
  choices.choose(names[0])
  return h('div', { class: 'switcher' }, choices.element, pane)
}
