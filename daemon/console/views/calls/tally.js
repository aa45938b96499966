// Adding up the daemon's counts, and reading percentiles from them.

/** @typedef {{ calls: number, errors: number, latency: [from: number, below: number, count: number][] }} Counts */

export class Tally {
  calls = 0
  errors = 0
  /** @type {Map<number, number>} how many calls there were in the bucket with this middle */
  #latency = new Map()

  /** @param {Counts} counts */
  count({ calls, errors, latency }) {
    this.#add(calls, errors, latency.map(([from, below, count]) => [(from + below) / 2, count]))
  }

  /** @param {Tally} other */
  absorb(other) {
    this.#add(other.calls, other.errors, other.#latency)
  }

  /**
   * @param {number} calls
   * @param {number} errors
   * @param {Iterable<[number, number]>} latency
   */
  #add(calls, errors, latency) {
    this.calls += calls
    this.errors += errors
    for (const [middle, count] of latency) this.#latency.set(middle, (this.#latency.get(middle) ?? 0) + count)
  }

  /**
   * In microseconds, or nothing if there were no calls.
   * @param {number} share
   */
  percentile(share) {
    let seen = 0
    return [...this.#latency].sort(([a], [b]) => a - b).find(([, count]) => (seen += count) >= share * this.calls)?.[0]
  }
}

/**
 * @param {Map<string, Tally>} tallies
 * @param {string} row
 */
export function tallyOf(tallies, row) {
  const tally = tallies.get(row) ?? new Tally()
  tallies.set(row, tally)
  return tally
}
