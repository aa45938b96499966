// The background jobs of every session, the running ones first.

import { request, watch } from '../../lib/api.js'
import { assign, fill, h, isAtEnd, keyed } from '../../lib/dom.js'
import { ago, duration } from '../../lib/format.js'
import { every, oneAtATime } from '../../lib/lifetime.js'
import { exact } from '../../ui/exact.js'
import { badge, button, empty, page } from '../../ui/parts.js'
import { harmless, withoutEscapes } from '../../ui/text.js'

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} label
 * @property {keyof typeof TONES} status
 * @property {string} [detail]
 * @property {string} row
 * @property {string} [ownerSession]
 * @property {number} startedAt
 * @property {number} [finishedAt]
 */

const TONES = /** @type {const} */ ({ running: 'busy', stopping: 'warn', completed: 'good', killed: 'quiet', failed: 'bad' })

/** @type {import('../../lib/router.js').View} */
export function open(signal) {
  /** @type {Job[]} */
  let jobs = []
  const list = h('ul', { class: 'jobs panel', 'aria-label': 'Jobs', hidden: true })
  const none = assign(empty('clock', 'No jobs', 'A command that an agent runs in the background shows up here, with its output.'), { hidden: true })
  // An id is used again after a restart of the daemon.
  const show = keyed(list, (/** @type {Job} */ job) => `${job.id} ${job.startedAt}`, (job) => jobItem(job, signal))
  watch('watch_jobs', {}, signal, (/** @type {Job[]} */ all) => {
    // A new job comes below the running ones, and so moves no button from under the pointer.
    jobs = [...all.filter((job) => !job.finishedAt), ...all.filter((job) => job.finishedAt).reverse()]
    show(jobs)
    list.hidden = jobs.length === 0
    none.hidden = !list.hidden
  })
  every(1000, signal, () => show(jobs))
  return { element: page('Jobs', null, list, none) }
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
function jobItem({ id, label, row, ownerSession }, signal) {
  const [state, age, detail] = [h('span'), h('span'), h('p', { class: 'muted' })]
  const kill = assign(button('Kill', () => request('kill_job', { id }), { icon: 'stop', kind: 'danger' }), { 'aria-label': `Kill ${id}` })
  const owner = ownerSession ? `session ${ownerSession}` : 'no session'
  const about = h('div', {}, h('p', { class: 'mono label' }, exact(label)), h('p', { class: 'muted' }, `${id} · ${row} · ${owner} · `, age), detail)
  /** @param {Job} job */
  const update = ({ status, startedAt, finishedAt, detail: why = '' }) => {
    const took = duration(Math.max(1, Math.round(((finishedAt ?? Date.now()) - startedAt) / 1000)) * 1e6)
    fill(age, finishedAt ? `ended ${ago(finishedAt)}, after ${took}` : `for ${took}`)
    if (state.textContent === status) return
    fill(state, badge(status, TONES[status]))
    fill(detail, why)
    kill.hidden = status !== 'running'
  }
  return { element: h('li', {}, state, about, kill, output(id, signal)), update }
}

/**
 * Follows the job's output for as long as it is unfolded.
 * @param {string} id
 * @param {AbortSignal} signal
 */
function output(id, signal) {
  const text = h('pre', { tabindex: 0, role: 'log', 'aria-label': `Output of ${id}` })
  const details = h('details', {}, h('summary', { class: 'muted' }, 'Recent output'), text)
  const nextWatch = oneAtATime(signal)
  details.addEventListener('toggle', () => {
    const unfolded = nextWatch()
    if (!details.open) return
    watch('watch_output', { id }, unfolded, (/** @type {string} */ tail, isFirst) => {
      if (!details.isConnected) return void nextWatch()
      const follows = isFirst || isAtEnd(text)
      fill(text, harmless(withoutEscapes(tail)) || 'No output yet.')
      if (follows) text.scrollTop = text.scrollHeight
    })
  })
  return details
}
