// A service worker that adds the key to each page that the browser opens here. It caches nothing. See key.js.

const key = new URL(location).searchParams.get("key");

addEventListener("install", () => skipWaiting());

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode === "navigate" && request.method === "GET") {
    event.respondWith(fetch(request.url, { headers: { "X-Key": key }, redirect: "manual" }));
  }
});
