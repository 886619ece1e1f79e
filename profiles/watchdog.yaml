# Scripts and watchers, which stay silent until there is news. Only the last entry needs a model.
# Put your own addresses in, then try an entry: mur-sched schedule fire watchdog disk --test
name: watchdog
scheduler:
  defaults: {timeout: 2m, retries: 1}
  # A token raises GitHub's rate limit and opens private repositories. Put it in secrets.env, then:
  # env: {GITHUB_TOKEN: "${GITHUB_TOKEN}"}
  # runner: claude
lifecycle:
  schedule:
    # Speaks when a disk passes 90%, each time that the room left halves, and when there is room again.
    - name: disk
      every: 10m
      script: watch:disk
      args: [/, --above, "90"]

    # Any command is a watchdog: no output means that all is well.
    # `alert` delivers the first complaint, another every 6 hours, and an all-clear.
    - name: site
      every: 5m
      exec: curl -fsS -m 20 -o /dev/null https://example.com/ 2>&1; exit 0
      alert: 6h
      enabled: false

    # Each new item, once.
    - name: blog
      every: 1h
      script: watch:feed
      args: ["https://example.com/feed.xml"]
      enabled: false

    # Each change of one value in a JSON answer.
    - name: service
      every: 5m
      script: watch:json
      args: [https://example.com/status.json, --path, status.description]
      enabled: false

    # With a message, the watcher is a gate: the agent is woken only when there is news.
    # If its turn fails, the next run brings the same news again. Choose a `runner` above, then:
    # - name: triage
    #   cron: "*/30 9-18 * * 1-5"
    #   kind: turn
    #   script: watch:github
    #   args: [OWNER/REPO, issues, pulls]
    #   message: Tell me which of these need me today, and why.
