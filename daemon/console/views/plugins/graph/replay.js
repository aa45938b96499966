// Plays real transitions in their real order, slowly enough to be seen.

/** @import { State, Transition } from '../roster.js' */

const STEP_MS = 320
/** More steps than this are played several at a time, so that the picture soon catches up. */
const MOST_STEPS = 16
const MOST_KEPT = 5000

export class Replay {
  /** @type {Map<string, State>} what to show in place of a row's present state */
  states = new Map()
  /** @type {Transition[]} those that are being played, or were last */
  run = []
  /** @type {Transition[]} those of the step that is showing; none when it is over */
  step = []
  #played = 0
  #pace = 1
  #onStep

  /** @param {() => void} onStep */
  constructor(onStep) {
    this.#onStep = onStep
  }

  /** @param {Transition[]} transitions */
  add(transitions) {
    if (transitions.length === 0) return
    const isIdle = this.step.length === 0
    if (isIdle || this.#played > MOST_KEPT) [this.run, this.#played, this.#pace] = [this.run.slice(this.#played), 0, 1]
    this.run = this.run.concat(transitions)
    for (const { row, part, from, state } of transitions) {
      if (part === null && !this.states.has(row)) this.states.set(row, from ?? state)
    }
    this.#pace = Math.max(this.#pace, Math.ceil(this.#moments().length / MOST_STEPS))
    if (isIdle) this.#advance()
  }

  /** What is left to play. Transitions that one event brought about stay together. */
  #moments() {
    return [...Map.groupBy(this.run.slice(this.#played), (transition) => transition.time).values()]
  }

  #advance() {
    this.step = this.#moments().slice(0, this.#pace).flat()
    this.#played += this.step.length
    for (const { row, part, state } of this.step) if (part === null) this.states.set(row, state)
    if (this.step.length > 0) setTimeout(() => this.#advance(), STEP_MS)
    else this.states.clear()
    this.#onStep()
  }
}
