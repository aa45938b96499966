# What the console's chat adds to the bundle `agent`. Its daemon outlives any one conversation.
- id: agent
  config:
    jobWakes: 3
