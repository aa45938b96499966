// The list of tools, and searching it.

import { assign, fill, h } from '../../lib/dom.js'
import { count } from '../../lib/format.js'
import { linkTo } from '../../lib/router.js'
import { empty } from '../../ui/parts.js'
import { harmless } from '../../ui/text.js'
import { windowedList } from '../../ui/windowed.js'

/** @typedef {{ name: string, row: string, description: string }} Brief */

export function toolList() {
  /** @type {{ tool: Brief, name: string, text: string }[]} */
  let entries = []
  /** @type {string[]} */
  let words = []
  /** @type {string | undefined} */
  let chosen

  /** @param {Brief} tool */
  const draw = ({ name, row, description }) =>
    h('a', { class: 'tool-row', href: linkTo('tools', name), 'data-name': name, 'aria-current': name === chosen && 'true' },
      h('b', { class: 'mono clip' }, name),
      h('span', { class: 'muted clip' }, harmless(row)),
      h('span', { class: 'muted clip' }, harmless(description) || 'No description'))
  const rows = windowedList({ rowHeight: 60, draw, label: 'Tools' })
  const [tally, nothing] = [h('p', { class: 'muted', role: 'status' }), h('div', { hidden: true })]

  function filter() {
    const found = entries.filter(({ text }) => words.every((word) => text.includes(word)))
    const { byName = [], other = [] } = Object.groupBy(found, ({ name }) => (words.every((word) => name.includes(word)) ? 'byName' : 'other'))
    rows.element.hidden = !(nothing.hidden = found.length > 0)
    rows.show([...byName, ...other].map(({ tool }) => tool))
    fill(tally, words.length > 0 && `${count(found.length)} of `, count(entries.length, 'tool'))
    tally.hidden = entries.length === 0
    fill(nothing, entries.length > 0
      ? empty('search', 'No tool matches', 'Try fewer words, or another preset.')
      : empty('tool', 'No tools yet', 'Add a plugin or an MCP server with ', h('code', {}, 'plugd plugin add'), ', or see why one is not running under ', h('a', { href: linkTo('plugins') }, 'Plugins'), '.'))
    return found
  }

  return {
    element: h('section', { class: 'panel tool-list' }, tally, rows.element, nothing),
    /** @param {Brief[]} tools */
    show(tools) {
      const isFirst = entries.length === 0
      entries = tools
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .map((tool) => ({ tool, name: tool.name.toLowerCase(), text: `${tool.name} ${tool.row} ${tool.description}`.toLowerCase() }))
      const found = filter()
      if (isFirst) rows.reveal(found.findIndex(({ tool }) => tool.name === chosen))
    },
    /** @param {string} query */
    search(query) {
      words = query.toLowerCase().match(/\S+/g) ?? []
      rows.element.scrollTop = 0
      filter()
    },
    /** @param {string | undefined} name */
    choose(name) {
      chosen = name
      for (const link of rows.element.querySelectorAll('a')) assign(link, { 'aria-current': link.dataset.name === name && 'true' })
    },
  }
}
