// Store: searching the catalogues, and installing what they offer.

import { callService } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { oneAtATime } from '../../lib/lifetime.js'
import { watchServices } from '../../lib/services.js'
import { button, empty, page, searchBox } from '../../ui/parts.js'
import { formFor } from '../../ui/saving.js'
import { offerCard } from './offer.js'

/** @typedef {{ catalogue: 'npm' | 'mcp', offers: import('./offer.js').Offer[], more: boolean, error: string | null }} Shelf */

const TITLES = { npm: 'dsh plugins on npm', mcp: 'Servers in the MCP registry' }

/** @type {import('../../lib/router.js').View} */
export function open(signal) {
  let words = ''
  const nextSearch = oneAtATime(signal)
  const results = h('div', { class: 'stack' }, empty('bag', 'Find a plugin or a server', 'Search npm and the MCP registry. You see what will run before anything is installed.'))
  const box = searchBox('Search the catalogues', (text) => (words = text))
  const go = button('Search', search, { kind: 'primary' })
  const store = h('div', { class: 'store stack' }, formFor(go, h('div', { class: 'controls' }, box, go)), results)
  const absent = empty('bag', 'No catalogue is mounted', 'Add it with ', h('code', {}, 'plugd plugin add catalogue'), ', or run ', h('code', {}, 'plugd web'), '.')

  async function search() {
    const current = nextSearch()
    fill(results, h('p', { class: 'muted', role: 'status' }, 'Searching…'))
    try {
      /** @type {Shelf[]} */
      const shelves = await callService('catalogue', 'search', { words }, { signal: current })
      fill(results, shelves.map(shelf))
    } catch (error) {
      if (!current.aborted) fill(results, h('p', { class: 'notice bad', role: 'alert' }, /** @type {Error} */ (error).message))
    }
  }

  absent.hidden = true
  watchServices(signal, (names) => {
    absent.hidden = names.includes('catalogue')
    store.hidden = !absent.hidden
  })
  return { element: page('Store', null, store, absent) }
}

/** @param {Shelf} shelf */
function shelf({ catalogue, offers, more, error }) {
  const remark = more ? 'There may be more. Add a word to narrow the search.' : !error && offers.length === 0 && 'Nothing matches. Try a shorter word.'
  return h(
    'section',
    { class: 'stack', 'aria-label': TITLES[catalogue] },
    h('h2', {}, TITLES[catalogue]),
    error && h('p', { class: 'notice bad', role: 'alert' }, `The search failed: ${error}`),
    offers.map(offerCard),
    remark && h('p', { class: 'muted' }, remark),
  )
}
