# What the console's chat adds to the bundle `agent`. Its daemon outlives any one conversation.
- id: agent
  config:
    jobWakes: 3
    # Less than the second that another daemon waits for a session, so `plugd agent --resume` can take an idle one.
    releaseIdleMs: 500
