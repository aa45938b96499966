// Keeping something up to date with the events that plugins emit.

import { watch } from '../../lib/api.js'

/**
 * @param {Record<string, (payload: any) => unknown>} listeners by the name of their event
 * @param {AbortSignal} signal
 * @param {() => unknown} catchUp runs whenever events may have been missed: at first, on reconnection, after falling behind,
 *   and when the person comes back to the page, since another daemon may have been at work
 */
export function watchEvents(listeners, signal, catchUp) {
  watch('watch_events', { names: Object.keys(listeners) }, signal, ({ events, missed }, isFirst) => {
    for (const { event, payload } of events) listeners[event](payload)
    if (isFirst || missed) catchUp()
  })
  addEventListener('focus', () => catchUp(), { signal })
}

/**
 * Gives a function that runs `work`, or has it run once more if it is running, so that the last run began after the last call.
 * @param {() => Promise<unknown>} work
 */
export function coalesced(work) {
  let [isRunning, isDue] = [false, false]
  return async function run() {
    isDue = isRunning
    if (isRunning) return
    isRunning = true
    try {
      await work()
    } finally {
      isRunning = false
      if (isDue) void run()
    }
  }
}
