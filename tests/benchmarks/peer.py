"""APScheduler on its fastest durable set-up, SQLite with WAL: N empty jobs due in one second. Prints JSON."""

import json
import sys
import time
from datetime import UTC, datetime

import psutil
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import create_engine

began = []


def job():
    began.append(time.time())


def main(path, count, due):
    engine = create_engine(f"sqlite:///{path}")
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    scheduler = BackgroundScheduler(jobstores={"default": SQLAlchemyJobStore(engine=engine)}, timezone=UTC)
    scheduler.start(paused=True)
    for _ in range(count):
        scheduler.add_job(job, "date", run_date=datetime.fromtimestamp(due, UTC), misfire_grace_time=None)
    scheduler.resume()
    assert time.time() < due, "the jobs were not all added in time"
    resident = 0
    while len(began) < count:  # it loads jobs from its store only once they are due
        resident = max(resident, psutil.Process().memory_info().rss)
        time.sleep(0.2)
    print(json.dumps({"lateness": [each - due for each in began], "resident": resident}))
    scheduler.shutdown()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
