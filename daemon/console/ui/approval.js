// The card on which a person approves or denies one call.

import { request as send } from '../lib/api.js'
import { watchApprovals } from '../lib/approvals.js'
import { assign, fill, h } from '../lib/dom.js'
import { every } from '../lib/lifetime.js'
import { exact, exactArguments, facts } from './exact.js'
import { badge, button } from './parts.js'

/** @import { ApprovalRequest } from '../lib/approvals.js' */

/** A click this soon after a card has come or moved was meant for what stood there before. */
const SETTLE_MS = 600

class ApprovalCard extends HTMLElement {
  #request
  #timeLeft = badge('', 'warn')
  #buttons
  #shown = new AbortController()
  #settling = 0

  /**
   * @param {ApprovalRequest} request
   * @param {HTMLElement} [subject]
   */
  constructor(request, subject) {
    super()
    this.#request = request
    this.#buttons = [
      button('Approve', () => this.#answer(true), { icon: 'check', kind: 'primary' }),
      button('Deny', () => this.#answer(false), { icon: 'close', kind: 'danger' }),
    ]
    const { tool, reason, askedBy, context } = request
    assign(this, { class: 'approval panel padded stack', role: 'group', 'aria-label': `Approval of ${tool}` })
    fill(
      this,
      h('header', {}, h('h2', {}, 'Allow ', h('span', { class: 'mono' }, exact(tool)), '?'), this.#timeLeft),
      reason && h('p', {}, exact(reason)),
      facts({ 'Asked by': askedBy, Client: context.client, Session: context.session, Preset: context.preset, Folder: context.cwd }),
      subject ?? exactArguments(request.arguments),
      h('div', { class: 'controls' }, this.#buttons, h('span', { class: 'muted' }, 'For this one call only.')),
    )
  }

  connectedCallback() {
    this.#shown = new AbortController()
    this.#tick()
    every(1000, this.#shown.signal, () => this.#tick())
    this.#settle()
    /** @type {ApprovalRequest[]} */
    let before = []
    watchApprovals(this.#shown.signal, (requests) => {
      // New ones come last, so this differs only if one has gone.
      if (requests[before.length - 1] !== before.at(-1)) this.#settle()
      before = requests
    })
  }

  disconnectedCallback() {
    this.#shown.abort()
  }

  #tick() {
    const seconds = Math.max(0, Math.round((this.#request.expiresAt - Date.now()) / 1000))
    fill(this.#timeLeft, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left`)
  }

  #settle() {
    clearTimeout(this.#settling)
    for (const button of this.#buttons) button.ariaDisabled = 'true'
    this.#settling = setTimeout(() => this.#buttons.forEach((button) => (button.ariaDisabled = null)), SETTLE_MS)
  }

  /** @param {boolean} approve */
  async #answer(approve) {
    if (!this.#buttons[0].ariaDisabled) await send('answer', { id: this.#request.id, approve })
  }
}

customElements.define('approval-card', ApprovalCard)

/**
 * Whoever shows it also removes it, when `watchApprovals` no longer lists the request.
 * @param {ApprovalRequest} request
 * @param {HTMLElement} [subject] shown in place of the arguments
 * @returns {HTMLElement}
 */
export function approvalCard(request, subject) {
  return new ApprovalCard(request, subject)
}
