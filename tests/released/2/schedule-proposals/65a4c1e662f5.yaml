every: 1h30m
kind: reminder
message: stretch
tz: Asia/Taipei
replaces: hourly
proposed_at: '2026-09-01T19:00:00+08:00'
