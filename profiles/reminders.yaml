# Reminders, with no model at all. Start from it with:
#   mur-sched agent create me --template reminders
name: reminders
scheduler:
  # timezone: Asia/Taipei                         # default: the machine's zone
  quiet_hours: {start: "22:00", end: "08:00"}     # holds back idle triggers only
lifecycle:
  schedule:
    # Five cron fields: minute hour day month weekday. 0 and 7 are Sunday.
    - name: stand-up
      cron: 50 9 * * 1-5
      message: Stand-up in ten minutes

    # Quote a cron expression that starts with `*` or `@`.
    - name: pills
      cron: "@daily"
      message: 記得吃藥 💊

    # A plain interval that ends by itself.
    - name: stretch
      every: 90m
      max_runs: 5
      message: Stand up and stretch

  idle_triggers:
    # Activity is `mur-sched agent touch`, `agent send`, or a tool call by the agent.
    - after_secs: 14400
      cooldown_secs: 86400
      message: Four quiet hours. Is anything still open?
