// Choosing among the models of the adapters that are ready, and entering a key for one that is not.

import { callService } from '../../../lib/api.js'
import { fill, h } from '../../../lib/dom.js'
import { watchServices } from '../../../lib/services.js'
import { coalesced } from '../following.js'
import { keyForm } from '../key.js'

/** @typedef {{ needs?: string, model?: string }} Description */

const ADAPTER = 'llm/'

/**
 * @param {AbortSignal} signal
 * @param {{ current?: string, onChoose?: (model?: string) => unknown, onKey?: () => unknown }} [options]
 */
export function modelChoice(signal, { current, onChoose, onKey } = {}) {
  const usual = h('option', { value: '' }, current ?? 'Default')
  const select = h('select', {}, usual)
  select.addEventListener('change', () => onChoose?.(select.value || current))
  const advice = h('p', { class: 'notice warn', hidden: true }, 'No model is ready. Enter a provider’s API key below, or the address of a local server.')
  const field = h('label', {}, 'Model', select)
  /** @type {string[]} */
  let adapters = []

  const load = coalesced(async () => {
    /** @type {Description[]} */
    const described = await Promise.all(adapters.map((name) => callService(name, 'describe', {}, { signal }).catch(({ message }) => ({ needs: message }))))
    const ready = adapters.flatMap((name, index) => (described[index].needs ? [] : [{ name, model: described[index].model }]))
    advice.hidden = ready.length > 0
    keys.open ||= ready.length === 0
    const [groups, chosen] = [await Promise.all(ready.map(({ name, model }) => modelsOf(name, model, signal))), select.value]
    fill(select, usual, groups).value = chosen
    select.selectedIndex = Math.max(select.selectedIndex, 0)
  })
  const keys = h('details', { class: 'chat-keys' }, h('summary', {}, 'Enter an API key'), keyForm(undefined, () => (load(), onKey?.())))
  watchServices(signal, (names) => {
    adapters = names.filter((name) => name.startsWith(ADAPTER))
    load()
  })
  return { element: h('div', { class: 'chat-fields' }, field, advice, keys), field, isLacking: () => !advice.hidden, read: () => select.value || undefined }
}

/**
 * @param {string} adapter
 * @param {string | undefined} usual its default model, which is offered even if the provider lists none
 * @param {AbortSignal} signal
 */
async function modelsOf(adapter, usual, signal) {
  const provider = adapter.slice(ADAPTER.length)
  /** @type {string[]} */
  const listed = await callService(adapter, 'models', {}, { signal }).catch(() => [])
  const models = new Set(usual ? [usual, ...listed] : listed)
  return h('optgroup', { label: provider }, Array.from(models, (model) => h('option', { value: `${provider}/${model}` }, model)))
}
