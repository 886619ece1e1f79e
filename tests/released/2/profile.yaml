# This is your file. Edit it by hand or with `mur-sched schedule`; comments survive either way.
name: mur
lifecycle:
  schedule:
    - id: pills
      cron: 0 17 1 9 *
      kind: reminder
      message: 記得吃藥 💊
      tz: Asia/Taipei
      not_after: '2026-09-01T17:00:00+08:00'
      deliver: [phone]
      asked_for: 五點叫我吃藥
      since: '2026-09-01T16:00:00+08:00'
    - id: hourly
      every: 1h
      kind: reminder
      message: stand and stretch
      tz: Asia/Taipei
      since: '2026-09-01T16:00:00+08:00'
    - id: slow
      at: '2026-09-01T18:00:00+08:00'
      kind: turn
      message: think
      conversation: main
      tz: Asia/Taipei
      timeout: 1h
      since: '2026-09-01T16:00:00+08:00'
    - id: timer
      at: '2026-09-02T16:00:00+08:00'
      kind: reminder
      message: slow build
      tz: Asia/Taipei
      cancel_on: build
      since: '2026-09-01T16:00:00+08:00'
    - id: held
      cron: 0 9 * * 1-5
      kind: script
      exec: 'true'
      tz: Asia/Taipei
      alert: 6h
      since: '2026-09-01T16:00:00+08:00'
      enabled: false
    - id: '644439c40ab2'
      name: water
      every: 2h
      kind: reminder
      message: drink water
      tz: Asia/Taipei
      added_by: agent
      since: '2026-09-01T19:00:00+08:00'
  idle_triggers:
    - id: '63c56014b4b4'
      after_secs: 86400
      kind: reminder
      message: 'anything open?'
      tz: Asia/Taipei
      since: '2026-09-01T16:00:00+08:00'
scheduler:
  timezone: Asia/Taipei
