"""Mutual TLS in front of a plain server on loopback, which the development server cannot do itself."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress


def make_certificates(folder):
    """Write ca.pem, and both.pem with both.key, which names temporal.test and serves both ends."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=temporal.test -keyout both.key -out both.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {options}".split(), cwd=folder, check=True, capture_output=True)


@contextmanager
def tls_front(folder, port):
    """Yields its own port."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "both.pem", folder / "both.key")
    context.load_verify_locations(folder / "ca.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])

    async def pour(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        back_reader, back_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pour(reader, back_writer), pour(back_reader, writer))

    with asyncio.Runner() as runner:
        front, done = runner.run(asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)), asyncio.Event()
        loop = runner.get_loop()
        (thread := threading.Thread(target=loop.run_until_complete, args=[done.wait()])).start()
        try:
            yield front.sockets[0].getsockname()[1]
        finally:
            loop.call_soon_threadsafe(done.set)
            thread.join()
            front.close()
