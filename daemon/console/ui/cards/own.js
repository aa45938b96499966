// A plugin's own card: a page from the service `card/TOOL`, in a frame that can only be told things and say its height.

import { callService } from '../../lib/api.js'
import { fill, h } from '../../lib/dom.js'
import { Fault } from '../../lib/link.js'
import { oneLine } from './kinds.js'

/** @import { Call, Result } from './card.js' */

const MAX_HEIGHT = 480
const MAX_PAGE_LENGTH = 1 << 20
const FRAME = 'iframe.own-page'
const darkness = matchMedia('(prefers-color-scheme: dark)')

/**
 * Frames are found through the document, so that nothing holds on to a card that is gone.
 * @type {WeakMap<Element, { hear(message: any): void, tell(): void }>}
 */
const frames = new WeakMap()

addEventListener('message', ({ source, data }) => {
  for (const frame of document.querySelectorAll(FRAME)) {
    if (/** @type {HTMLIFrameElement} */ (frame).contentWindow === source) frames.get(frame)?.hear(data)
  }
})
const tellAll = () => document.querySelectorAll(FRAME).forEach((frame) => frames.get(frame)?.tell())
darkness.addEventListener('change', tellAll)
new MutationObserver(tellAll).observe(document.documentElement, { attributeFilter: ['style'] })

/** @param {Call} call */
export function ownCard({ name, arguments: given }) {
  const element = h('figure', { class: 'own-card', hidden: true })
  const frame = h('iframe', { class: 'own-page', sandbox: 'allow-scripts', src: 'ui/cards/frame.html', title: `The plugin's card for ${name}` })
  /** @type {object | undefined} */
  let result
  /** @param {object} message */
  const send = (message) => frame.contentWindow?.postMessage(JSON.parse(JSON.stringify(message)), '*')
  const tell = () => {
    const theme = document.documentElement.style.colorScheme || (darkness.matches ? 'dark' : 'light')
    send({ call: { name, arguments: given }, result, theme })
  }

  async function load() {
    const page = await callService(`card/${name}`, 'page')
    if (typeof page !== 'string' || page.length > MAX_PAGE_LENGTH) throw new Error('it is not a text of at most 1 MiB')
    /** @param {any} message */
    const hear = (message) => {
      if (message === 'blank') send({ page })
      else if (message === 'loaded') tell()
      else if (Number.isFinite(message?.height)) frame.style.height = `${Math.max(0, Math.min(message.height, MAX_HEIGHT))}px`
    }
    frames.set(frame, { hear, tell })
    fill(element, h('figcaption', {}, 'Drawn by a plugin. Nothing in it can approve a call, and plugd never asks for a secret here.'), frame)
    element.hidden = false
  }

  return {
    element,
    load: () =>
      load().catch((error) => {
        if (error instanceof Fault && error.code === 'UNKNOWN_SERVICE') return
        fill(element, h('figcaption', {}, `A plugin's own card could not be shown: ${oneLine(error.message)}`)).hidden = false
      }),
    /** @param {Result} outcome */
    finish({ content, isError = false, meta, value }) {
      result = { content, isError, meta, value }
      tell()
    },
  }
}
