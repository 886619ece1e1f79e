# Any agent that speaks the Agent Client Protocol, here Gemini CLI. It asks you before it runs a command or edits a file.
name: acp
scheduler:
  runner: {acp: [gemini, --acp]}      # or: [copilot, --acp], [goose, acp], [opencode, acp], [codex-acp]
  permission_timeout: 10h             # so that a request in the night still waits at breakfast
  budget: {turns_per_day: 20}         # Gemini CLI reports no cost, so dollars could not bind it
lifecycle:
  schedule:
    - name: dependencies
      cron: 0 3 * * 1
      workdir: ~/code/app             # change this to your checkout
      message: Update the dependencies that have security fixes, run the tests, and tell me how it went.
