// Runs in the console's page, and gives each action's times in milliseconds, up to the frame that shows its result.

async (views) => {
  const [times, tasks] = [new Map(), []]
  new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration))).observe({ type: 'longtask' })
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))

  async function time(action, act, isDone) {
    const started = performance.now()
    await act()
    do {
      if (performance.now() - started > 20e3) throw new Error(`gave up on: ${action}`)
      await painted()
    } while (!isDone())
    times.set(action, [...(times.get(action) ?? []), performance.now() - started])
  }

  const go = (view) =>
    new Promise((resolve) => {
      addEventListener('hashchange', resolve, { once: true })
      location.hash = `#/${view}`
    })
  for (let round = 0; round < 5; round++) {
    for (const [view, filled] of views) {
      await time(`Open ${view}`, () => go(view), () => document.querySelector(`main ${filled}`)?.checkVisibility())
      await new Promise((resolve) => setTimeout(resolve, 500))
    }
    const [search, wanted] = [document.querySelector('main input[type=search]'), 'p137__echo']
    for (const text of [...wanted].map((_, index) => wanted.slice(0, index + 1)).concat('')) {
      const type = () => Object.assign(search, { value: text }).dispatchEvent(new Event('input'))
      await time('A keystroke in the tool search', type, () => document.querySelector('main [role=listitem]')?.textContent.includes(text))
    }
  }
  return [...times, [`Tasks over 50 ms: ${tasks.length}`, tasks.length ? tasks : [0]]]
}
