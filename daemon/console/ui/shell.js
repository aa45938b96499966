// What surrounds every view: the navigation, the theme, and word of a lost connection or a failed action.

import { whenConnected, whenLost } from '../lib/api.js'
import { assign, fill, h } from '../lib/dom.js'
import { DISCONNECTED } from '../lib/link.js'
import { linkTo, route } from '../lib/router.js'
import { icon } from './icons.js'
import { button, toast, toasts } from './parts.js'

/** @import { View } from '../lib/router.js' */
/** @import { IconName } from './icons.js' */

/**
 * @typedef {object} Place
 * @property {string} name
 * @property {string} title
 * @property {IconName} icon
 * @property {View} open
 * @property {(link: HTMLAnchorElement) => void} [decorate] keeps its link up to date, with a count or by hiding it
 */

/** For what lasts as long as the page. */
export const forever = new AbortController().signal

const heading = { view: '', count: 0 }

/** @param {number} count of what waits for the person, who may be in another tab */
export function countInTitle(count) {
  heading.count = count
  document.title = `${count ? `(${count}) ` : ''}${heading.view} · plugd`
}

/**
 * @param {Place[]} places
 * @param {string} home the one to show when the address names none
 */
export function showShell(places, home) {
  const links = places.map((place) => {
    const link = h('a', { href: linkTo(place.name) }, icon(place.icon), h('span', {}, place.title))
    place.decorate?.(link)
    return link
  })
  const brand = h('div', { class: 'brand' }, h('img', { src: 'icon.svg', alt: '' }), 'plugd')
  const main = h('main', { tabindex: -1 })
  const skip = button('Skip to the content', () => main.focus())
  const nav = h('nav', { 'aria-label': 'Views' }, brand, links, themeSwitch())
  fill(document.body, assign(skip, { class: 'skip' }), nav, h('div', { class: 'stage' }, outageBanner(), main, toasts))

  /** @type {{ place: Place, leave: AbortController, view: ReturnType<View> } | undefined} */
  let shown
  route((name, item) => {
    const place = places.find((place) => place.name === name)
    if (!place) return location.replace(linkTo(home))
    if (shown?.place !== place) {
      shown?.leave.abort()
      const leave = new AbortController()
      shown = { place, leave, view: place.open(leave.signal) }
      fill(main, shown.view.element)
      links.forEach((link, index) => assign(link, { 'aria-current': places[index] === place && 'page' }))
      heading.view = place.title
      countInTitle(heading.count)
    }
    shown.view.select?.(item)
  })
}

/** Shows each failure that a view does not handle itself, except those that the banner or the person's leaving explains. */
export function reportFailures() {
  addEventListener('unhandledrejection', (event) => {
    const { name, code, message } = event.reason
    if (name !== 'AbortError' && code !== DISCONNECTED) toast(message, 'bad')
    // A bug in the console should still reach the browser's own log.
    if (name === 'AbortError' || name === 'Error') event.preventDefault()
  })
}

function outageBanner() {
  const banner = h('div', { class: 'outage', role: 'alert', hidden: true }, 'plugd is not answering. Reconnecting…')
  whenLost(() => (banner.hidden = false))
  whenConnected(forever, () => (banner.hidden = true))
  return banner
}

function themeSwitch() {
  const { style } = document.documentElement
  style.colorScheme = localStorage.getItem('theme') ?? ''
  const flip = () => {
    const usual = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'
    const next = (style.colorScheme || usual) === 'dark' ? 'light' : 'dark'
    // Choosing the system's own theme goes back to following the system.
    style.colorScheme = next === usual ? '' : next
    localStorage.setItem('theme', style.colorScheme)
  }
  return button('Switch the theme', flip, { icon: 'moon', kind: 'plain', iconOnly: true })
}
