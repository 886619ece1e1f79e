BEGIN TRANSACTION;
CREATE TABLE decisions (seq INTEGER PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL);
INSERT INTO "decisions" VALUES(1,1788249600.0,'{"at":1788249600.0,"decision":"added","id":"pills","by":"owner","summary":"0 17 1 9 *  →  記得吃藥 💊"}');
INSERT INTO "decisions" VALUES(2,1788249600.0,'{"at":1788249600.0,"decision":"added","id":"hourly","by":"owner","summary":"every 1h  →  stretch"}');
INSERT INTO "decisions" VALUES(3,1788249600.0,'{"at":1788249600.0,"decision":"added","id":"slow","by":"owner","summary":"at 2026-09-01 18:00  →  think"}');
INSERT INTO "decisions" VALUES(4,1788249600.0,'{"at":1788249600.0,"decision":"added","id":"timer","by":"owner","summary":"at 2026-09-02 16:00  →  slow build"}');
INSERT INTO "decisions" VALUES(5,1788249600.0,'{"at":1788249600.0,"decision":"added","id":"held","by":"owner","summary":"0 9 * * 1-5  →  true"}');
INSERT INTO "decisions" VALUES(6,1788249600.0,'{"at":1788249600.0,"decision":"paused","id":"held","by":"owner","summary":"0 9 * * 1-5  →  true"}');
INSERT INTO "decisions" VALUES(7,1788249600.0,'{"at":1788249600.0,"decision":"added","id":"5f461b1fb179","by":"owner","summary":"idle 1d  →  anything open?"}');
INSERT INTO "decisions" VALUES(8,1788249600.0,'{"at":1788249600.0,"decision":"proposed","id":"d248dc9d41b7","by":"agent","summary":"every 5m  →  poll"}');
INSERT INTO "decisions" VALUES(9,1788249600.0,'{"at":1788249600.0,"decision":"declined","id":"d248dc9d41b7","by":"owner","summary":"every 5m  →  poll","reason":"not now","request":"120f7ddbe9b5c66c"}');
INSERT INTO "decisions" VALUES(10,1788256800.0,'{"at":1788256800.0,"decision":"proposed","id":"376230c95874","by":"agent","summary":"0 8 * * *  →  早安","reply_to":"chat-1"}');
CREATE TABLE entries (id TEXT PRIMARY KEY, facts TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "entries" VALUES('5f461b1fb179','{"since":1788249600,"floor":1788249600,"timing":"86400","digest":"0a42a389196f"}');
INSERT INTO "entries" VALUES('held','{"since":1788249600,"floor":1788249600,"timing":"(''0 9 * * 1-5'', ''Asia/Taipei'')","was_disabled":true,"digest":"a23247f3c55b","owner_edited":true}');
INSERT INTO "entries" VALUES('hourly','{"since":1788249600,"floor":1788249600,"cursor":1788256800,"slots":2,"ran":true,"watermark":1788256800.0,"spoke":true,"timing":"(3600,)","digest":"93540f7391b1","history":2}');
INSERT INTO "entries" VALUES('pills','{"since":1788249600,"floor":1788249600,"cursor":1788253200,"slots":1,"ran":true,"ended":"done","watermark":1788253200.0,"spoke":true,"timing":"(''0 17 1 9 *'', ''Asia/Taipei'')","ends":"(1788253200, None, None)","digest":"2635cec9c764","history":1}');
INSERT INTO "entries" VALUES('slow','{"since":1788249600,"floor":1788249600,"cursor":1788256800,"slots":1,"ran":true,"timing":"(1788256800,)","ends":"(None, None, None)","digest":"86175bd660a9","history":1}');
INSERT INTO "entries" VALUES('timer','{"since":1788249600,"floor":1788249600,"timing":"(1788336000,)","ends":"(None, None, ''build'')","digest":"22ca0b4cb396"}');
CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, read INTEGER NOT NULL DEFAULT 0,
                        body TEXT NOT NULL);
INSERT INTO "inbox" VALUES(1,1788249600.0,1,'{"type":"notice","at":1788249600.0,"text":"mur asks for a schedule, proposal d248dc9d41b7. To accept: mur-sched schedule accept mur d248dc9d41b7\nevery 5m  →  poll\nasked for: poll it\nrepeats: 288 turns a day; until you remove it\nnext  Tue 2026-09-01 16:05 +08:00 (in 5 minutes)\nthen  Tue 2026-09-01 16:10 +08:00 (in 10 minutes)\nthen  Tue 2026-09-01 16:15 +08:00 (in 15 minutes)\nschedule: every 5m, first 5m after you accept\nruns the agent with this message","proposal":"d248dc9d41b7"}');
INSERT INTO "inbox" VALUES(2,1788253200.0,1,'{"type":"result","at":1788253200.0,"text":"stretch","entry":"hourly","run":"mur.1788253200.hourly"}');
INSERT INTO "inbox" VALUES(3,1788253200.0,1,'{"type":"result","at":1788253200.0,"text":"記得吃藥 💊","entry":"pills","run":"mur.1788253200.pills"}');
INSERT INTO "inbox" VALUES(4,1788256800.0,0,'{"type":"notice","at":1788256800.0,"text":"mur asks for a schedule, proposal 376230c95874. To accept: mur-sched schedule accept mur 376230c95874\n0 8 * * *  →  早安\nasked for: 每天早上叫我\nrepeats: 1 turn a day; until you remove it\nnext  Wed 2026-09-02 08:00 +08:00 (in 14 hours)\nthen  Thu 2026-09-03 08:00 +08:00 (in 38 hours)\nthen  Fri 2026-09-04 08:00 +08:00 (in 3 days)\nschedule: at 08:00, every day (Asia/Taipei)\nruns the agent with this message\nreply_to: chat-1","proposal":"376230c95874"}');
INSERT INTO "inbox" VALUES(5,1788256800.0,0,'{"type":"result","at":1788256800.0,"text":"stretch","entry":"hourly","run":"mur.1788256800.hourly"}');
CREATE TABLE notes (key TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE outbox (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, item INTEGER NOT NULL, run TEXT,
                         channel TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "outbox" VALUES(1,'mur.3.ca8395aee2d9',3,'mur.1788253200.pills','phone','pending','{"key":"mur.3.ca8395aee2d9","item":3,"channel":"phone","run":"mur.1788253200.pills","queued":1788253200.0,"attempts":2,"error":"RuntimeError: no signal"}');
CREATE TABLE proposals (id TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "proposals" VALUES('376230c95874','{"digest":"376230c95874f4d48063b197d30673d37c284e28b1841a595ab0200777c1ea04","first_seen":1788256800.0,"told":"new","told_at":1788256800.0}');
INSERT INTO "proposals" VALUES('d248dc9d41b7','{"digest":"d248dc9d41b79157f3995ca6ef40218d137ae4f478a83032c29caee47bc21d44","first_seen":1788249600.0,"told":"new","told_at":1788249600.0,"closed_version":1798876623169072139}');
CREATE TABLE runs (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, entry TEXT NOT NULL,
                       open INTEGER NOT NULL, body TEXT NOT NULL);
INSERT INTO "runs" VALUES(1,'mur.1788253200.hourly','hourly',0,'{"id":"mur.1788253200.hourly","entry":"hourly","cause":"slot","due":1788253200,"phase":"finished","number":1,"attempts":1,"started":1788253200.0,"finished":1788253200.0,"outcome":"ok","output":"stretch"}');
INSERT INTO "runs" VALUES(2,'mur.1788253200.pills','pills',0,'{"id":"mur.1788253200.pills","entry":"pills","cause":"slot","due":1788253200,"phase":"finished","number":1,"attempts":1,"started":1788253200.0,"finished":1788253200.0,"outcome":"ok","output":"記得吃藥 💊"}');
INSERT INTO "runs" VALUES(3,'mur.1788256800.hourly','hourly',0,'{"id":"mur.1788256800.hourly","entry":"hourly","cause":"slot","due":1788256800,"phase":"finished","number":2,"attempts":1,"started":1788256800.0,"finished":1788256800.0,"outcome":"ok","output":"stretch"}');
INSERT INTO "runs" VALUES(4,'mur.1788256800.slow','slow',1,'{"id":"mur.1788256800.slow","entry":"slow","cause":"slot","due":1788256800,"phase":"started","copy":{"id":"slow","trigger":{"type":"at","instant":1788256800},"work":{"type":"turn","message":"think","conversation":"main"},"zone":"Asia/Taipei","bounds":{},"policy":{"timeout":3600},"routing":{},"since":1788249600},"number":1,"attempts":1,"started":1788256800.0}');
CREATE TABLE told (key TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID
    ;
CREATE INDEX open_runs ON runs (entry) WHERE open;
CREATE INDEX unsent ON outbox (state, channel) WHERE state != 'sent';
CREATE INDEX outbox_by_run ON outbox (run);
CREATE INDEX outbox_by_item ON outbox (item);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('inbox',5);
COMMIT;
PRAGMA user_version = 1;
