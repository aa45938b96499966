# What the console adds to the bundle `agent`. Its daemon outlives any one conversation.
- id: agent
  config:
    jobWakes: 3
- insert:
    - { id: catalogue, name: catalogue, lazy: true, idleTimeoutMs: 30000 }
    - { id: schedule, name: schedule }
    - { id: goal, name: goal }
    - { id: subagent, name: subagent }
