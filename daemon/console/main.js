// The console: one more client of the control API.

import { connect } from './lib/api.js'
import { reportFailures, showShell } from './ui/shell.js'

reportFailures()
await connect()
showShell(
  [
  ],
  'plugins',
)
