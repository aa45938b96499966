// Starting a session. It is created with its first message, so that none is left empty.

import { callService, request, whenConnected } from '../../../lib/api.js'
import { fill, h } from '../../../lib/dom.js'
import { linkTo } from '../../../lib/router.js'
import { toast } from '../../../ui/parts.js'
import { composer, keepDraft } from '../composer/composer.js'
import { say } from '../composer/say.js'
import { backToList } from '../sessions.js'
import { folderChoice } from './folders.js'
import { modelChoice } from './models.js'

/** @param {AbortSignal} signal */
export function newChat(signal) {
  const [preset, model, folder] = [presetChoice(signal), modelChoice(signal, { onKey: () => writing.resume() }), folderChoice(signal)]
  model.field.after(preset.element, folder.element)
  /** @param {string} text */
  const send = async (text) => {
    const { header } = await callService('agents', 'create', { preset: preset.read(), model: model.read(), cwd: folder.read() }).catch((error) => {
      // The agent's own words are for a terminal, and the form is right here.
      throw error.code === 'NO_ADAPTER' && model.isLacking() ? new Error('Not sent, since no model is ready yet.') : error
    })
    await say(header.id, text).catch(({ message }) => {
      keepDraft(header.id, text)
      toast(message, 'bad')
    })
    if (!signal.aborted) location.hash = linkTo('chat', header.id)
  }
  const writing = composer('new', signal, { send })
  const title = h('div', { class: 'controls' }, backToList(), h('h2', {}, 'What should the agent do?'))
  const form = h('div', { class: 'chat-column' }, title, writing.element, model.element)
  return h('section', { class: 'panel chat-new', 'aria-label': 'New chat' }, form)
}

/** @param {AbortSignal} signal */
function presetChoice(signal) {
  const usual = h('option', { value: '' }, 'Default')
  const select = h('select', {}, usual)
  whenConnected(signal, async () => {
    /** @type {string[]} */
    const names = await request('presets')
    const chosen = select.value
    fill(select, usual, names.map((name) => h('option', { selected: name === chosen }, name)))
  })
  return { element: h('label', {}, 'Preset', select), read: () => select.value || undefined }
}
