// What stays in sight above the composer: the todo list, and the messages that wait.

import { fill, h, keyed } from '../../../lib/dom.js'
import { icon } from '../../../ui/icons.js'
import { badge } from '../../../ui/parts.js'
import { textOf } from '../log/events.js'

/** @import { Mail, Todo } from '../log/events.js' */
/** @import { Transcript } from '../log/transcript.js' */

const DELIVERIES = { followup: 'queued', steer: 'steering', inject: 'with the next message' }
const STATES = { pending: 'To do', in_progress: 'In progress', completed: 'Done' }

export function pinned() {
  const [summary, steps] = [h('summary'), h('ul', { 'aria-label': 'Todo list' })]
  const todos = h('details', { class: 'chat-todos', open: true, hidden: true }, summary, steps)
  const inbox = h('ul', { class: 'chat-inbox', 'aria-label': 'Waiting messages' })
  const showInbox = keyed(inbox, (/** @type {[number, Mail]} */ [seq]) => seq, ([, mail]) => ({ element: waiting(mail) }))
  /** @type {Todo[] | undefined} */
  let shown
  /** @param {Transcript} transcript */
  const show = (transcript) => {
    showInbox(transcript.inbox)
    if (shown === transcript.todos) return
    shown = transcript.todos
    const done = shown.filter(({ status }) => status === 'completed')
    todos.hidden = shown.length === 0
    fill(summary, h('b', {}, 'Todo'), ` ${done.length} of ${shown.length} done`)
    fill(steps, shown.map(step))
  }
  return { element: h('div', { class: 'chat-pinned' }, todos, inbox), show }
}

/** @param {Todo} todo */
function step({ content, status }) {
  const mark = h('span', { role: 'img', 'aria-label': STATES[status] }, status === 'completed' && icon('check'))
  return h('li', { 'data-status': status }, mark, content)
}

/** @param {Mail} mail */
function waiting({ message, delivery = 'followup', source }) {
  return h('li', {}, badge(DELIVERIES[delivery]), h('span', { class: 'clip' }, source && `From ${source}: `, textOf(message)))
}
