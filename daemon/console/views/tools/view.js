// Tools: what agents are offered, and a way to try each.

import { request, watch } from '../../lib/api.js'
import { assign, fill, h } from '../../lib/dom.js'
import { oneAtATime } from '../../lib/lifetime.js'
import { page, searchBox } from '../../ui/parts.js'
import { toolDetail } from './detail.js'
import { toolList } from './list.js'

/** @import { View } from '../../lib/router.js' */
/** @import { Brief } from './list.js' */

/** @type {View} */
export function open(signal) {
  const [list, detail] = [toolList(), toolDetail(signal)]
  const presets = h('select', { 'aria-label': 'Preset', hidden: true, onchange: follow })
  const split = h('div', { class: 'split tools' }, list.element, detail.element)
  /** @type {string | undefined} */
  let chosen
  const nextWatch = oneAtATime(signal)
  const preset = () => presets.value || undefined

  function follow() {
    /** @type {Map<string, Brief>} */
    const tools = new Map()
    /** @type {(item: { changed: Brief[], removed: string[] }, isFirst: boolean) => void} */
    const onItem = ({ changed, removed }, isFirst) => {
      if (isFirst) tools.clear()
      removed.forEach((name) => tools.delete(name))
      changed.forEach((tool) => tools.set(tool.name, tool))
      list.show([...tools.values()])
      assign(split, { 'data-empty': tools.size === 0 })
      if (chosen && (isFirst || removed.includes(chosen) || changed.some(({ name }) => name === chosen))) detail.show(chosen, preset())
      offerPresets()
    }
    watch('watch_tools', { preset: preset() }, nextWatch(), onItem)
  }

  async function offerPresets() {
    /** @type {string[]} */
    const names = await request('presets')
    if (String(['', ...names]) === String(Array.from(presets.options, ({ value }) => value))) return
    const before = presets.value
    fill(presets, new Option('No preset', ''), names.map((name) => new Option(name, name, false, name === before)))
    presets.hidden = names.length === 0
    if (presets.value !== before) follow()
  }

  follow()
  return {
    element: page('Tools', [presets, searchBox('Search tools', list.search)], split),
    select(name) {
      chosen = name
      assign(split, { 'data-chosen': name !== undefined })
      list.choose(name)
      detail.show(name, preset())
    },
  }
}
