// One session. All that it shows comes from the log, so every tab shows the same.

import { callService } from '../../../lib/api.js'
import { assign, h, keyed, oncePerFrame } from '../../../lib/dom.js'
import { button } from '../../../ui/parts.js'
import { composer } from '../composer/composer.js'
import { say } from '../composer/say.js'
import { SessionLog } from '../log/log.js'
import { inlineApprovals } from './approvals.js'
import { heading } from './heading.js'
import { drawItem } from './items.js'
import { pinned } from './pinned.js'
import { scroller } from './scroller.js'

/** @import { LogEvent } from '../log/events.js' */
/** @import { Item } from '../log/transcript.js' */
/** @import { Running } from '../running.js' */

/** The events after which the model or the count of tokens is another. */
const CHANGES_STATUS = ['assistant/message', 'turn/end', 'compaction/summary', 'model/selected', 'command/done']

/**
 * @param {string} session
 * @param {Running} running
 * @param {AbortSignal} signal
 */
export function conversation(session, running, signal) {
  const drawSoon = oncePerFrame(draw)
  const items = h('div', { class: 'chat-items' })
  const showItems = keyed(items, (/** @type {Item} */ { key }) => key, drawItem)
  const earlier = assign(button('Show earlier messages', showEarlier), { hidden: true })
  const goOn = assign(button('Go on', () => say(session, 'Go on from where you stopped.'), { icon: 'play' }), { hidden: true })
  const working = h('p', { class: 'chat-working', role: 'status' })
  const approvals = inlineApprovals(session, signal, drawSoon)
  const pane = scroller(h('div', { class: 'chat-column' }, earlier, items, approvals, goOn, working), signal)
  const pins = pinned()
  const input = composer(session, signal, {
    send: (text, delivery) => say(session, text, delivery).then(pane.toEnd),
    stop: () => callService('agents', 'cancel', { session }),
  })

  function draw() {
    const [{ transcript }, isRunning] = [log, running.has(session)]
    showItems(transcript.items)
    pins.show(transcript)
    input.setRunning(isRunning)
    top.planning.hidden = !transcript.isPlanning
    earlier.hidden = log.first === 0
    goOn.hidden = isRunning || !transcript.isUnfinished
    const state = !isRunning ? '' : approvals.children.length ? 'Waiting for your answer' : 'Working…'
    if (working.textContent !== state) working.textContent = state
  }
  /** @param {LogEvent} [news] */
  const onChange = (news) => {
    if (news && CHANGES_STATUS.includes(news.type)) top.refresh()
    drawSoon()
  }
  const top = heading(session, signal, () => log.catchUp())
  /** @type {SessionLog} */
  const log = new SessionLog(session, signal, onChange, (failure) => top.report('reading', failure))

  async function showEarlier() {
    await log.showEarlier()
    pane.keepingPlace(draw)
  }

  running.changes.addEventListener('change', drawSoon, { signal })
  const foot = h('div', { class: 'chat-column chat-foot' }, pins.element, input.element)
  return h('section', { class: 'panel chat-pane', 'aria-label': 'Chat' }, top.element, pane.element, foot)
}
