// Drives Chromium for `Browser` in tests/src. Each line of stdin is the body of an async function of Playwright's
// `page`, and each line of stdout is its outcome.

import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'

const [peers, executablePath, patience] = process.argv.slice(2)
const { chromium } = createRequire(`${peers}/`)('playwright-core')
const AsyncFunction = (async () => {}).constructor

// No name resolves, so nothing can leave this machine.
const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']
const browser = await chromium.launch({ executablePath, args })
const page = await browser.newPage({ viewport: { width: 1360, height: 850 } })
page.setDefaultTimeout(Number(patience))

const mishaps = []
page.on('pageerror', (error) => mishaps.push(error.stack ?? error.message))
page.on('dialog', (dialog) => mishaps.push(`a dialog opened: ${dialog.message()}`) && dialog.dismiss())
page.on('console', (message) => /Content Security Policy|Trusted/.test(message.text()) && mishaps.push(message.text()))

for await (const line of createInterface({ input: process.stdin })) {
  const outcome = await new AsyncFunction('page', JSON.parse(line))(page).then(
    (value) => ({ value }),
    async (error) => ({ error: `${error.message}\n\nThe page says:\n${await page.innerText('body').catch(String)}` }),
  )
  console.log(JSON.stringify({ ...outcome, mishaps: mishaps.splice(0) }))
}
await browser.close()
