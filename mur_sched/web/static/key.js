// Keeps this browser signed in by a key that only this port can read. Cookies go to every port of a host: see auth.py.

const { root, keyCookie } = document.documentElement.dataset;
const isOnThisMachine = ["127.0.0.1", "localhost"].includes(location.hostname);
const workers = isOnThisMachine ? navigator.serviceWorker : undefined;

export function fetchWithKey(url, options = {}) {
  return fetch(url, { ...options, headers: { "X-Key": localStorage.getItem(keyCookie) ?? "" } });
}

export const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
export const fetchPage = async (url, options) => parse(await fetchWithKey(url, options));

export async function forgetKey() {
  await (await workers?.getRegistration(root))?.unregister();
  localStorage.removeItem(keyCookie);
}

function moveKeyOutOfItsCookie() {
  const issued = document.cookie.split("; ").find((cookie) => cookie.startsWith(`${keyCookie}=`));
  if (issued) {
    localStorage.setItem(keyCookie, issued.split("=")[1]);
    document.cookie = `${keyCookie}=; max-age=0; path=/`;
  }
}

async function startWorker(key) {
  const script = new URL(`${root}worker.js?key=${key}`, location).href;
  if (workers.controller?.scriptURL === script) return;
  const registration = await workers.register(script, { scope: root });
  const starting = registration.installing ?? registration.waiting;
  while (starting && starting.state !== "activated") {
    if (starting.state === "redundant") throw new Error("The service worker did not start.");
    await new Promise((resolve) => starting.addEventListener("statechange", resolve, { once: true }));
  }
}

// Once the worker adds the key to each link that is followed, the browser needs no cookie at all.
async function doWithoutCookies(key) {
  const wasForcedReload = !workers.controller && performance.getEntriesByType("navigation")[0]?.type === "reload";
  await startWorker(key);
  if (document.querySelector("#main")) {
    await fetchWithKey(`${root}drop-cookies`, { method: "POST" });
  } else if (wasForcedReload) {
    location.replace(location.href.split("#")[0]); // it went past the worker, and so got the sign-in form
  }
}

moveKeyOutOfItsCookie();
const key = localStorage.getItem(keyCookie);
if (workers) (key ? doWithoutCookies(key) : forgetKey()).catch(console.warn);
