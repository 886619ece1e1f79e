cron: 0 8 * * *
kind: turn
message: 早安
tz: Asia/Taipei
reply_to: chat-1
asked_for: 每天早上叫我
proposed_at: '2026-09-01T17:00:00+08:00'
