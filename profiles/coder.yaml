# Claude Code as the agent, with variants that may each do a little more. `codex`, `gemini` and `llm` work the same way.
name: coder
scheduler:
  runner: claude                      # whatever needs permission waits for your answer
  runners:
    ci: {preset: claude, args: [--allowedTools, "Bash(gh pr checks:*)", "Bash(gh pr list:*)"]}
    cheap: {preset: claude, args: [--model, haiku, --max-budget-usd, "0.05"]}
    fixer: {preset: codex, args: [--sandbox, workspace-write]}
  may_propose: {runner: [ci, cheap]}  # the agent may ask for these two, but not for `fixer`
lifecycle:
  schedule:
    - name: failing-checks
      cron: 0 9 * * 1-5
      runner: ci
      workdir: ~/code/app             # change this to your checkout
      message: Which of my open pull requests have failing checks?

    # `main` is the conversation of `mur-sched agent send`, so this turn knows what was said there.
    - name: loose-ends
      cron: 30 17 * * 5
      runner: cheap
      conversation: main
      message: What did we leave unfinished this week?
