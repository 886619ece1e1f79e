# An agent behind any command that reads a prompt on stdin and prints its reply.
name: assistant
scheduler:
  runner: {command: [llm]}                        # or a preset: claude, codex, gemini, llm
  defaults: {timeout: 5m, retries: 2}             # for entries that do not say
  limits: {max_entries: 20, max_pending: 20, min_interval: 1m}   # these bind proposals only
lifecycle:
  schedule:
    # A turn: the message goes to the agent, and its reply is delivered. A reply of NOTHING is silence.
    - name: briefing
      cron: 0 8 * * 1-5
      message: Give me three things to focus on today.

    # `1#1` is the first Monday. `1-7` with `1` would be the first seven days OR any Monday.
    - name: monthly-review
      cron: 0 9 * * 1#1
      message: Draft questions for my monthly review.
      conversation: main

    # A reminder is delivered as it is, with no model call.
    - name: water
      kind: reminder
      cron: 0 10-16/2 * * *
      message: Drink water
