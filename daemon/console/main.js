// The console: one more client of the control API.

import { connect } from './lib/api.js'
import { reportFailures, showShell } from './ui/shell.js'
import * as approvals from './views/approvals/view.js'
import * as calls from './views/calls/view.js'
import * as chat from './views/chat/view.js'
import * as jobs from './views/jobs/view.js'
import * as plugins from './views/plugins/view.js'
import * as store from './views/store/view.js'
import * as tools from './views/tools/view.js'

reportFailures()
await connect()
showShell(
  [
    { name: 'chat', title: 'Chat', icon: 'chat', ...chat },
    { name: 'plugins', title: 'Plugins', icon: 'plug', ...plugins },
    { name: 'tools', title: 'Tools', icon: 'tool', ...tools },
    { name: 'calls', title: 'Calls', icon: 'pulse', ...calls },
    { name: 'approvals', title: 'Approvals', icon: 'shield', ...approvals },
    { name: 'jobs', title: 'Jobs', icon: 'clock', ...jobs },
    { name: 'store', title: 'Store', icon: 'bag', ...store },
  ],
  'chat',
)
