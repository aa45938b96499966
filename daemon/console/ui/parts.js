// The small pieces that every view is made of. styles/parts.css has their looks.

import { assign, h } from '../lib/dom.js'
import { linkTo } from '../lib/router.js'
import { icon } from './icons.js'

/** @import { Child } from '../lib/dom.js' */
/** @import { IconName } from './icons.js' */
/** @typedef {'good' | 'warn' | 'bad' | 'busy' | 'quiet'} Tone */

const TOAST_MS = 4000

/**
 * A view's frame: its title, its controls, and a body that scrolls.
 * @param {string} title
 * @param {Child} controls
 * @param {Child[]} body
 */
export function page(title, controls, ...body) {
  const header = h('header', {}, h('h1', {}, title), h('div', { class: 'controls' }, controls))
  return h('div', { class: 'page' }, header, h('div', { class: 'page-body' }, ...body))
}

/**
 * While `act` runs, the button is busy and takes no click, but keeps the focus.
 * @param {string} label
 * @param {() => unknown} act
 * @param {{ icon?: IconName, kind?: 'primary' | 'danger' | 'plain', iconOnly?: boolean }} [options]
 */
export function button(label, act, options = {}) {
  const named = options.iconOnly ? { 'aria-label': label, title: label } : {}
  const content = [options.icon && icon(options.icon), !options.iconOnly && label]
  const element = h('button', { type: 'button', class: options.kind, ...named }, content)
  const onclick = async () => {
    if (element.ariaBusy) return
    element.ariaBusy = 'true'
    try {
      await act()
    } finally {
      element.ariaBusy = null
    }
  }
  return assign(element, { onclick })
}

/**
 * A row of buttons of which one is pressed, at first the first.
 * @param {string[]} names
 * @param {(name: string) => unknown} onChoose
 */
export function tabs(names, onChoose) {
  const buttons = names.map((name, index) => assign(button(name, () => choose(name), { kind: 'plain' }), { 'aria-pressed': String(index === 0) }))
  /** @param {string} name */
  function choose(name) {
    buttons.forEach((tab, index) => (tab.ariaPressed = String(names[index] === name)))
    onChoose(name)
  }
  return { element: h('div', { class: 'tabs' }, buttons), choose }
}

/** @param {string} view whose chosen item it closes */
export function closeLink(view) {
  return h('a', { class: 'close-link', href: linkTo(view), 'aria-label': 'Close', title: 'Close' }, icon('close'))
}

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export function badge(text, tone = 'quiet') {
  return h('span', { class: `badge ${tone}` }, text)
}

/**
 * @param {string} label
 * @param {(text: string) => void} onChange
 */
export function searchBox(label, onChange) {
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label })
  input.addEventListener('input', () => onChange(input.value))
  return h('div', { class: 'search-box' }, icon('search'), input)
}

/**
 * What stands where there is nothing yet. It says what to do next.
 * @param {IconName} picture
 * @param {string} title
 * @param {Child[]} advice
 */
export function empty(picture, title, ...advice) {
  return h('div', { class: 'empty' }, icon(picture), h('h2', {}, title), h('p', {}, ...advice))
}

export const toasts = h('div', { class: 'toasts', role: 'status' })

/**
 * A failure stays until it is dismissed.
 * @param {string} text
 * @param {'good' | 'bad'} tone
 */
export function toast(text, tone) {
  const dismiss = button('Dismiss', () => element.remove(), { icon: 'close', kind: 'plain', iconOnly: true })
  const element = h('div', { class: `toast ${tone}` }, h('p', {}, text), dismiss)
  toasts.append(element)
  if (toasts.children.length > 3) toasts.firstElementChild?.remove()
  if (tone === 'good') setTimeout(() => element.remove(), TOAST_MS)
}
